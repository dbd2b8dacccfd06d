"""Scores of proto-role properties, beside those of always answering the majority class."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from raysrl.annotations.metrics.correlation import SUMS, pearson, sums_of
from raysrl.annotations.metrics.counts import Counts, f1, micro_and_macro, percent
from raysrl.core.annotation import Frame, RatedPair

_SUMS = ("gold", "predicted", "correct", "usual", *SUMS)


def count_ratings(
    counts: Counts,
    gold: RatedPair,
    probabilities: Mapping[str, float],
    ratings: Mapping[str, float],
    threshold: float,
    usual: Sequence[str],
) -> None:
    """Adds one pair. A property that the model lacks counts as "no". The baseline says `usual`."""
    counts["pairs", "graded"] += bool(ratings)
    for name, x in gold.ratings.items():
        y = ratings.get(name, 1.0)
        holds, claimed = x >= threshold, probabilities.get(name, 0.0) >= 0.5
        values = (holds, claimed, holds and claimed, name in usual, *sums_of(x, y).values())
        for key, value in zip(_SUMS, values, strict=True):
            counts["property", name, key] += value  # type: ignore[assignment]


def count_found(counts: Counts, gold: Sequence[RatedPair], predicted: Sequence[Frame]) -> None:
    found = {(f.predicate, a.head) for f in predicted for a in f.arguments if a.proto_roles}
    counts["pairs", "gold"] += len(gold)
    counts["pairs", "found"] += sum((pair.predicate, pair.head) in found for pair in gold)


def proto_role_scores(counts: Counts, threshold: float) -> dict[str, Any] | None:
    names = sorted({key[1] for key in counts if key[0] == "property"})
    if not names:
        return None
    sums = {name: {key: counts["property", name, key] for key in _SUMS} for name in names}
    model = [(s["correct"], s["predicted"], s["gold"]) for s in sums.values()]
    majority = [(s["gold"] if s["usual"] else 0, s["usual"], s["gold"]) for s in sums.values()]
    pearsons = {name: pearson(sums[name]) for name in names if counts["pairs", "graded"]}
    properties = {
        name: {"f1": f1(*tally), "pearson": pearsons.get(name)}
        for name, tally in zip(names, model, strict=True)
    }
    return {
        "threshold": threshold,
        "pairs": counts["pairs", "gold"],
        "pairs_found": percent(counts["pairs", "found"], counts["pairs", "gold"]),
        **micro_and_macro(model),
        "mean_pearson": fmean(pearsons.values()) if pearsons else None,
        "majority_baseline": micro_and_macro(majority),
        "properties": properties,
    }
