"""Pearson's r, from sums that add across sentences and workers."""

import math
from collections.abc import Mapping

SUMS = ("n", "x", "y", "xx", "yy", "xy")


def sums_of(x: float, y: float) -> dict[str, float]:
    return dict(zip(SUMS, (1, x, y, x * x, y * y, x * y), strict=True))


def pearson(s: Mapping[str, float]) -> float:
    """Pearson's r from the `SUMS`, or 0 where either side is constant."""
    spreads = (s["n"] * s["xx"] - s["x"] ** 2, s["n"] * s["yy"] - s["y"] ** 2)
    if min(spreads) < 1e-9 * s["n"] ** 2:
        return 0.0
    return (s["n"] * s["xy"] - s["x"] * s["y"]) / math.sqrt(spreads[0] * spreads[1])
