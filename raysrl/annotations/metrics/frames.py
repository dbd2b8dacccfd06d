"""Scores of predicates, senses, role spans and heads."""

from collections.abc import Sequence
from typing import Any

from raysrl.annotations.metrics.counts import Counts, percent, precision_recall_f1, tally
from raysrl.annotations.metrics.factuality import count_factuality, factuality_scores
from raysrl.core.annotation import NUMBERED_ROLES, Frame, base_role

WholeArgument = tuple[str, tuple[tuple[int, int], ...]]
LAYERS = ("spans", "heads")


def count_frames(
    counts: Counts, gold: Sequence[Frame], predicted: Sequence[Frame], layers: Sequence[str]
) -> None:
    """Add one sentence. The arguments of a missed or invented predicate all count as wrong."""
    tally(counts, "predicates", (f.predicate for f in gold), (f.predicate for f in predicted))
    for layer in layers:
        items = argument_items(layer, gold), argument_items(layer, predicted)
        tally(counts, layer, *items)
        if layer == "spans":
            tally(counts, "core_spans", *(filter(_is_core, side) for side in items))
    senses = {frame.predicate: frame.sense for frame in predicted}
    for frame in gold:
        if frame.sense and frame.predicate in senses:
            for measure in ("senses", "phrasal senses") if "_" in frame.sense else ("senses",):
                counts[measure, "scored"] += 1
                counts[measure, "correct"] += senses[frame.predicate] == frame.sense
    count_factuality(counts, gold, predicted)


def argument_items(layer: str, frames: Sequence[Frame]) -> list[Any]:
    """The arguments, each as what a prediction must match in that layer."""
    if layer == "spans":
        return [(f.predicate, whole) for f in frames for whole in whole_arguments(f)]
    return [(f.predicate, a.role, a.head) for f in frames for a in f.arguments]


def frame_scores(counts: Counts) -> dict[str, Any]:
    correct, scored = counts["senses", "correct"], counts["senses", "scored"]
    phrasal = counts["phrasal senses", "scored"]
    phrasal_accuracy = percent(counts["phrasal senses", "correct"], phrasal) if phrasal else None
    return {
        "predicates": precision_recall_f1(counts, "predicates"),
        "senses": {
            "accuracy": percent(correct, scored),
            "correct": correct,
            "scored": scored,
            "phrasal_accuracy": phrasal_accuracy,
            "phrasal_scored": phrasal,
        },
        "factuality": factuality_scores(counts),
        **{
            layer: precision_recall_f1(counts, layer) if counts[layer, "gold"] else None
            for layer in (*LAYERS, "core_spans")
        },
    }


def whole_arguments(frame: Frame) -> list[WholeArgument]:
    """Joins each `C-` span to the last span of its role, if any, as CoNLL-2005 does."""
    arguments: list[tuple[str, list[tuple[int, int]]]] = []
    latest: dict[str, list[tuple[int, int]]] = {}
    for span in sorted(frame.arguments, key=lambda span: span.start):
        role = span.role.removeprefix("C-")
        if role == span.role or role not in latest:
            latest[role] = []
            arguments.append((role, latest[role]))
        latest[role].append((span.start, span.end))
    return [(role, tuple(parts)) for role, parts in arguments]


def _is_core(span: tuple[int, WholeArgument]) -> bool:
    return base_role(span[1][0]) in NUMBERED_ROLES
