"""What a model asks of whatever runs its network."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np


class Engine(Protocol):
    """Runs a network's stages on arrays.

    The sizes that suit it are `batch_pieces` for the encoder, `role_rows` (queries times words) for
    the role stage, and `chunk_pieces` for the sentences that go through every stage together.
    `pads` says whether it takes windows of unequal length together, and `threads` is how many
    callers keep it busy.
    """

    name: str
    device: str
    precision: str
    batch_pieces: int
    chunk_pieces: int
    role_rows: int
    pads: bool
    threads: int

    def run(self, stage: str, **inputs: np.ndarray) -> Sequence[np.ndarray]: ...


class OnDevice(Protocol):
    """An output that an engine has left on a GPU, in place of an array. `np.asarray` fetches it."""

    def compute(
        self, function: Callable[..., Sequence[np.ndarray]], *arrays: np.ndarray
    ) -> Sequence[np.ndarray]:
        """Calls `function(torch, this output, *arrays)` there, and fetches only its results."""


def length_sorted_batches(
    lengths: Sequence[int], budget: int, *, pads: bool = True
) -> Iterator[list[int]]:
    """Indices, in batches whose padded size is within `budget` unless one item is over it."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        full = (len(batch) + 1) * lengths[index] > budget
        if batch and (full or (not pads and lengths[index] != lengths[batch[0]])):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def mirror_of(lengths: np.ndarray) -> np.ndarray:
    """Time-major flat indices that reverse each row's words, and leave its padding last."""
    places, rows = np.arange(lengths.max())[:, None], np.arange(len(lengths))
    return np.where(places < lengths, lengths - 1 - places, places) * len(rows) + rows
