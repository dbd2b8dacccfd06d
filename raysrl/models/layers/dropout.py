"""Dropout for CPUs. torch draws a mask one number at a time, which takes a tenth of a step."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


def quick_dropout(values: Tensor, chance: float) -> Tensor:
    """Draws the whole mask with NumPy, from a seed that torch's generator gives."""
    if not chance:
        return values
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    kept = bits.view(np.uint16)[: values.numel()] >= int(chance * _LEVELS)
    mask = torch.from_numpy(kept.view(np.uint8)).view(values.shape)
    return values * mask.to(values.dtype).mul_(1 / (1 - chance))


class QuickDropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        return quick_dropout(values, self.p) if self.training else values
