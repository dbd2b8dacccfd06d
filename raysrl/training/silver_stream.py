"""An endless stream of silver batches, in an order that depends on the seed alone."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from raysrl.core.annotation import GoldSentence, Sentence
from raysrl.core.errors import RaysrlError
from raysrl.models.contract import TOKENIZER, Spec
from raysrl.silver.parts import read_part
from raysrl.silver.sentences import distributions_in, sentences_in
from raysrl.training.checkpoint import History
from raysrl.training.data import SilverData, TrainingData
from raysrl.training.ranks import Ranks
from raysrl.training.recipe import Recipe
from raysrl.training.silver_labels import SilverLabels
from raysrl.training.silver_pools import FORMS, PoolReader, Reading, Rows, pools_in_a_pass, pools_of
from raysrl.training.silver_words import as_read, bare_sentence, forms_in

_POOLS, _BATCHES, _READ, _DROPPED = _STATE = tuple(
    f"silver_{name}" for name in ("pools", "batches_into_pool", "sentences", "dropped")
)


class SilverBatch(NamedTuple):
    """A rank's `rows` of a global batch of `words`.

    The stream resumes after it at `position`. `counts` are of this rank's rows in the first pass.
    """

    rows: list[Rows]
    words: int
    position: dict[str, int]
    counts: dict[str, int]


class SilverStream:
    """Gives a rank's silver batches, starting from the position in `last`."""

    def __init__(
        self,
        recipe: Recipe,
        data: TrainingData,
        spec: Spec,
        ranks: Ranks,
        read: PoolReader,
        last: Mapping[str, float],
    ) -> None:
        assert data.silver
        self._parts, self._read = data.silver.parts, read
        tokenizer_json = spec.files()[TOKENIZER].decode()
        self._reading = Reading(recipe, data.silver.held_out, tokenizer_json, ranks)
        self._threshold = spec.abilities.rating_threshold
        self._labels = SilverLabels(recipe.silver, data.all_training())
        self._batches = self._stream(int(last.get(_POOLS, 0)), int(last.get(_BATCHES, 0)))

    def __next__(self) -> SilverBatch:
        return next(self._batches)

    def sentences_of(self, batch: SilverBatch) -> list[GoldSentence]:
        golds = []
        for table, marks_spans, threshold in batch.rows:
            rows = sentences_in(table), distributions_in(table), table[FORMS].to_pylist()
            for sentence, distributions in map(as_read, *rows):
                is_same = threshold == self._threshold
                golds.append(self._labels(sentence, marks_spans, is_same, distributions))
        return golds

    def _stream(self, first_pool: int, done: int) -> Iterator[SilverBatch]:
        size, has_rows = pools_in_a_pass(self._parts), first_pool > 0
        for turn in count(first_pool // size):
            pools = pools_of(self._parts, self._reading.recipe.seed, turn)
            pools = [pool for pool in pools if pool.number >= first_pool]
            for pool, share in zip(pools, self._read(pools, self._reading), strict=True):
                has_rows = has_rows or bool(share.batches)
                for number, batch in enumerate(share.batches[done:], done + 1):
                    rows = [
                        share.parts[part]._replace(table=share.parts[part].table.take(places))
                        for part, places in batch.places.items()
                    ]
                    read = sum(map(len, batch.places.values())) + batch.dropped
                    counts = {_READ: read * (not turn), _DROPPED: batch.dropped * (not turn)}
                    position = {_POOLS: pool.number, _BATCHES: number}
                    yield SilverBatch(rows, batch.words, position, counts)
                done = 0
            if not has_rows:
                raise RaysrlError("silver.data: holds no English sentences")


def silver_state(metrics: Mapping[str, float]) -> dict[str, float]:
    """The stream's position, and its counts of the first pass, from a round's metrics."""
    return {name: metrics.get(name, 0) for name in _STATE}


def check_usable(state: Mapping[str, float], silver: SilverData) -> None:
    if state[_POOLS] >= pools_in_a_pass(silver.parts) and state[_READ] == state[_DROPPED]:
        held_out = "dev, test or gate, or silver.exclude"
        raise RaysrlError(f"silver.data: every sentence overlaps {held_out}, or is markup")


def silver_summary(state: Mapping[str, float]) -> str:
    return (
        f"Of {state[_READ]:,.0f} silver sentences read, {state[_DROPPED]:,.0f} overlapped held-out "
        "text and were dropped."
    )


def silver_seen(recipe: Recipe, data: TrainingData, history: History) -> Iterator[Sentence]:
    """The silver sentences, without their frames, of every pool that the run drew on."""
    if not data.silver:
        return
    for pool in pools_of(data.silver.parts, recipe.seed, 0)[: int(history[-1][_POOLS]) + 1]:
        for part in pool.parts:
            sentences = map(bare_sentence, filter(any, forms_in(read_part(part))))
            yield from (s for s in sentences if not data.silver.held_out.overlaps(s))
