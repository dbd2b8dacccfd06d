"""Tallies of gold against predicted items. `Counter.update` adds them across workers."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from statistics import fmean
from typing import Any

# Keys are tuples that start with the name of a measure. Some values are sums of floats.
Counts = Counter[Any]


def tally(
    counts: Counts, measure: Hashable, gold: Iterable[Hashable], predicted: Iterable[Hashable]
) -> None:
    wanted, given = Counter(gold), Counter(predicted)
    counts[measure, "gold"] += wanted.total()
    counts[measure, "predicted"] += given.total()
    counts[measure, "correct"] += (wanted & given).total()


def summed(parts: Iterable[Counts]) -> Counts:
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
