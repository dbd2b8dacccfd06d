"""Chooses the sentences most worth a person's corrections, or a teacher's time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from raysrl.core.annotation import Frame, GoldSentence, Sentence, with_frames, words_of
from raysrl.silver.reading import Silver
from raysrl.silver.selection.candidates import CANDIDATE, candidates_in
from raysrl.silver.selection.minhash import repeats, signatures, word_hashes
from raysrl.silver.sentences import sentences_in

# The value of a group's nth best is divided by n to this power, so rare senses come early.
_DISCOUNTS = {"predicate": 0.5, "document": 0.25, "source": 0.15}
# Keep spare candidates, since deduplication removes some.
_SPARE, _SMALLEST_POOL = 2, 10_000


@dataclass(frozen=True)
class Wanted:
    """How much to choose, and the sentences that neither it nor its near repeats may be."""

    amount: int
    unit: Literal["sentences", "words"] = "sentences"
    excluded: Sequence[Sentence] = ()
    at_random: bool = False


def choose(tables: Iterable[pa.Table], wanted: Wanted) -> np.ndarray:
    """The chosen CANDIDATEs, in the order of their rows. Memory grows with them alone."""
    words = [words_of(sentence) for sentence in wanted.excluded]
    excluded = signatures(
        word_hashes([word for row in words for word in row]), np.array(list(map(len, words)), int)
    )
    generator = np.random.default_rng(0)
    pool, rows, waiting = [np.empty(0, CANDIDATE)], 0, 0
    for table in tables:
        pool.append(found := candidates_in(table, rows))
        if wanted.at_random:
            found["value"] = generator.random(len(found))
        rows, waiting = rows + len(table), waiting + len(found)
        if waiting >= max(_SMALLEST_POOL, len(pool[0]), len(excluded)):
            ranked = _ranked(np.concatenate(pool), excluded, wanted.at_random)
            enough = max(_SMALLEST_POOL, _SPARE * _how_many(ranked, wanted))
            pool, waiting = [ranked[:enough].copy()], 0
    ranked = _ranked(np.concatenate(pool), excluded, wanted.at_random)
    chosen = ranked[: _how_many(ranked, wanted)]
    return chosen[np.argsort(chosen["row"])]


def chosen_sentences(silver: Silver, rows: np.ndarray) -> Iterator[GoldSentence]:
    """The sentences at the sorted `rows`, without the fields that nobody is asked to correct."""
    first = 0
    for table in silver.tables(proto_roles=False):
        start, end = np.searchsorted(rows, [first, first + len(table)])
        if start < end:
            taken = table.take(rows[start:end] - first)
            for name, sentence in zip(
                taken["doc_id"].to_pylist(), sentences_in(taken), strict=True
            ):
                frames = map(_to_correct, sentence.frames)
                yield GoldSentence(document=name, sentence=with_frames(sentence, frames))
        first += len(table)


def _to_correct(frame: Frame) -> Frame:
    return replace(frame, lemma=frame.lemma if frame.sense is None else "", factuality=None)


def _ranked(pool: np.ndarray, excluded: np.ndarray, at_random: bool) -> np.ndarray:
    """The candidates, best first, keeping only the best of each set of near duplicates."""
    pool = pool[np.lexsort((pool["row"], -pool["value"]))]
    pool = pool[~repeats(np.concatenate([excluded, pool["signature"]]))[len(excluded) :]]
    worth = pool["value"].astype(np.float64)
    for group, power in () if at_random else _DISCOUNTS.items():
        order = np.lexsort((-worth, pool[group]))
        groups = pool[group][order]
        worth[order] /= (1 + np.arange(len(pool)) - np.searchsorted(groups, groups)) ** power
    return pool[np.argsort(-worth, kind="stable")]


def _how_many(ranked: np.ndarray, wanted: Wanted) -> int:
    if wanted.unit == "sentences":
        return min(wanted.amount, len(ranked))
    words = np.cumsum(ranked["words"], dtype=np.int64)
    return min(len(ranked), 1 + int(np.searchsorted(words, float(wanted.amount))))
