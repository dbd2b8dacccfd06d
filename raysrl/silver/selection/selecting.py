"""Chooses the sentences most worth a person's corrections, or a teacher's time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
import pyarrow as pa

from raysrl.core.annotation import Frame, GoldSentence, Sentence, with_frames, words_of
from raysrl.silver.executing import Executor
from raysrl.silver.reading import PartReader, Silver
from raysrl.silver.selection.candidates import CANDIDATE, CANDIDATE_FIELDS, candidates_in
from raysrl.silver.selection.minhash import repeats, signatures, word_hashes
from raysrl.silver.sentences import sentences_in

# The value of a group's nth best is divided by n to this power, so rare senses come early.
_DISCOUNTS = {"predicate": 0.5, "document": 0.25, "source": 0.15}
# Keep spare candidates, since deduplication removes some.
_SPARE, _SMALLEST_POOL = 2, 10_000
# The pool is ranked again each time that this many times its size have been added.
_POOLS_WAITING = 4


@dataclass(frozen=True)
class Wanted:
    """How much to choose, and the sentences that neither it nor its near repeats may be."""

    amount: int
    unit: Literal["sentences", "words"] = "sentences"
    excluded: Sequence[Sentence] = ()
    at_random: bool = False

    @cached_property
    def excluded_signatures(self) -> np.ndarray:
        words = [words_of(sentence) for sentence in self.excluded]
        hashes = word_hashes([word for row in words for word in row])
        return signatures(hashes, np.array(list(map(len, words)), int))


def choose(silver: Silver, wanted: Wanted, execute: Executor) -> np.ndarray:
    """The chosen CANDIDATEs, in the order of their rows. Memory grows with them alone."""
    shortlists = execute(partial(_shortlist_of_part, wanted), silver.parts, is_light=True)
    return best_of(shortlists, wanted)


def best_of(candidates: Iterable[np.ndarray], wanted: Wanted) -> np.ndarray:
    ranked = _ranked(_shortlist(candidates, wanted), wanted)
    chosen = ranked[: _how_many(ranked, wanted)]
    return chosen[np.argsort(chosen["row"])]


def valued_candidates(
    tables: Iterable[pa.Table], wanted: Wanted, first_row: int = 0
) -> Iterator[np.ndarray]:
    generator = np.random.default_rng(first_row)
    for table in tables:
        candidates = candidates_in(table, first_row)
        if wanted.at_random:
            candidates["value"] = generator.random(len(candidates))
        first_row += len(table)
        yield candidates


def chosen_sentences(silver: Silver, rows: np.ndarray, execute: Executor) -> Iterator[GoldSentence]:
    """The sentences at the sorted `rows`, without the fields that nobody is asked to correct."""
    for name, sentence in sentences_at(silver, rows, execute):
        frames = map(_to_correct, sentence.frames)
        yield GoldSentence(document=name, sentence=with_frames(sentence, frames))


def sentences_at(
    silver: Silver, rows: np.ndarray, execute: Executor, proto_roles: bool = False
) -> Iterator[tuple[str, Sentence]]:
    """The document's id and the sentence in each of the sorted `rows` of the output."""
    groups = np.split(rows, np.searchsorted(rows, [part.first_row for part in silver.parts[1:]]))
    parts = [part for part, group in zip(silver.parts, groups, strict=False) if len(group)]
    work = partial(_rows_at, proto_roles)
    for table in execute(work, parts, [group for group in groups if len(group)], is_light=True):
        yield from zip(table["doc_id"].to_pylist(), sentences_in(table), strict=True)


def _shortlist_of_part(wanted: Wanted, part: PartReader) -> Iterator[np.ndarray]:
    tables = part.tables(proto_roles=False, only=CANDIDATE_FIELDS)
    yield _shortlist(valued_candidates(tables, wanted, part.first_row), wanted)


def _shortlist(candidates: Iterable[np.ndarray], wanted: Wanted) -> np.ndarray:
    """The candidates, less those that rank far below what is wanted."""
    pool, waiting = [np.empty(0, CANDIDATE)], 0
    for found in candidates:
        pool.append(found)
        waiting += len(found)
        if waiting >= max(_POOLS_WAITING * _SMALLEST_POOL, len(pool[0]), len(wanted.excluded)):
            ranked = _ranked(np.concatenate(pool), wanted)
            enough = max(_SMALLEST_POOL, _SPARE * _how_many(ranked, wanted))
            pool, waiting = [ranked[:enough].copy()], 0
    return np.concatenate(pool)


def _rows_at(proto_roles: bool, part: PartReader, rows: np.ndarray) -> Iterator[pa.Table]:
    first = part.first_row
    for table in part.tables(proto_roles):
        start, end = np.searchsorted(rows, [first, first + len(table)])
        if start < end:
            yield table.drop_columns(list(part.kept_columns)).take(rows[start:end] - first)
        if end == len(rows):
            return
        first += len(table)


def _to_correct(frame: Frame) -> Frame:
    return replace(frame, lemma=frame.lemma if frame.sense is None else "", factuality=None)


def _ranked(pool: np.ndarray, wanted: Wanted) -> np.ndarray:
    """The candidates, best first, keeping only the best of each set of near duplicates."""
    excluded = wanted.excluded_signatures
    pool = pool[np.lexsort((pool["row"], -pool["value"]))]
    pool = pool[~repeats(np.concatenate([excluded, pool["signature"]]))[len(excluded) :]]
    worth = pool["value"].astype(np.float64)
    for group, power in () if wanted.at_random else _DISCOUNTS.items():
        order = np.lexsort((-worth, pool[group]))
        groups = pool[group][order]
        worth[order] /= (1 + np.arange(len(pool)) - np.searchsorted(groups, groups)) ** power
    return pool[np.argsort(-worth, kind="stable")]


def _how_many(ranked: np.ndarray, wanted: Wanted) -> int:
    if wanted.unit == "sentences":
        return min(wanted.amount, len(ranked))
    words = np.cumsum(ranked["words"], dtype=np.int64)
    return min(len(ranked), 1 + int(np.searchsorted(words, float(wanted.amount))))
