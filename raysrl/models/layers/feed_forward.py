"""The feed-forward blocks of an encoder, which are most of its cost, and their dead units."""

from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

# Matrix kernels work in blocks of this many columns, so fewer saves nothing.
_BLOCK = 16


class FeedForward(NamedTuple):
    widen: nn.Linear
    narrow: nn.Linear

    def live_units(self) -> Tensor:
        return (self.narrow.weight != 0).any(0)

    def keep(self, units: Tensor) -> None:
        """The layers go on declaring their full sizes, by which they are recognised as a block."""
        self.widen.weight.data = self.widen.weight.data[units]
        if self.widen.bias is not None:
            self.widen.bias.data = self.widen.bias.data[units]
        self.narrow.weight.data = self.narrow.weight.data[:, units]


def feed_forward_blocks(encoder: Any) -> list[FeedForward]:
    """Plain blocks only, as BERT and RoBERTa have. Gated ones are not recognised."""
    width = encoder.config.hidden_size
    linears = [module for module in encoder.modules() if type(module) is nn.Linear]
    blocks = [
        FeedForward(first, second)
        for first, second in pairwise(linears)
        if first.in_features == second.out_features == width < first.out_features
        and first.out_features == second.in_features
    ]
    wide = [each for each in linears if each.out_features > width]
    return blocks if len(blocks) == len(wide) else []


def drop_dead_units(encoder: Any) -> list[int]:
    """Shrink each block to the units that pruning left, and give their numbers."""
    blocks = feed_forward_blocks(encoder)
    for block in blocks:
        live = block.live_units()
        size = max(1, -(-int(live.sum()) // _BLOCK)) * _BLOCK
        block.keep(torch.argsort(~live, stable=True)[:size])
    return [len(block.widen.weight) for block in blocks]
