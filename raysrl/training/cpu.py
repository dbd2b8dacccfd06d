"""What makes a training step quicker on a CPU, without changing what it learns."""

import ctypes
import platform

import numpy as np
import torch
from torch import Tensor, nn

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_LEVELS = 2**16


def keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so every step would fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def quicken_dropout(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if type(module) is nn.Dropout:
            network.set_submodule(name, _QuickDropout(module.p))


class _QuickDropout(nn.Dropout):
    """torch draws a mask one number at a time, which takes a tenth of a step."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p:
            return values
        bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
        kept = bits.view(np.uint16)[: values.numel()] >= int(self.p * _LEVELS)
        mask = torch.from_numpy(kept.view(np.uint8)).view(values.shape)
        return values * (mask.to(values.dtype) * (1 / (1 - self.p)))
