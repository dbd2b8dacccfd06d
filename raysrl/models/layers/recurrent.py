"""Two-way recurrent layers over padded batches."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

from raysrl.models.layers.precision import has_bf16
from raysrl.models.layers.quick_lstm import lstm_outputs

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}


def cell_precision(device: torch.device) -> AbstractContextManager[object]:
    """Switches autocast off, but on CPUs that have bf16. On a GPU, cells are no quicker in it."""
    if device.type == "cpu" and has_bf16(device):
        return nullcontext()
    return torch.autocast(device.type, enabled=False)


def both_ways(rightward: nn.Module, leftward: nn.Module, inputs: Tensor, mirror: Tensor) -> Tensor:
    """Over [words, rows, width]. Packed sequences would do the same, but are slow on CPUs."""
    if inputs.device.type == "cpu" and torch.is_autocast_enabled("cpu"):
        inputs = inputs.bfloat16()
    from_the_right = _mirrored(_outputs(leftward, _mirrored(inputs, mirror)), mirror)
    return torch.cat([_outputs(rightward, inputs), from_the_right], -1)


def _outputs(cell: nn.Module, inputs: Tensor) -> Tensor:
    if inputs.device.type == "cpu" and inputs.dtype == torch.bfloat16 and isinstance(cell, nn.LSTM):
        return lstm_outputs(cell, inputs)
    outputs: Tensor = cell(inputs)[0]
    return outputs


def _mirrored(sequences: Tensor, mirror: Tensor) -> Tensor:
    return sequences.flatten(0, 1).index_select(0, mirror.flatten()).view_as(sequences)
