"""Losses that the models share, each summed over its labels."""

import torch
from torch import Tensor
from torch.nn import functional

from raysrl.models.contract import UNKNOWN


def tag_loss(log_probabilities: Tensor, answers: Tensor) -> Tensor:
    return functional.nll_loss(
        log_probabilities.flatten(0, -2), answers.flatten(), ignore_index=UNKNOWN, reduction="none"
    ).sum()


def head_loss(scores: Tensor, headed: Tensor) -> Tensor:
    """Each head competes with the other words of its span only."""
    queries, starts, ends, heads = headed.unbind(1)
    places = torch.arange(scores.shape[1], device=scores.device)
    outside = (places < starts[:, None]) | (places >= ends[:, None])
    inside_scores = scores[queries].float().masked_fill(outside, -torch.inf)
    return functional.cross_entropy(inside_scores, heads, reduction="sum")


def partial_tag_loss(log_probabilities: Tensor, rows: Tensor, allowed: Tensor) -> Tensor:
    """For the `rows` whose words are known only to have one of their `allowed` tags."""
    return -log_probabilities[rows].masked_fill(~allowed, -torch.inf).logsumexp(-1).sum()
