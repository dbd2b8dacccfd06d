"""Silver parts, shuffled together into batches, of which each rank reads its own share."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysrl.annotations.corpus.overlap import HeldOutText
from raysrl.models.batching.pieces import PieceCutter
from raysrl.silver.parts import Part, marks_spans, read_part
from raysrl.training.plan import shuffled_batches
from raysrl.training.ranks import Ranks
from raysrl.training.recipe import Recipe
from raysrl.training.silver_words import bare_sentence, forms_in

# Parts that are shuffled together. A part has 60,000 words at most, so this bounds the memory.
_POOL_PARTS = 16
_ANY_WINDOW = 512
FORMS = "forms"


class Pool(NamedTuple):
    """Parts that are shuffled together. `number` keeps rising from one pass to the next."""

    number: int
    parts: list[Part]


class Reading(NamedTuple):
    """What a rank needs to read any pool."""

    recipe: Recipe
    held_out: HeldOutText
    tokenizer_json: str
    ranks: Ranks


class Rows(NamedTuple):
    """Rows of one part. `table` has the added column `FORMS`."""

    table: pa.Table
    marks_spans: bool
    rating_threshold: float | None


class BatchShare(NamedTuple):
    """A global batch's `words`, and a rank's rows of it by part, less those that were `dropped`."""

    words: int
    places: dict[int, list[int]]
    dropped: int


class PoolShare(NamedTuple):
    parts: list[Rows]
    batches: list[BatchShare]


# Gives a rank's share of each pool, in order.
PoolReader = Callable[[Sequence[Pool], Reading], Iterator[PoolShare]]


def pools_in_a_pass(parts: Sequence[Part]) -> int:
    return -(-len(parts) // _POOL_PARTS)


def pools_of(parts: Sequence[Part], seed: int, turn: int) -> list[Pool]:
    """One pass over the parts, dealt out so that no pool is left with a few of one kind of text."""
    size = pools_in_a_pass(parts)
    shuffled = random.Random(f"{seed}/{turn}").sample(parts, len(parts))
    return [Pool(turn * size + index, shuffled[index::size]) for index in range(size)]


def read_here(pools: Sequence[Pool], reading: Reading) -> Iterator[PoolShare]:
    return (read_pool(pool, reading) for pool in pools)


def read_pool(pool: Pool, reading: Reading) -> PoolShare:
    """This rank's share of a pool's batches, which are the same at any number of ranks."""
    tables = list(map(read_part, pool.parts))
    words = [pc.list_value_length(table["tokens"]).to_pylist() for table in tables]
    sized = [
        (pieces, (part, row))
        for part, table in enumerate(tables)
        for row, pieces in enumerate(_pieces_by_row(table, reading.tokenizer_json))
    ]
    generator = random.Random(f"{reading.recipe.seed}/pool/{pool.number}")
    batches = shuffled_batches(sized, reading.recipe, lambda at: words[at[0]][at[1]], generator)
    # The rank that gets a batch's first row takes turns, or it would have the most rows.
    shares = [
        sorted(batch[(reading.ranks.own + turn) % reading.ranks.size :: reading.ranks.size])
        for turn, batch in enumerate(batches)
    ]

    parts: list[Rows] = []
    kept, dropped = {}, set()
    assigned = sorted(at for share in shares for at in share)
    for part, places in groupby(assigned, key=lambda at: at[0]):
        rows = [row for _, row in places]
        table = tables[part].take(rows)
        forms = forms_in(table)
        for place, (row, row_forms) in enumerate(zip(rows, forms, strict=True)):
            if any(row_forms) and reading.held_out.overlaps(bare_sentence(row_forms)):
                dropped.add((part, row))
            elif any(row_forms):
                kept[part, row] = len(parts), place
        table = table.append_column(FORMS, pa.array(forms, pa.list_(pa.string())))
        parts.append(Rows(table, marks_spans(tables[part]), pool.parts[part].rating_threshold))

    planned = []
    for batch, share in zip(batches, shares, strict=True):
        by_part: dict[int, list[int]] = {}
        for part, place in (kept[at] for at in share if at in kept):
            by_part.setdefault(part, []).append(place)
        size = sum(words[part][row] for part, row in batch)
        planned.append(BatchShare(size, by_part, len(dropped.intersection(share))))
    return PoolShare(parts, planned)


def _pieces_by_row(table: pa.Table, tokenizer_json: str) -> list[int]:
    tokens = table["tokens"].combine_chunks()
    coded = pc.struct_field(pc.list_flatten(tokens), "text").dictionary_encode()
    pieces = _cutter(tokenizer_json).pieces_of(coded.dictionary.to_pylist())
    by_token = np.array(list(map(len, pieces)), np.int64)[coded.indices.to_numpy()]
    owners = pc.list_parent_indices(tokens).to_numpy()
    return list(map(int, np.bincount(owners, by_token, len(table))))


@lru_cache(maxsize=1)
def _cutter(tokenizer_json: str) -> PieceCutter:
    return PieceCutter(tokenizer_json, 0, _ANY_WINDOW)
