"""A conditional random field over BIO tags, whose only transition rule is that I follows its B."""

import torch
from torch import Tensor

from raysrl.models.decoding.viterbi import LOWEST_SCORE


def floored(log_probabilities: Tensor) -> Tensor:
    """As decoding floors them, but with the gradient let through."""
    return log_probabilities + (LOWEST_SCORE - log_probabilities.detach()).clamp(min=0)


def log_partition(weights: Tensor, closed: Tensor) -> Tensor:
    """The log of the summed weight of each row's legal paths, from [rows, words, tags] weights.

    A word that is `closed` is O, with a weight of 1.
    """
    weights = weights.masked_fill(closed[..., None], 0).transpose(0, 1)
    outside = weights[..., 0] + closed.t()
    begins, insides = weights[..., 1::2].contiguous(), weights[..., 2::2].contiguous()
    within, totals = torch.zeros_like(begins[0]), []
    for out, begin, inside in zip(outside, begins, insides, strict=True):
        within = torch.addcmul(begin, within, inside)
        totals.append(within.sum(1) + out)
        within = within / totals[-1][:, None]
    return torch.stack(totals).log().sum(0)
