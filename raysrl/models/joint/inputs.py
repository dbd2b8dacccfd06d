"""The arrays that the network's stages read, the same in training and in use."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysrl.models.engine import mirror_of

MAX_OFFSET = 24
MARKS = 3
_PREDICATE_MARK, _PARTICLE_MARK = 1, 2


class Query(NamedTuple):
    """A predicate and the words searched for its arguments, as rows of the batch's word table."""

    predicate: int
    start: int
    end: int
    sense: int
    particles: Sequence[int]


def query_for(
    sentence: range, predicate: int, sense: int, particles: Sequence[int], reach: int
) -> Query:
    """`sentence` is its rows in the word table; `predicate` and `particles` count within it."""
    row = sentence.start + predicate
    start, end = max(sentence.start, row - reach), min(sentence.stop, row + reach + 1)
    rows = [sentence.start + particle for particle in particles]
    return Query(row, start, end, sense, [each for each in rows if start <= each < end])


def role_inputs(queries: Sequence[Query]) -> dict[str, np.ndarray]:
    """`predicates` and `senses` are [queries]; the rest are [queries, words], padded at the end."""
    predicates, starts, ends, senses = np.array([query[:4] for query in queries], np.int64).T.copy()
    lengths = (ends - starts)[:, None]
    places = np.arange(lengths.max())
    rows = starts[:, None] + np.minimum(places, lengths - 1)
    offsets = rows - predicates[:, None]
    marks = (offsets == 0) * _PREDICATE_MARK
    for index, query in enumerate(queries):
        for particle in query.particles:
            marks[index, particle - query.start] = _PARTICLE_MARK
    return {
        "predicates": predicates,
        "senses": senses,
        "rows": rows,
        "positions": (np.clip(offsets, -MAX_OFFSET, MAX_OFFSET) + MAX_OFFSET) * MARKS + marks,
        "mirror": mirror_of(lengths[:, 0]),
    }
