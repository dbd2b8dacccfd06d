"""What the CPU engine asks of compiled code that offers to run a stage."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np


class BatchSizes(NamedTuple):
    """As an Engine names them. The defaults suit ONNX Runtime."""

    batch_pieces: int = 384
    chunk_pieces: int = 1536
    role_rows: int = 768
    pads: bool = False


class Kernel(Protocol):
    """Takes and gives what its stage's graph does.

    It is used only if, on its `probe`, each output's relative error is within its tolerance. That
    is the norm of its difference from the graph's, as a share of the norm of the graph's.
    """

    @property
    def tolerances(self) -> Sequence[float]: ...

    def probe(self) -> dict[str, np.ndarray]: ...

    def suited(self, sizes: BatchSizes) -> BatchSizes:
        """With those sizes changed that concern its stage."""

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> Sequence[np.ndarray]: ...


# By stage. Each raises LookupError or ValueError if the weights are not those of its layers.
Claims = Mapping[str, Callable[[], Kernel]]
