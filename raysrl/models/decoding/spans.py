"""The labelled spans of many predicates, as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import NUMBERED_ROLES
from raysrl.core.columns import bounds_of, owners_of, ranges

# The role of a word that belongs to the predicate, as "off" does in "call off".
PARTICLE = "V"


class Span(NamedTuple):
    role: str
    start: int
    end: int
    head: int
    score: float


class Spans(NamedTuple):
    """Each span's predicate is one of the `rows`, and its role is a place in a list of them."""

    rows: np.ndarray
    roles: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    heads: np.ndarray
    scores: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        nothing = (*[np.zeros(0, int)] * 5, np.zeros(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, chosen: np.ndarray | slice) -> "Spans":
        return Spans._make([column[chosen] for column in self])

    def order(self) -> np.ndarray:
        return np.lexsort((self.starts, self.rows))

    def listed(self, row_count: int, roles: Sequence[str]) -> list[list[Span]]:
        listed: list[list[Span]] = [[] for _ in range(row_count)]
        for row, role, *rest in zip(*(column.tolist() for column in self), strict=True):
            listed[row].append(Span(roles[role], *rest))
        return listed


class RoleRules:
    """What a well-formed frame allows of each role."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.is_unique = np.array([name in NUMBERED_ROLES for name in names], bool)
        self._continues = np.array([name.startswith("C-") for name in names], bool)
        places = {name: place for place, name in enumerate(names)}
        self._bases = np.array([places.get(name[2:], len(names)) for name in names], int)

    def are_orphans(self, spans: Spans) -> np.ndarray:
        """Which are `C-` spans with no base before them."""
        is_orphan = self._continues[spans.roles]
        if is_orphan.any():
            first = np.full((spans.rows.max() + 1, len(self.names) + 1), np.inf)
            np.minimum.at(first, (spans.rows, spans.roles), spans.starts.astype(float))
            is_orphan &= first[spans.rows, self._bases[spans.roles]] > spans.starts
        return np.asarray(is_orphan)

    def are_repeated(self, spans: Spans) -> np.ndarray:
        keys = spans.rows * len(self.names) + spans.roles
        return np.asarray(self.is_unique[spans.roles] & (np.bincount(keys)[keys] > 1))


def closed_words(words: int, lengths: np.ndarray, predicates: np.ndarray) -> np.ndarray:
    """[rows, words]: the padding and the predicate, which no span may cover."""
    closed: np.ndarray = np.arange(words) >= lengths[:, None]
    closed[np.arange(len(lengths)), predicates] = True
    return closed


def heads_of(
    head_scores: np.ndarray, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Each span's word with the best score, and the first of them on a tie."""
    if not len(rows):
        return starts
    bounds = bounds_of(ends - starts)
    words, owners = ranges(starts, ends - starts), owners_of(bounds)
    scores = head_scores[rows[owners], words]
    is_worse = scores < np.maximum.reduceat(scores, bounds[:-1])[owners]
    return np.minimum.reduceat(np.where(is_worse, ends[owners], words), bounds[:-1])
