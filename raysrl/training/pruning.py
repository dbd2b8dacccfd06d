"""Takes out the encoder's least useful feed-forward units a few at a time, while it trains."""

from collections.abc import Sequence

import torch

from raysrl.models.layers.feed_forward import FeedForward, feed_forward_blocks

# Shares of the run. The model first learns what it needs, and afterwards has time to recover.
_START, _END = 0.25, 0.6


def share_pruned(final_share: float, progress: float) -> float:
    """Quick at first, while idle units are plentiful, then ever slower."""
    done = min(1.0, max(0.0, (progress - _START) / (_END - _START)))
    return final_share * (1 - (1 - done) ** 3)


def prunable_blocks(encoder: torch.nn.Module | None) -> list[FeedForward]:
    """A frozen layer is left whole: it has no gradients to judge its units by, nor to recover."""
    return [block for block in feed_forward_blocks(encoder) if block.narrow.weight.requires_grad]


@torch.no_grad()
def prune(blocks: Sequence[FeedForward], optimiser: torch.optim.Optimizer, share: float) -> None:
    """Zero units, across all blocks, until that share is dead.

    A unit with no weights in or out gets no gradient, so it stays dead without a mask.
    """
    # Adam's second moment estimates the Fisher information, and is the same on every rank.
    saliency = [
        (block.narrow.weight**2 * optimiser.state[block.narrow.weight]["exp_avg_sq"]).sum(0)
        for block in blocks
    ]
    count = round(share * sum(map(len, saliency)))
    if not count:
        return
    threshold = torch.cat(saliency).sort().values[count - 1]
    for block, its_saliency in zip(blocks, saliency, strict=True):
        dead = its_saliency <= threshold
        for parameter, axis in (
            (block.widen.weight, 0),
            (block.widen.bias, 0),
            (block.narrow.weight, 1),
        ):
            if parameter is not None:
                for tensor in (parameter, optimiser.state[parameter]["exp_avg"]):
                    tensor.transpose(-1, axis).masked_fill_(dead, 0)
