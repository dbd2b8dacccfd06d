"""The arrays that the network's stages read, the same in training and in use."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import Kind
from raysrl.core.columns import bounds_of, owners_of
from raysrl.models.contract import Arrays
from raysrl.models.engine import mirror_of
from raysrl.models.senses.inventory import FEATURE_COUNT, Candidate, SenseInventory

MARKS = 3
_PREDICATE_MARK, _PARTICLE_MARK = 1, 2


class Query(NamedTuple):
    """A predicate and the words searched for its arguments, as rows of the batch's word table."""

    predicate: int
    start: int
    end: int
    sense: int
    particles: Sequence[int]


class Queries(NamedTuple):
    """Many queries, as columns. `particles` is [queries, most], padded with the predicate."""

    predicates: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    senses: np.ndarray
    particles: np.ndarray

    @classmethod
    def around(
        cls,
        predicates: np.ndarray,
        sentences: tuple[np.ndarray, np.ndarray],
        senses: np.ndarray,
        particles: Sequence[Sequence[int]],
        reach: int,
    ) -> "Queries":
        """Queries within `reach` of each predicate. `sentences` has their start and end rows."""
        starts = np.maximum(sentences[0], predicates - reach)
        ends = np.minimum(sentences[1], predicates + reach + 1)
        table = np.repeat(predicates[:, None], max(map(len, particles), default=0), 1)
        for index, rows in enumerate(particles):
            if rows:
                table[index, : len(rows)] = rows
        table = np.where(table < ends[:, None], table, predicates[:, None])
        return cls(predicates, starts, ends, senses, table)

    def take(self, chosen: np.ndarray) -> "Queries":
        return Queries(*(column[chosen] for column in self))

    def inputs(self, max_offset: int) -> Arrays:
        """The role stage's inputs. Those for each word are [queries, words], padded at the end."""
        lengths, queries = self.ends - self.starts, np.arange(len(self.starts))
        rows = np.minimum(self.starts[:, None] + np.arange(lengths.max()), self.ends[:, None] - 1)
        offsets = rows - self.predicates[:, None]
        marks = np.zeros(rows.shape, np.int64)
        marks[queries[:, None], self.particles - self.starts[:, None]] = _PARTICLE_MARK
        marks[queries, self.predicates - self.starts] = _PREDICATE_MARK
        return {
            "predicates": self.predicates,
            "senses": self.senses,
            "rows": rows,
            "positions": (offsets.clip(-max_offset, max_offset) + max_offset) * MARKS + marks,
            "mirror": mirror_of(lengths),
        }


def query_for(
    sentence: range, predicate: int, sense: int, particles: Sequence[int], reach: int
) -> Query:
    """The query for a predicate. It and its `particles` count within the `sentence`'s rows."""
    row = sentence.start + predicate
    start, end = max(sentence.start, row - reach), min(sentence.stop, row + reach + 1)
    return Query(row, start, end, sense, [sentence.start + word for word in particles])


def role_inputs(queries: Sequence[Query], max_offset: int) -> Arrays:
    predicates, starts, ends, senses = np.array([query[:4] for query in queries], np.int64).T.copy()
    particles, reach = [query.particles for query in queries], int(ends.max())
    return Queries.around(predicates, (starts, ends), senses, particles, reach).inputs(max_offset)


def sense_inputs(
    options: Sequence[Sequence[Candidate]],
    kinds: Sequence[Kind | None],
    inventory: SenseInventory,
) -> Arrays:
    """What the sense stage reads of each candidate: its predicate, sense and features."""
    flat = list(chain.from_iterable(options))
    owners = owners_of(bounds_of(map(len, options)))
    senses = [candidate.sense for candidate in flat]
    if inventory.namesakes:
        senses = [inventory.as_kind(s, kinds[o]) for s, o in zip(senses, owners, strict=True)]
    features = np.frombuffer(bytearray().join([c.features for c in flat]), np.float32)
    return {
        "owners": owners,
        "senses": np.array(senses),
        "features": features.reshape(-1, FEATURE_COUNT),
    }


def particle_rows(
    options: Sequence[Sequence[Candidate]], shifts: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the candidates' first particles, and each candidate's place among those.

    A candidate with none points at row 0, which the sense stage then ignores.
    """
    rows = [
        candidate.particles[0] + shift if candidate.particles else 0
        for candidates, shift in zip(options, shifts, strict=True)
        for candidate in candidates
    ]
    return np.unique(rows, return_inverse=True)
