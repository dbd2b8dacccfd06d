"""An endless stream of silver batches, in an order that depends on the seed alone."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, islice

import pyarrow.compute as pc

from raysrl.annotation import GoldSentence, sentence_from_words
from raysrl.corpus.overlap import HeldOutText
from raysrl.errors import RaysrlError
from raysrl.formats.dictionaries import sentence_from_dict
from raysrl.models.contract import Batcher
from raysrl.silver.parts import Part, PartRows, read_part
from raysrl.training.data import TrainingData
from raysrl.training.plan import Batch, shuffled_batches
from raysrl.training.recipe import Recipe
from raysrl.training.silver_labels import SilverLabels

# Gives each part's rows, in order.
PartReader = Callable[[Sequence[Part], HeldOutText], Iterator[PartRows]]

# Parts that are shuffled together. A part has 60,000 words at most, so this bounds the memory.
_POOL_PARTS = 16
_POOLS, _BATCHES, _READ, _DROPPED = (
    f"silver_{name}" for name in ("pools", "batches_into_pool", "sentences", "dropped")
)


def read_here(parts: Sequence[Part], held_out: HeldOutText) -> Iterator[PartRows]:
    return (read_part(part, held_out) for part in parts)


class SilverStream:
    """`state` goes into a run's history. It says where to resume, and counts the first pass."""

    def __init__(
        self,
        recipe: Recipe,
        data: TrainingData,
        batcher: Batcher,
        rating_threshold: float,
        read: PartReader,
        last: Mapping[str, float],
    ) -> None:
        assert data.silver
        self._recipe, self._silver, self._batcher, self._read = recipe, data.silver, batcher, read
        self._threshold = rating_threshold
        self._labels = SilverLabels(recipe.silver, data.all_training())
        self._pools_a_pass = -(-len(data.silver.parts) // _POOL_PARTS)
        self.state = {name: int(last.get(name, 0)) for name in (_POOLS, _BATCHES, _READ, _DROPPED)}
        self._batches = self._stream()

    def __next__(self) -> Batch:
        return next(self._batches)

    def _stream(self) -> Iterator[Batch]:
        state = self.state
        for pool in self._pools(state[_POOLS]):
            is_first_pass = state[_POOLS] < self._pools_a_pass
            if is_first_pass and not state[_BATCHES]:
                state[_READ] += sum(len(each.words) + each.dropped for each in pool)
                state[_DROPPED] += sum(each.dropped for each in pool)
            if not is_first_pass and state[_READ] == state[_DROPPED]:
                raise RaysrlError("silver.data: every sentence overlaps dev, test or gate")
            has_spans = list(map(_has_spans, pool))
            for places in self._plan(pool)[state[_BATCHES] :]:
                state[_BATCHES] += 1
                yield [self._gold(pool[part], row, has_spans[part]) for part, row in places]
            state[_POOLS], state[_BATCHES] = state[_POOLS] + 1, 0

    def _pools(self, first: int) -> Iterator[list[PartRows]]:
        size = self._pools_a_pass
        for turn in count(first // size):
            parts = random.Random(f"{self._recipe.seed}/{turn}").sample(
                self._silver.parts, len(self._silver.parts)
            )
            # Dealt out in turn, so that no pool is left with a few parts of one kind of text.
            pools = [parts[index::size] for index in range(max(0, first - turn * size), size)]
            rows = self._read([part for pool in pools for part in pool], self._silver.held_out)
            yield from (list(islice(rows, len(pool))) for pool in pools)

    def _plan(self, pool: list[PartRows]) -> list[list[tuple[int, int]]]:
        sized = [
            (self._batcher.pieces_in(_bare(words)), (part, row))
            for part, each in enumerate(pool)
            for row, words in enumerate(each.words)
        ]
        generator = random.Random(f"{self._recipe.seed}/pool/{self.state[_POOLS]}")
        return shuffled_batches(
            sized, self._recipe, lambda at: len(pool[at[0]].words[at[1]]), generator
        )

    def _gold(self, source: PartRows, row: int, has_spans: bool) -> GoldSentence:
        sentence = sentence_from_dict(source.rows.slice(row, 1).to_pylist()[0])
        return self._labels(sentence, has_spans, source.part.rating_threshold == self._threshold)


def silver_summary(state: Mapping[str, float]) -> str:
    return (
        f"Of {state[_READ]:,.0f} silver sentences read, {state[_DROPPED]:,.0f} overlapped held-out "
        "text and were dropped."
    )


def _bare(words: list[str]) -> GoldSentence:
    return GoldSentence(document="silver", sentence=sentence_from_words(words))


def _has_spans(source: PartRows) -> bool:
    """A teacher of heads alone writes one-token spans, which are not to be learned as spans."""
    arguments = pc.list_flatten(
        pc.struct_field(pc.list_flatten(source.rows["frames"]), "arguments")
    )
    sizes = pc.subtract(*(pc.struct_field(arguments, edge) for edge in ("end", "start")))
    return (pc.max(sizes).as_py() or 0) > 1
