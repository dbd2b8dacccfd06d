"""Binary search over one field after another, each keeping the winners before it."""

import json
from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

from raysrl.training.sweeps.bisection import choice, next_probes
from raysrl.training.sweeps.space import Range, Values


class Point(NamedTuple):
    """A value for every searched field, and which of the seeds it is tried with."""

    values: Values
    repeat: int = 0

    @property
    def key(self) -> str:
        return json.dumps([sorted(self.values.items()), self.repeat])

    @property
    def title(self) -> str:
        return ", ".join(
            f"{field}={value:g}" for field, value in self.values.items() if value is not None
        )


class Curve(NamedTuple):
    """One field's search: each value's scores by seed, with None for a failure, and the winner."""

    field: str
    scores: dict[float, list[float | None]]
    winner: float | None


class Progress(NamedTuple):
    """`wanted` is empty once the search is over, and `values` are then the winners."""

    curves: list[Curve]
    wanted: list[Point]
    values: Values


def progress_of(
    ranges: Mapping[str, Range],
    starting_values: Mapping[str, Any],
    seeds: int,
    scores: Mapping[str, float | None],
) -> Progress:
    """Replays the search over the `scores` so far, which are by point key."""
    values, curves = dict(starting_values), list[Curve]()
    for field, range_ in ranges.items():
        curve = Curve(field, {}, None)
        means: dict[int, float | None] = {}
        while probes := next_probes(len(range_.grid), means, range_.tolerance):
            wanted = []
            for place in probes:
                points = [Point(values | {field: range_.grid[place]}, n) for n in range(seeds)]
                wanted += [point for point in points if point.key not in scores]
                if found := [scores[point.key] for point in points if point.key in scores]:
                    curve.scores[range_.grid[place]], means[place] = found, mean_of(found)
            if wanted:
                return Progress([*curves, curve], wanted, values)
        if (chosen := choice(means, range_.tolerance)) is None:
            return Progress([*curves, curve], [], values)
        values[field] = range_.grid[chosen]
        curves.append(curve._replace(winner=values[field]))
    return Progress(curves, [], values)


def mean_of(scores: list[float | None]) -> float | None:
    found = [score for score in scores if score is not None]
    return fmean(found) if found else None
