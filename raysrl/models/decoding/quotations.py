"""Counts spans that differ only in the punctuation at their edges as one.

Gold data is inconsistent about whether a quotation includes its marks and full stop. So a model
shares its probability among half a dozen spans, of which none may be likely enough to keep.
"""

from collections.abc import Sequence

import numpy as np

from raysrl.models.decoding.marginals import span_marginals
from raysrl.models.decoding.spans import Spans

_QUOTES = frozenset(['"', "“", "”", "``", "''", "'", "‘", "’", "«", "»"])
_STOPS = frozenset([",", ".", "?", "!", "...", "…"])
_LEAST_SHARE = 0.02
WORD, STOP, QUOTE = range(3)


def punctuation_of(forms: Sequence[str]) -> np.ndarray:
    return np.array([QUOTE if f in _QUOTES else STOP if f in _STOPS else WORD for f in forms], int)


def likely_spans(
    tag_scores: np.ndarray,
    head_scores: np.ndarray,
    closed: np.ndarray,
    punctuation: np.ndarray,
    least: float,
) -> Spans:
    """As `span_marginals`, but pooled in the rows whose `punctuation` has a quotation mark."""
    has_quote = ((punctuation == QUOTE) & ~closed).any(1)
    floors = np.where(has_quote, _LEAST_SHARE, least)
    spans = span_marginals(tag_scores, head_scores, closed, floors)
    if not has_quote.any():
        return spans
    pooled = _pooled(spans.take(has_quote[spans.rows]), punctuation)
    return Spans.joined([spans.take(~has_quote[spans.rows]), pooled.take(pooled.scores >= least)])


def _pooled(spans: Spans, punctuation: np.ndarray) -> Spans:
    """Merges spans with the same role and words into the likeliest, and sums their scores."""
    spans = spans.take(np.argsort(-spans.scores, kind="stable"))
    words_before = np.pad((punctuation == WORD).cumsum(1), ((0, 0), (1, 0)))
    edges = words_before[spans.rows, spans.starts], words_before[spans.rows, spans.ends]
    keys = np.stack([spans.rows, spans.roles, *edges], 1)
    _, firsts, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    totals = np.bincount(groups.ravel(), spans.scores, len(firsts))
    return spans.take(firsts)._replace(scores=np.minimum(totals, 1))
