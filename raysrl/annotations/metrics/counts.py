"""Tallies of gold against predicted items. `Counter.update` adds them across workers."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

# Keys are tuples that start with the name of a measure. Some values are sums of floats.
Counts = Counter[Any]


class Matches(NamedTuple):
    gold: int
    predicted: int
    correct: int


def tally(
    counts: Counts, measure: Hashable, gold: Iterable[Hashable], predicted: Iterable[Hashable]
) -> None:
    add_tally(counts, measure, matches(list(gold), list(predicted)))


def matches(gold: list[Hashable], predicted: list[Hashable]) -> Matches:
    distinct = set(gold)
    if len(distinct) == len(gold):
        return Matches(len(gold), len(predicted), len(distinct.intersection(predicted)))
    return Matches(len(gold), len(predicted), (Counter(gold) & Counter(predicted)).total())


def add_tally(counts: Counts, measure: Hashable, found: Matches) -> None:
    counts[measure, "gold"] += found.gold
    counts[measure, "predicted"] += found.predicted
    counts[measure, "correct"] += found.correct


def summed(parts: Iterable[Mapping[Any, int]]) -> Counts:
    counts: Counts = Counter()
    for part in parts:
        counts.update(part)
    return counts


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def f1(correct: float, predicted: float, gold: float) -> float:
    return percent(2 * correct, predicted + gold)


def micro_and_macro(tallies: Collection[Sequence[int]]) -> dict[str, Any]:
    """Micro and macro F1, from each class's correct, predicted and gold counts."""
    return {
        "micro_f1": f1(*map(sum, zip(*tallies, strict=True))),
        "macro_f1": fmean(f1(*of_class) for of_class in tallies),
    }


def precision_recall_f1(counts: Counts, measure: Hashable) -> dict[str, float]:
    correct, predicted, gold = (counts[measure, key] for key in ("correct", "predicted", "gold"))
    return {
        "precision": percent(correct, predicted),
        "recall": percent(correct, gold),
        "f1": f1(correct, predicted, gold),
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
    }
