"""Two-way recurrent layers over padded batches."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

from raysrl.models.layers.precision import has_bf16

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}


def cell_precision(device: torch.device) -> AbstractContextManager[object]:
    """In bf16, oneDNN's cells are three times as quick on CPUs that have it, and fail on some that
    do not. cuDNN's are no quicker."""
    if device.type == "cpu" and has_bf16(device):
        return nullcontext()
    return torch.autocast(device.type, enabled=False)


def both_ways(rightward: nn.Module, leftward: nn.Module, inputs: Tensor, mirror: Tensor) -> Tensor:
    """Over [words, rows, width]. Packed sequences would do the same, but are slow on CPUs."""
    from_the_right = _mirrored(leftward(_mirrored(inputs, mirror))[0], mirror)
    return torch.cat([rightward(inputs)[0], from_the_right], -1)


def _mirrored(sequences: Tensor, mirror: Tensor) -> Tensor:
    return sequences.flatten(0, 1).index_select(0, mirror.flatten()).view_as(sequences)
