"""Scores of tags word by word, as Arora et al. give them, and a model's own diagnostics."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from raysrl.annotations.metrics.counts import Counts, f1, micro_and_macro, percent
from raysrl.core.annotation import NUMBERED_ROLES, Frame, base_role

ROLES = "roles"
_ROLE_NAMES = {role: role.replace("ARG", "A") for role in NUMBERED_ROLES[:6]}
# The paper's macro average is over all of these, even those that the data lacks.
_ROLE_TAGS = ("B-V", *(f"{part}-{name}" for name in _ROLE_NAMES.values() for part in "BI"), "O")


def count_tags(counts: Counts, tagging: str, gold: Sequence[str], predicted: Sequence[str]) -> None:
    for (wanted, given), count in Counter(zip(gold, predicted, strict=True)).items():
        counts["tags", tagging, wanted, "gold"] += count
        counts["tags", tagging, given, "predicted"] += count
        counts["tags", tagging, given, "correct"] += count * (wanted == given)


def count_role_tags(
    counts: Counts, words: int, gold: Sequence[Frame], predicted: Sequence[Frame]
) -> None:
    """Adds a tag for every word of the sentence, for each gold predicate. Modifiers count as O."""
    answers = {frame.predicate: frame for frame in predicted}
    for frame in gold:
        count_tags(counts, ROLES, _tags(frame, words), _tags(answers.get(frame.predicate), words))


def count_share(counts: Counts, name: str, part: int, whole: int) -> None:
    counts["share", name, "part"] += part
    counts["share", name, "whole"] += whole


def tag_scores(counts: Counts) -> dict[str, Any]:
    keys = [key for key in counts if key[0] == "tags"]
    scores: dict[str, Any] = {}
    for tagging in dict.fromkeys(key[1] for key in keys):
        tags = _ROLE_TAGS if tagging == ROLES else sorted({k[2] for k in keys if k[1] == tagging})
        tallies = {
            tag: [counts["tags", tagging, tag, part] for part in ("correct", "predicted", "gold")]
            for tag in tags
        }
        scores[tagging] = micro_and_macro(tallies.values()) | {
            "f1": {t: f1(*tally) for t, tally in tallies.items()}
        }
        if tagging == ROLES:
            scores[tagging]["majority_baseline"] = micro_and_macro(_if_all_outside(tallies))
    return scores


def shares(counts: Counts) -> dict[str, float]:
    names = dict.fromkeys(key[1] for key in counts if key[0] == "share")
    return {n: percent(counts["share", n, "part"], counts["share", n, "whole"]) for n in names}


def _tags(frame: Frame | None, words: int) -> list[str]:
    tags = ["O"] * words
    for argument in frame.arguments if frame else ():
        if name := _ROLE_NAMES.get(base_role(argument.role)):
            inside = [f"I-{name}"] * (argument.end - argument.start - 1)
            tags[argument.start : argument.end] = [f"B-{name}", *inside]
    if frame:
        tags[frame.predicate] = "B-V"
    return tags


def _if_all_outside(tallies: dict[str, list[int]]) -> list[list[int]]:
    """The tallies of answering O for every word but the given predicate."""
    gold = {tag: tally[-1] for tag, tally in tallies.items()}
    said = {"B-V": gold["B-V"], "O": sum(gold.values()) - gold["B-V"]}
    return [[n * (tag in said), said.get(tag, 0), n] for tag, n in gold.items()]
