"""What the CPU engine asks of compiled code that offers to run a stage."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np


class BatchSizes(NamedTuple):
    """The batch sizes that `Engine` describes. The defaults suit ONNX Runtime."""

    batch_pieces: int = 384
    chunk_pieces: int = 1536
    role_rows: int = 768
    pads: bool = False


class Kernel(Protocol):
    """Compiled code with the same inputs and outputs as its stage's graph.

    It is used only if, on its `probe`, each output's relative error is within its tolerance. That
    is the norm of its difference from the graph's, as a share of the norm of the graph's.
    """

    @property
    def tolerances(self) -> Sequence[float]: ...

    def probe(self) -> dict[str, np.ndarray]: ...

    def suited(self, sizes: BatchSizes) -> BatchSizes:
        """`sizes`, with those for its stage set to what suits it."""

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> Sequence[np.ndarray]: ...


# For each stage, what makes its kernel. It raises LookupError or ValueError if the weights differ.
Claims = Mapping[str, Callable[[], Kernel]]
