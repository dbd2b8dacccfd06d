"""Scores of predicates, senses, role spans and heads."""

from collections.abc import Iterable, Sequence
from typing import Any

from raysrl.annotation import Frame
from raysrl.scoring.counts import Counts, percent, precision_recall_f1, tally

WholeArgument = tuple[str, tuple[tuple[int, int], ...]]


def count_frames(counts: Counts, gold: Sequence[Frame], predicted: Sequence[Frame]) -> None:
    """Add one sentence. The arguments of a missed or invented predicate all count as wrong."""
    tally(counts, "predicates", (f.predicate for f in gold), (f.predicate for f in predicted))
    tally(counts, "spans", _spans(gold), _spans(predicted))
    if all(argument.head is not None for frame in gold for argument in frame.arguments):
        tally(counts, "heads", _heads(gold), _heads(predicted))
    senses = {frame.predicate: frame.sense for frame in predicted}
    for frame in gold:
        if frame.sense and frame.predicate in senses:
            counts["senses", "scored"] += 1
            counts["senses", "correct"] += senses[frame.predicate] == frame.sense


def frame_scores(counts: Counts) -> dict[str, Any]:
    correct, scored = counts["senses", "correct"], counts["senses", "scored"]
    return {
        "predicates": precision_recall_f1(counts, "predicates"),
        "senses": {"accuracy": percent(correct, scored), "correct": correct, "scored": scored},
        "spans": precision_recall_f1(counts, "spans"),
        "heads": precision_recall_f1(counts, "heads") if counts["heads", "gold"] else None,
    }


def whole_arguments(spans: Iterable[tuple[str, int, int]]) -> list[WholeArgument]:
    """As CoNLL-2005 counts them: a `C-` piece joins the last span of its role, or stands for it."""
    arguments: list[tuple[str, list[tuple[int, int]]]] = []
    latest: dict[str, list[tuple[int, int]]] = {}
    for label, start, end in sorted(spans, key=lambda span: span[1]):
        role = label.removeprefix("C-")
        if role == label or role not in latest:
            latest[role] = []
            arguments.append((role, latest[role]))
        latest[role].append((start, end))
    return [(role, tuple(pieces)) for role, pieces in arguments]


def _spans(frames: Sequence[Frame]) -> list[tuple[int, WholeArgument]]:
    return [
        (frame.predicate, argument)
        for frame in frames
        for argument in whole_arguments((a.role, a.start, a.end) for a in frame.arguments)
    ]


def _heads(frames: Sequence[Frame]) -> list[tuple[int, str, int | None]]:
    return [(frame.predicate, a.role, a.head) for frame in frames for a in frame.arguments]
