"""What the role stage is to learn for each query of a batch."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import Frame, GoldSentence
from raysrl.models.batching.partial_tags import loosen
from raysrl.models.contract import UNKNOWN, Arrays
from raysrl.models.decoding.spans import PARTICLE, closed_words
from raysrl.models.decoding.viterbi import OUTSIDE, begin_tag, inside_tag
from raysrl.models.joint.inputs import Query


class Labelled(NamedTuple):
    """A frame, and what to add to its words' indices to count from the start of its query."""

    gold: GoldSentence
    frame: Frame
    shift: int


def role_targets(
    queries: Sequence[Query],
    frames: Sequence[Labelled | None],
    roles: Mapping[str, int],
    heads_only: bool,
) -> Arrays:
    """The CRF's targets. In an `exact` row, the chances of O and of the `cells` are known.

    A row in `partial` only has tags that each word is `allowed`. Any other teaches nothing.
    """
    lengths = np.array([query.end - query.start for query in queries])
    shape, tag_count = (len(queries), lengths.max()), 1 + 2 * len(roles)
    closed = closed_words(shape[1], lengths, np.array([q.predicate - q.start for q in queries]))
    tags, chances = np.full(shape, UNKNOWN), np.zeros((*shape, tag_count), np.float32)
    exact, partial, spanless, headed = np.zeros(len(queries), np.float32), [], [], []
    for row, labelled in enumerate(frames):
        if labelled is None:
            continue
        (gold, frame, shift), known = labelled, tags[row, : lengths[row]]
        known[:] = OUTSIDE if gold.marks_every_argument else UNKNOWN
        is_known = gold.marks_every_argument
        for role, start, end, head, chance in _spans(gold, frame):
            start, end, number = start + shift, end + shift, roles.get(role)
            fits = start >= 0 and end <= len(known) and not closed[row, start:end].any()
            if number is None or not chance or not fits or (known[start:end] > OUTSIDE).any():
                known[max(start, 0) : max(end, 0)], is_known = UNKNOWN, False
                continue
            known[start], known[start + 1 : end] = begin_tag(number), inside_tag(number)
            if head is not None and end - start > 1:
                headed.append((row, start, end, head + shift))
            if not gold.distributions:
                _add(chances[row], number, start, end, chance)
        if not gold.marks_spans and not heads_only:
            spanless.append(row)
        elif gold.distributions:
            exact[row] = 1
            for predicate, role, start, end, chance in gold.distributions.spans:
                start, end = start + shift, end + shift
                if (
                    predicate == frame.predicate
                    and role in roles
                    and 0 <= start < end <= len(known)
                ):
                    _add(chances[row], roles[role], start, end, chance)
        elif is_known:
            exact[row] = 1
        else:
            partial.append(row)

    chances[closed | (exact == 0)[:, None]] = 0
    cells = np.flatnonzero(chances)
    allowed = _allowed(tags[partial], tag_count)
    if spanless:
        loose = loosen(tags, spanless, tag_count, [begin_tag(roles[PARTICLE])])["allowed"]
        allowed = np.concatenate([allowed, loose])
    return {
        "closed": closed,
        "exact": exact,
        "outside": ((1 - chances.sum(2)) * exact[:, None] * ~closed).astype(np.float32),
        "cells": cells,
        "chances": chances.ravel()[cells],
        "partial": np.array(partial + spanless, np.int64),
        "allowed": allowed,
        "headed": np.array(headed, np.int64).reshape(-1, 4),
    }


def _spans(gold: GoldSentence, frame: Frame) -> list[tuple[str, int, int, int | None, float]]:
    """A frame's spans, each with its head and its probability, which is 0 if it is masked."""
    arguments = [
        (a.role, a.start, a.end, a.head, a.score if gold.is_silver else 1.0)
        for a in frame.arguments
    ]
    return [*arguments, *((PARTICLE, word, word + 1, None, 1.0) for word in frame.particles)]


def _add(chances: np.ndarray, role: int, start: int, end: int, chance: float) -> None:
    chances[start, begin_tag(role)] += chance
    chances[start + 1 : end, inside_tag(role)] += chance


def _allowed(tags: np.ndarray, tag_count: int) -> np.ndarray:
    """The tags that each word may have. An unknown word may not continue a known span."""
    allowed: np.ndarray = (tags[..., None] == np.arange(tag_count)) | (tags == UNKNOWN)[..., None]
    rows, words = np.nonzero((tags[:, :-1] > OUTSIDE) & (tags[:, 1:] == UNKNOWN))
    allowed[rows, words + 1, (tags[rows, words] + 1) // 2 * 2] = False
    return allowed
