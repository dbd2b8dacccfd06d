"""Binary search for the peak of a score over an ordered grid. It assumes that there is one peak.

Each step depends only on the scores so far, so there is no other state to save.
"""

import math
from collections.abc import Mapping
from itertools import pairwise

# By place on the grid. None is a trial that failed.
Scores = Mapping[int, float | None]


def next_probes(size: int, scores: Scores, tolerance: float = 0) -> list[int]:
    """The places to try next, side by side. With none, the search is over.

    The peak lies between the best probe's two neighbours, so each round halves the gaps to them.
    Once they are closed, the slope below is halved for the first place within `tolerance`.
    """
    if not scores:
        return sorted({(size - 1) // 3, size - 1 - (size - 1) // 3})
    known = _known(scores)
    if not known:
        return _middles(list(pairwise([-1, *sorted(scores), size])), scores)[:2]
    best = [place for place, score in known.items() if score == max(known.values())]
    gaps = [(_below(known, best[0]), best[0]), (best[-1], _above(known, best[-1], size))]
    # Two equal probes may have the peak between them. Three are a plateau.
    if len(best) == 2:
        gaps.append((best[0], best[1]))
    if probes := _middles(gaps, scores):
        return probes
    chosen = choice(scores, tolerance)
    return [] if chosen is None else _middles([(_below(known, chosen), chosen)], scores)


def choice(scores: Scores, tolerance: float = 0) -> int | None:
    """The first place that scores within `tolerance` of the best."""
    found = {place: score for place, score in scores.items() if score is not None}
    top = max(found.values(), default=0)
    return min((place for place in found if found[place] >= top - tolerance), default=None)


def _known(scores: Scores) -> dict[int, float]:
    """The scores, less lone failures. Two in a row, as when memory runs out, score the worst."""
    places = sorted(scores)
    failing = {p for pair in pairwise(places) if all(scores[q] is None for q in pair) for p in pair}
    return {
        place: -math.inf if (score := scores[place]) is None else score
        for place in places
        if scores[place] is not None or place in failing
    }


def _below(known: Mapping[int, float], place: int) -> int:
    return max((other for other in known if other < place), default=-1)


def _above(known: Mapping[int, float], place: int, size: int) -> int:
    return min((other for other in known if other > place), default=size)


def _middles(gaps: list[tuple[int, int]], tried: Scores) -> list[int]:
    """In each gap, the untried place nearest its middle."""
    middles = []
    for low, high in gaps:
        middle = (low + high) // 2
        near = (middle + sign * step for step in range(len(tried) + 2) for sign in (1, -1))
        middles += [place for place in near if low < place < high and place not in tried][:1]
    return middles
