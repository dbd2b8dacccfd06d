"""The parts of an encoder that pruning can shrink: its feed-forward and attention blocks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from raysrl.models.layers.encoder import layers_of

# Matrix kernels work in groups of this many columns, so fewer saves nothing.
_KERNEL_COLUMNS = 16


class Block(NamedTuple):
    """Units that the `inputs` layers compute and the `output` layer reads.

    A unit is `unit_size` channels: one in a feed-forward block, and a head's in an attention block.
    """

    inputs: tuple[nn.Linear, ...]
    output: nn.Linear
    unit_size: int = 1

    def summed_by_unit(self, values: Tensor) -> Tensor:
        """`values` has the shape of the output layer's weight."""
        return values.sum(0).view(-1, self.unit_size).sum(1)

    def keep(self, units: Tensor) -> None:
        """Drop all other units. The layers still declare their full sizes, to be found again."""
        channels = (units[:, None] * self.unit_size + torch.arange(self.unit_size)).flatten()
        for layer in self.inputs:
            for parameter in layer.parameters():
                parameter.data = parameter.data[channels]
        self.output.weight.data = self.output.weight.data[:, channels]


def feed_forward_blocks(encoder: PreTrainedModel) -> list[Block]:
    """Plain blocks only, as BERT and RoBERTa have. Gated ones are not recognised."""
    width = encoder.config.hidden_size
    linears = [module for module in encoder.modules() if type(module) is nn.Linear]
    blocks = [
        Block((first,), second)
        for first, second in pairwise(linears)
        if first.in_features == second.out_features == width < first.out_features
        and first.out_features == second.in_features
    ]
    wide = [linear for linear in linears if linear.out_features > width]
    return blocks if len(blocks) == len(wide) else []


def attention_blocks(encoder: PreTrainedModel) -> list[Block]:
    """Those of BERT and RoBERTa only, whose layers run with any number of heads."""
    if encoder.config.model_type not in ("bert", "roberta", "xlm-roberta"):
        return []
    head_size = encoder.config.hidden_size // encoder.config.num_attention_heads
    attentions = [layer.get_submodule("attention") for layer in layers_of(encoder)]
    linears = [[m for m in block.modules() if type(m) is nn.Linear] for block in attentions]
    return [Block(tuple(layers[:-1]), layers[-1], head_size) for layers in linears if layers]


def drop_dead_units(encoder: PreTrainedModel) -> list[int]:
    """Shrink every block to the units that pruning left, and return how many each has."""
    counts = []
    for block in _blocks(encoder):
        is_live = block.summed_by_unit(block.output.weight != 0) > 0
        step = _KERNEL_COLUMNS if block.unit_size == 1 else 1
        count = max(1, -(-int(is_live.sum()) // step)) * step
        block.keep(kept := torch.argsort(~is_live, stable=True)[:count])
        counts.append(len(kept))
    return counts


def shrink_to(encoder: PreTrainedModel, counts: Sequence[int]) -> None:
    """Give a blank encoder the shape that `drop_dead_units` returned."""
    for block, count in zip(_blocks(encoder), counts, strict=False):
        block.keep(torch.arange(count))


def _blocks(encoder: PreTrainedModel) -> list[Block]:
    return [*feed_forward_blocks(encoder), *attention_blocks(encoder)]
