"""Two-way recurrent layers over padded batches."""

import torch
from torch import Tensor, nn

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}


def both_ways(rightward: nn.Module, leftward: nn.Module, inputs: Tensor, mirror: Tensor) -> Tensor:
    """Over [words, rows, width]. Packed sequences would do the same, but are slow on CPUs."""
    from_the_right = _mirrored(leftward(_mirrored(inputs, mirror))[0], mirror)
    return torch.cat([rightward(inputs)[0], from_the_right], -1)


def _mirrored(sequences: Tensor, mirror: Tensor) -> Tensor:
    return sequences.flatten(0, 1).index_select(0, mirror.flatten()).view_as(sequences)
