"""Builds a rank's batches, ahead of a GPU, and sends each to the device in one copy."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from raysrl.inference.labeler import usable_cores
from raysrl.models.contract import Arrays, Batcher
from raysrl.training.data import TrainingData
from raysrl.training.plan import Batch
from raysrl.training.ranks import Ranks
from raysrl.training.recipe import Recipe
from raysrl.training.silver_stream import SilverBatch, SilverStream

# Building is Python, so a thread would only take turns with the one that launches the kernels.
BUILDERS_PER_GPU = 3
_ALIGNMENT = 16


class _Place(NamedTuple):
    group: str
    name: str
    start: int
    end: int
    dtype: torch.dtype
    shape: tuple[int, ...]


class Packed:
    """A batch's arrays, end to end. Its loss counts for nothing unless it `has_labels`."""

    def __init__(self, groups: dict[str, Arrays], has_labels: bool) -> None:
        self.has_labels, self._places = has_labels, list[_Place]()
        chunks, start = [], 0
        for group, arrays in groups.items():
            for name, array in arrays.items():
                dtype, end = torch.from_numpy(np.empty(0, array.dtype)).dtype, start + array.nbytes
                self._places.append(_Place(group, name, start, end, dtype, array.shape))
                chunks += [array.tobytes(), padding := bytes(-end % _ALIGNMENT)]
                start = end + len(padding)
        self._bytes = np.frombuffer(bytearray().join(chunks), np.uint8)

    def on(self, device: torch.device) -> dict[str, dict[str, Tensor]]:
        whole = torch.from_numpy(self._bytes)
        if device.type == "cuda" and torch.backends.cuda.is_built():
            # From memory that is not pinned, a copy waits for the steps before it.
            whole = whole.pin_memory()
        whole = whole.to(device, non_blocking=True)
        groups: dict[str, dict[str, Tensor]] = {}
        for group, name, start, end, dtype, shape in self._places:
            groups.setdefault(group, {})[name] = whole[start:end].view(dtype).view(shape)
        return groups


class Step(NamedTuple):
    """One step's data. `words` counts the global batch, and `passes` are this rank's share."""

    number: int
    words: int
    passes: list[Packed]
    seed: int
    silver: SilverBatch | None


class Feed(Dataset[Step]):
    """Builds each step's data from its number alone, so a resumed run gets the same."""

    def __init__(
        self,
        recipe: Recipe,
        data: TrainingData,
        batcher: Batcher,
        batches: Sequence[Batch],
        ranks: Ranks,
    ) -> None:
        self._data = data
        self._recipe, self._batcher, self._batches, self._ranks = recipe, batcher, batches, ranks
        self._silver: SilverStream | None = None

    def steps(self, numbers: range, silver: SilverStream | None, ahead: bool) -> Iterator[Step]:
        builders = min(BUILDERS_PER_GPU, max(1, usable_cores() - 1)) if ahead else 0
        self._silver = silver
        orders = (
            (number, next(silver) if silver and not self._batches[number - 1] else None)
            for number in numbers
        )
        yield from DataLoader(
            self,
            batch_size=None,
            sampler=orders,
            collate_fn=lambda step: step,
            num_workers=builders,
            multiprocessing_context="fork" if builders else None,
        )

    def __getitem__(self, order: tuple[int, SilverBatch | None]) -> Step:
        number, silver = order
        share: Sequence[object]
        if silver and self._silver:
            share, words = self._silver.sentences_of(silver), silver.words
            silver = silver._replace(rows=[])
        else:
            batch = self._batches[number - 1]
            share, words = self._ranks.share(batch), sum(map(self._batcher.words_in, batch))
        generator = random.Random(f"{self._recipe.seed}/{number}/{self._ranks.own}")
        count = self._recipe.accumulation
        # A rank with no share must still join the others' step, with a loss of zero.
        parts = [share[index::count] for index in range(min(count, len(share)))]
        passes = [Packed(self._batcher(part, generator), True) for part in parts]
        passes = passes or [Packed(self._batcher(self._any_gold(), generator), False)]
        return Step(number, words, passes, generator.getrandbits(32), silver)

    def _any_gold(self) -> Sequence[object]:
        items = (self._batcher.items([gold]) for gold in self._data.all_training())
        return next(filter(None, items))[:1]
