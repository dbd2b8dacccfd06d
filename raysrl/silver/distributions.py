"""How often each role, sense and level of confidence occurs, and whether that has drifted."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from raysrl.core.columns import Coded, Frames

Distributions = dict[str, Counter[str]]

# The share of the mass that must move. Senses follow the topic, so they move more by nature.
_DRIFT_LIMITS = {"roles": 0.1, "senses": 0.25, "confidence": 0.1}
# With this many observations over this many classes, chance alone stays well under the limits.
_FEWEST_OBSERVATIONS, _COMPARED_CLASSES = 2000, 30


def empty_distributions() -> Distributions:
    return {name: Counter() for name in _DRIFT_LIMITS}


def distributions_of(frames: Frames) -> Distributions:
    tenths = np.minimum(9, (10 * frames.arguments.scores).astype(int))
    confidence = Coded([f"0.{tenth}" for tenth in range(10)], tenths)
    counted = empty_distributions()
    for name, (values, codes) in zip(
        counted, (frames.arguments.roles, frames.senses, confidence), strict=True
    ):
        for code, count in zip(*np.unique(codes, return_counts=True), strict=True):
            counted[name][values[code] or "none"] += int(count)
    return counted


def drift(
    before: Mapping[str, Mapping[str, int]], now: Mapping[str, Mapping[str, int]]
) -> dict[str, float]:
    """The total variation distance of each distribution that both runs saw enough of."""
    distances = {}
    for name in _DRIFT_LIMITS:
        old, new = Counter(before.get(name)), Counter(now.get(name))
        if can_be_compared(old) and can_be_compared(new):
            common = [label for label, _ in (old + new).most_common(_COMPARED_CLASSES)]
            shifts = [new[label] / new.total() - old[label] / old.total() for label in common]
            distances[name] = (sum(map(abs, shifts)) + abs(sum(shifts))) / 2
    return distances


def can_be_compared(counts: Counter[str]) -> bool:
    return counts.total() >= _FEWEST_OBSERVATIONS


def drift_warnings(distances: Mapping[str, float]) -> list[str]:
    return [
        f"the distribution of {name} has drifted by {distance:.0%} since the previous run"
        for name, distance in distances.items()
        if distance > _DRIFT_LIMITS[name]
    ]
