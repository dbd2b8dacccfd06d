"""Options that several commands take."""

from typing import Annotated, Literal

from typer import BadParameter, Option

from raysrl.annotations.formats.roles import is_role, long_role
from raysrl.core.annotation import KINDS
from raysrl.events.filters import Selection
from raysrl.events.status.stance import STATUSES
from raysrl.text.segmenting import Split

MODEL_HELP = "A bundle folder, s3://..., hf://... or models:/raysrl@champion. Default: starter."

Model = Annotated[str | None, Option(metavar="M", help=MODEL_HELP)]
Frames = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="Frame files whose senses the model is to know too. Repeatable."),
]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto uses a GPU if there is one.")]
Splitting = Annotated[
    Split,
    Option("--split", help="auto finds sentences; lines: a line is one; none: a text is one."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")]

Kinds = Annotated[
    list[str] | None,
    Option("--kind", metavar="KIND", help=f"Keep only this kind: {', '.join(KINDS)}. Repeatable."),
]
Senses = Annotated[
    list[str] | None,
    Option("--sense", metavar="SENSE", help="Keep only break.01, or every break. Repeatable."),
]
Roles = Annotated[
    list[str] | None,
    Option("--role", metavar="ROLE", help="Keep only this role, and frames with it. Repeatable."),
]
MinScore = Annotated[float, Option(help="Drop frames and arguments that score under this.")]
MinFactuality = Annotated[
    float | None,
    Option(help="Keep only this factuality or more, from -1 to 1. 0.5 keeps what is asserted."),
]
_STATUS_HELP = (
    f"Keep only {', '.join(STATUSES)}. Repeatable. Triples are only the asserted ones, "
    "unless this names others or is `all`."
)
Statuses = Annotated[
    list[str] | None,
    Option("--status", metavar="S", help=_STATUS_HELP),
]


def selection_of(
    kinds: list[str] | None,
    senses: list[str] | None,
    roles: list[str] | None,
    min_score: float,
    min_factuality: float | None = None,
    statuses: list[str] | None = None,
) -> Selection:
    chosen = {status.lower() for status in statuses or ()}
    selection = Selection(
        {kind.lower() for kind in kinds or ()},
        {sense.lower() for sense in senses or ()},
        set(map(long_role, roles or ())),
        min_score,
        min_factuality,
        chosen - {"all"} | set(STATUSES) if "all" in chosen else chosen,
    )
    if not set(selection.statuses) <= set(STATUSES):
        raise BadParameter(f"choose from {', '.join(STATUSES)}", param_hint="--status")
    if not set(selection.kinds) <= set(KINDS):
        raise BadParameter(f"choose from {', '.join(KINDS)}", param_hint="--kind")
    if not all(map(is_role, selection.roles)):
        raise BadParameter("give one role, such as ARG0 or ARGM-TMP", param_hint="--role")
    if not 0 <= min_score <= 1:
        raise BadParameter("must be from 0 to 1", param_hint="--min-score")
    if min_factuality is not None and not -1 <= min_factuality <= 1:
        raise BadParameter("must be from -1 to 1", param_hint="--min-factuality")
    return selection
