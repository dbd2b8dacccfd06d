"""Counts spans that differ only in the punctuation at their edges as one.

Gold data is inconsistent about whether a quotation includes its marks and full stop. So a model
shares its probability among half a dozen spans, of which none may be likely enough to keep.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from raysrl.models.decoding.marginals import span_marginals
from raysrl.models.decoding.spans import Spans

_LEAST_SHARE = 0.02
WORD, STOP, QUOTE = range(3)
_MARKS = {
    **dict.fromkeys(['"', "“", "”", "``", "''", "'", "‘", "’", "«", "»"], QUOTE),
    **dict.fromkeys([",", ".", "?", "!", "...", "…"], STOP),
}


def punctuation_of(forms: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(_MARKS.get, forms, repeat(WORD)), np.int8, len(forms))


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
    words_before = np.zeros((len(punctuation), punctuation.shape[1] + 1), int)
    np.cumsum(punctuation == WORD, 1, out=words_before[:, 1:])
    edges = words_before[spans.rows, spans.starts], words_before[spans.rows, spans.ends]
    keys = np.ravel_multi_index(
        (spans.rows, spans.roles, *edges),
        (len(punctuation), spans.roles.max(initial=0) + 1, *[words_before.shape[1]] * 2),
    )
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(groups, spans.scores, len(firsts))
    return spans.take(firsts)._replace(scores=np.minimum(totals, 1))
