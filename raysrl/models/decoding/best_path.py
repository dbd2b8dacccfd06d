"""Spans from the likeliest path of tags. A span's score is its tags' geometric mean."""

from collections.abc import Sequence

import numpy as np

from raysrl.core.annotation import NUMBERED_ROLES
from raysrl.models.decoding.spans import RoleRules, Span, Spans, heads_of
from raysrl.models.decoding.viterbi import begin_tag, best_paths


def decode_best_path(
    tag_scores: np.ndarray, head_scores: np.ndarray, closed: np.ndarray, roles: RoleRules
) -> Spans:
    """Well-formed spans, in order, from [rows, words, tags] log-probabilities, which it overwrites.

    Spans avoid each other and the `closed` words, a numbered role occurs once at most, a `C-` span
    follows its base, and each span has one head.
    """
    done, rows = [], np.arange(len(closed))
    # Each round rules out tags that the last one used, so this ends.
    while len(rows):
        spans = best_spans(tag_scores, head_scores, closed)
        is_faulty = np.zeros(len(rows), bool)
        is_faulty[spans.rows[roles.are_orphans(spans) | roles.are_repeated(spans)]] = True
        done.append(spans._replace(rows=rows[spans.rows]).take(~is_faulty[spans.rows]))
        faulty = spans.take(is_faulty[spans.rows])
        listed = faulty._replace(rows=np.cumsum(is_faulty)[faulty.rows] - 1)
        rows, tag_scores = rows[is_faulty], tag_scores[is_faulty]
        head_scores, closed = head_scores[is_faulty], closed[is_faulty]
        for row_spans, scores in zip(
            listed.listed(len(rows), roles.names), tag_scores, strict=True
        ):
            _forbid_faults(row_spans, scores, roles.names)
    spans = Spans.joined(done)
    return spans.take(spans.order())


def best_spans(
    tag_scores: np.ndarray, head_scores: np.ndarray, closed: np.ndarray | None = None
) -> Spans:
    """The spans of each row's best legal path, whatever their roles."""
    paths = best_paths(tag_scores, closed)
    rows, words = np.nonzero(paths)
    if not len(rows):
        return Spans.joined([])
    tags = paths[rows, words]
    first = np.flatnonzero(tags & 1)
    sizes = np.diff(first, append=len(tags))
    scores = np.exp(np.add.reduceat(tag_scores[rows, words, tags], first) / sizes)
    rows, starts = rows[first], words[first]
    heads = heads_of(head_scores, rows, starts, starts + sizes)
    return Spans(rows, tags[first] // 2, starts, starts + sizes, heads, scores)


def _forbid_faults(spans: list[Span], tag_scores: np.ndarray, roles: Sequence[str]) -> None:
    """Rule out whatever makes this frame ill-formed."""

    def forbid_beginning(role: str, words: slice) -> None:
        tag_scores[words, begin_tag(roles.index(role))] = -np.inf

    seen: set[str] = set()
    for span in spans:
        if span.role in seen and span.role in NUMBERED_ROLES:
            rivals = [rival for rival in spans if rival.role == span.role]
            best = max(rivals, key=lambda rival: rival.score)
            # The role may begin only where its best span does, and may run on from there.
            forbid_beginning(span.role, slice(best.start))
            forbid_beginning(span.role, slice(best.start + 1, None))
        elif span.role.startswith("C-") and span.role[2:] not in seen:
            base_ends = [base.end for base in spans if base.role == span.role[2:]]
            forbid_beginning(span.role, slice(base_ends[0] if base_ends else None))
        seen.add(span.role)
