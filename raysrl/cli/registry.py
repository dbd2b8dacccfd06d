"""`raysrl register`, `raysrl promote` and `raysrl rollback`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from raysrl.api import locate
from raysrl.cli.options import MODEL_HELP, AsJson, DryRun
from raysrl.cli.terminal import say, show
from raysrl.core.errors import RefusedError

if TYPE_CHECKING:
    from raysrl.registry.promotion import Decision

_Name = Annotated[str, Option(help="The registered model's name in MLflow.")]


def register(
    model: Annotated[str | None, Argument(metavar="[M]", help=MODEL_HELP)] = None,
    name: _Name = "raysrl",
) -> None:
    """Add a bundle to MLflow's registry as a new version."""
    from raysrl.registry import promotion
    from raysrl.registry.versions import RegisteredModel

    registered = RegisteredModel(name)
    show(f"Registered as {registered.uri(promotion.register(registered, locate(model)))}")


def promote(
    version: Annotated[str, Argument(help="A version's number, or latest.")],
    data: Annotated[
        str, Option(help="Where it must be better: a split, or a file or folder of gold.")
    ] = "ewt:gate",
    general: Annotated[
        list[str] | None,
        Option(metavar="GOLD", help="Where it must be no worse. Default: ewt:gate. Repeatable."),
    ] = None,
    metric: Annotated[str, Option(help="The measure that must be better.")] = "span_f1",
    tolerance: Annotated[
        list[str] | None, Option(metavar="MEASURE=X", help="How far it may fall. Repeatable.")
    ] = None,
    force: Annotated[
        str | None, Option(metavar="REASON", help="Promote whatever the scores, and record why.")
    ] = None,
    dry_run: DryRun = False,
    name: _Name = "raysrl",
    as_json: AsJson = False,
) -> None:
    """Make a version the champion, if it is better on the data and no worse in general."""
    from raysrl.registry import promotion
    from raysrl.registry.rules import Rules
    from raysrl.registry.versions import RegisteredModel

    if force is not None and (not force.strip() or force.startswith("--")):
        raise BadParameter("give the reason, which is recorded", param_hint="--force")
    rules = Rules(data, metric, dict(map(_tolerance, tolerance or ())), general or ())
    model, tell = RegisteredModel(name), say if as_json else show
    decision = promotion.promote(
        model, model.resolve(version), rules, dry_run=dry_run, forced_because=force, say=tell
    )
    _announce(decision, as_json)


def rollback(
    only_from: Annotated[
        str | None,
        Option("--from", metavar="VERSION", help="Do nothing unless this is the champion."),
    ] = None,
    dry_run: DryRun = False,
    name: _Name = "raysrl",
    as_json: AsJson = False,
) -> None:
    """Restore the previous champion. With --from, it is safe to retry."""
    from raysrl.registry import promotion
    from raysrl.registry.versions import RegisteredModel

    model = RegisteredModel(name)
    version = None if only_from is None else model.resolve(only_from)
    _announce(promotion.roll_back(model, version, dry_run=dry_run), as_json)


def _announce(decision: "Decision", as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(decision), indent=1))
    if decision.decision == "refused":
        raise RefusedError(decision.message)
    if not as_json:
        show(decision.message)


def _tolerance(setting: str) -> tuple[str, float]:
    measure, _, value = setting.partition("=")
    try:
        return measure, float(value)
    except ValueError:
        raise BadParameter(f"{setting} is not like speed=0.5", param_hint="--tolerance") from None
