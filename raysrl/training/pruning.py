"""Removes the encoder's least useful feed-forward units and heads, a few at a time, in training."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from transformers import PreTrainedModel

from raysrl.core.errors import RaysrlError
from raysrl.models.layers.prunable import Block, attention_blocks, feed_forward_blocks
from raysrl.training.recipe import Recipe

# Shares of the run. The model first learns what it needs, and afterwards has time to recover.
_START, _END = 0.25, 0.6


class Pruning(NamedTuple):
    """Blocks whose units compete with each other, and the share of those to remove in the end."""

    blocks: Sequence[Block]
    share: float

    @torch.no_grad()
    def apply(self, optimiser: torch.optim.Optimizer, progress: float) -> None:
        """Zero the least useful units, until as many are dead as that much of the run calls for.

        A unit with no weights in or out gets no gradient, so it stays dead without a mask.
        """
        # Adam's second moment estimates the Fisher information, and is the same on every rank.
        outputs = [block.output.weight for block in self.blocks]
        saliencies = [
            block.summed_by_unit(weight**2 * optimiser.state[weight]["exp_avg_sq"])
            for block, weight in zip(self.blocks, outputs, strict=True)
        ]
        # A block with no unit at all could not be quantised, so each keeps its best.
        for saliency in saliencies:
            saliency[saliency.argmax()] = torch.inf
        count = round(share_pruned(self.share, progress) * sum(map(len, saliencies)))
        if not count:
            return
        threshold = torch.cat(saliencies).sort().values[count - 1]
        for block, saliency in zip(self.blocks, saliencies, strict=True):
            is_dead = ((saliency <= threshold) & saliency.isfinite()).repeat_interleave(
                block.unit_size
            )
            inputs = [(tensor, 0) for layer in block.inputs for tensor in layer.parameters()]
            for parameter, axis in [*inputs, (block.output.weight, 1)]:
                for tensor in (parameter, optimiser.state[parameter]["exp_avg"]):
                    tensor.transpose(-1, axis).masked_fill_(is_dead, 0)


def share_pruned(final_share: float, progress: float) -> float:
    """The share that is gone by then. It rises quickly while idle units are plentiful."""
    done = min(1.0, max(0.0, (progress - _START) / (_END - _START)))
    return final_share * (1 - (1 - done) ** 3)


def plan_pruning(recipe: Recipe, encoder: PreTrainedModel | None) -> list[Pruning]:
    """What the recipe prunes. A frozen layer stays whole, since it could not recover."""
    plans = []
    for key, find, what in (
        ("prune", feed_forward_blocks, "plain feed-forward blocks"),
        ("prune_heads", attention_blocks, "attention like BERT's"),
    ):
        if not (share := getattr(recipe, key)):
            continue
        if getattr(recipe.model, "train_in_int8", False):
            raise RaysrlError(f"{key}: cannot go with model.train_in_int8; prune in an earlier run")
        if not (blocks := find(encoder) if encoder else []):
            raise RaysrlError(f"{key}: {recipe.model.encoder} has no {what}; use 0")
        if not (unfrozen := blocks[recipe.freeze_layers :]):
            raise RaysrlError(f"{key}: freeze_layers leaves no layer to prune; lower it, or use 0")
        plans.append(Pruning(unfrozen, share))
    return plans
