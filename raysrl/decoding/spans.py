"""Tag scores to the spans of well-formed frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysrl.annotation import NUMBERED_ROLES
from raysrl.decoding.viterbi import OUTSIDE, begin_tag, best_paths

# The role of a word that belongs to the predicate, as "off" does in "call off".
PARTICLE = "V"


class Span(NamedTuple):
    """`score` is the geometric mean of its tags' probabilities."""

    role: str
    start: int
    end: int
    head: int
    score: float


def decode_spans(
    tag_scores: np.ndarray,
    head_scores: np.ndarray,
    lengths: np.ndarray,
    predicates: np.ndarray,
    roles: Sequence[str],
) -> list[list[Span]]:
    """Each row's spans, in order, from [rows, words, tags] log-probabilities, which it overwrites.

    Spans avoid each other and the predicate, a numbered role occurs once at most, a `C-` span
    follows its base, and each span has one head.
    """
    rows, words, _ = tag_scores.shape
    closed = np.arange(words) >= lengths[:, None]
    closed[np.arange(rows), predicates] = True
    tag_scores[closed] = -np.inf
    tag_scores[closed, OUTSIDE] = 0

    decoded = best_spans(tag_scores, head_scores, roles)
    pending = list(range(rows))
    # Each round rules out tags that the last one used, so this ends.
    while pending := [r for r in pending if _forbid_faults(decoded[r], tag_scores[r], roles)]:
        again = best_spans(tag_scores[pending], head_scores[pending], roles)
        for row, spans in zip(pending, again, strict=True):
            decoded[row] = spans
    return decoded


def best_spans(
    tag_scores: np.ndarray, head_scores: np.ndarray, roles: Sequence[str]
) -> list[list[Span]]:
    """The spans of each row's best legal path, whatever their roles."""
    decoded: list[list[Span]] = [[] for _ in tag_scores]
    paths = best_paths(tag_scores)
    row, word = np.nonzero(paths)
    if not len(row):
        return decoded
    tags = paths[row, word]
    begins = tags % 2 == 1
    first = np.flatnonzero(begins)
    sizes = np.diff(first, append=len(tags))
    scores = np.exp(np.add.reduceat(tag_scores[row, word, tags], first) / sizes)
    # Sorted by span and then by falling score, each span's head comes first in it.
    heads = word[np.lexsort((-head_scores[row, word], np.cumsum(begins)))[first]]
    columns = (row[first], tags[first] // 2, word[first], sizes, heads, scores)
    for index, role, start, size, head, score in zip(*(c.tolist() for c in columns), strict=True):
        decoded[index].append(Span(roles[role], start, start + size, head, score))
    return decoded


def _forbid_faults(spans: list[Span], tag_scores: np.ndarray, roles: Sequence[str]) -> bool:
    """Rule out whatever makes this frame ill-formed. Returns whether anything did."""

    def forbid_beginning(role: str, words: slice) -> None:
        tag_scores[words, begin_tag(roles.index(role))] = -np.inf

    seen: set[str] = set()
    faulty = False
    for span in spans:
        if span.role in seen and span.role in NUMBERED_ROLES:
            rivals = [rival for rival in spans if rival.role == span.role]
            best = max(rivals, key=lambda rival: rival.score)
            # The role may begin only where its best span does, and may run on from there.
            forbid_beginning(span.role, slice(best.start))
            forbid_beginning(span.role, slice(best.start + 1, None))
            faulty = True
        elif span.role.startswith("C-") and span.role[2:] not in seen:
            base_ends = [base.end for base in spans if base.role == span.role[2:]]
            forbid_beginning(span.role, slice(base_ends[0] if base_ends else None))
            faulty = True
        seen.add(span.role)
    return faulty
