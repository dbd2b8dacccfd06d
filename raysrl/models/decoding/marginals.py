"""Spans by their marginal probability over all legal paths of tags, from forward-backward."""

import numpy as np

from raysrl.models.decoding.spans import RoleRules, Spans, heads_of
from raysrl.models.decoding.viterbi import LOWEST_SCORE


def span_marginals(
    tag_scores: np.ndarray, head_scores: np.ndarray, closed: np.ndarray, least: float | np.ndarray
) -> Spans:
    """Every span of at least that probability, from [rows, words, tags] log-probabilities.

    `least` is one number, or one for each row.
    """
    floors = np.broadcast_to(least, len(tag_scores))[:, None]
    chances = np.exp(np.maximum(tag_scores, LOWEST_SCORE).transpose(1, 0, 2), order="C")
    chances[closed.T] = 0
    outside = np.where(closed.T, np.float32(1), chances[..., 0])
    begins, insides = chances[..., 1::2].copy(), chances[..., 2::2].copy()
    _normalise_forward(outside, begins, insides)
    after_ending, begin_marginals = _backward(outside, begins, insides)

    starts, rows, roles = np.nonzero(begin_marginals >= floors)
    # For each likely beginning, the chance of running on to each later word and ending there.
    is_later = np.arange(len(outside)) > starts[:, None]
    running = np.where(is_later, insides[:, rows, roles].T, 1).cumprod(1, np.float64)
    marginals = begins[starts, rows, roles][:, None] * running * after_ending[:, rows].T
    is_later[np.arange(len(starts)), starts] = True
    which, lasts = np.nonzero((marginals >= floors[rows]) & is_later)
    rows, starts, ends = rows[which], starts[which], lasts + 1
    heads = heads_of(head_scores, rows, starts, ends)
    return Spans(rows, roles[which], starts, ends, heads, np.minimum(marginals[which, lasts], 1))


def well_formed_spans(spans: Spans, roles: RoleRules) -> Spans:
    """Drops spans that clash with a likelier one, and `C-` spans with no base. Sorts the rest."""
    spans = spans.take(np.lexsort((-spans.scores, spans.rows)))
    is_beaten = np.zeros(len(spans.rows), bool)
    for distance in range(1, int(np.bincount(spans.rows, minlength=1).max())):
        better, worse = (Spans(*(c[part] for c in spans)) for part in _pairs(distance))
        overlap = (better.starts < worse.ends) & (worse.starts < better.ends)
        repeat = (better.roles == worse.roles) & roles.is_unique[worse.roles]
        is_beaten[distance:] |= (better.rows == worse.rows) & (overlap | repeat)
    spans = spans.take(~is_beaten)
    spans = spans.take(spans.order())
    return spans.take(~roles.are_orphans(spans))


def _pairs(distance: int) -> tuple[slice, slice]:
    return slice(-distance), slice(distance, None)


def _normalise_forward(outside: np.ndarray, begins: np.ndarray, insides: np.ndarray) -> None:
    """Scale each word's weights, so that the paths that reach it weigh 1 in all."""
    within = np.zeros_like(begins[0])
    totals = np.empty_like(outside)
    for word, total in enumerate(totals):
        within *= insides[word]
        within += begins[word]
        np.add(np.einsum("rt->r", within), outside[word], out=total)
        within /= total[:, None]
    outside /= totals
    begins /= totals[..., None]
    insides /= totals[..., None]


def _backward(
    outside: np.ndarray, begins: np.ndarray, insides: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weight of what may follow a span that ends at each word, and each B tag's marginal."""
    after_ending, marginals = np.ones_like(outside), np.empty_like(begins)
    after_role = np.ones_like(begins[0])
    for word in range(len(outside) - 1, -1, -1):
        np.multiply(begins[word], after_role, out=marginals[word])
        if word:
            free = outside[word] * after_ending[word] + np.einsum("rt->r", marginals[word])
            after_ending[word - 1] = free
            after_role *= insides[word]
            after_role += free[:, None]
    return after_ending, marginals
