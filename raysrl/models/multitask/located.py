"""From the locator's scores to spans and heads, and to the argument that a pair means."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysrl.models.contract import Arrays
from raysrl.models.multitask.inputs import BEGINS, CONTINUES, OUTSIDE, Place, Query


class Located(NamedTuple):
    """Each word's span tag, head flag and log-odds of being a head, all [queries, words]."""

    spans: np.ndarray
    heads: np.ndarray
    odds: np.ndarray

    def marks(self) -> Arrays:
        return {"spans": self.spans, "heads": self.heads}

    def argument_for(self, row: int, word: int) -> Place | None:
        """The predicted head in the same span as `word`, or else the nearest, with its span."""
        if not len(heads := np.flatnonzero(self.heads[row])):
            return None
        spans = spans_in(self.spans[row])
        around = next((span for span in spans if word in span), range(0))
        head = int(min(heads, key=lambda other: (other not in around, abs(other - word))))
        span = next((span for span in spans if head in span), range(head, head + 1))
        return Place(span.start, span.stop, head)


def decode_located(
    queries: Sequence[Query], scores: Sequence[np.ndarray], one_head_per_span: bool
) -> Located:
    """Gives each word its likeliest tags, as in the paper. A span may get no head, or several."""
    tags, head_scores = scores
    is_word = np.arange(tags.shape[1]) < np.array([len(query.words) for query in queries])[:, None]
    spans = np.where(is_word, tags.argmax(2), OUTSIDE)
    odds = head_scores[..., 1] - head_scores[..., 0]
    heads = ((odds > 0) & is_word).astype(np.int64)
    if one_head_per_span:
        heads[:] = 0
        for row, row_tags in enumerate(spans):
            for span in spans_in(row_tags):
                heads[row, span.start + odds[row, span].argmax()] = 1
    return Located(spans, heads, odds)


def spans_in(tags: np.ndarray) -> list[range]:
    """The spans that tags mark. A continuation with nothing to continue begins a span."""
    spans: list[range] = []
    for word, tag in enumerate(tags.tolist()):
        if tag == CONTINUES and spans and spans[-1].stop == word:
            spans[-1] = range(spans[-1].start, word + 1)
        elif tag in (BEGINS, CONTINUES):
            spans.append(range(word, word + 1))
    return spans
