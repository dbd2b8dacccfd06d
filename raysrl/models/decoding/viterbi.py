"""The best well-formed BIO paths, for many sequences at once.

Tag 0 is O. Role `r` begins with tag `2r + 1` and goes on with `2r + 2`.
"""

from itertools import pairwise

import numpy as np

OUTSIDE = 0
# Sums over paths floor log-probabilities here, so that no product of two underflows.
LOWEST_SCORE = -30


def begin_tag(role: int) -> int:
    return 2 * role + 1


def inside_tag(role: int) -> int:
    return 2 * role + 2


def forbid_long_spans(scores: np.ndarray) -> None:
    scores[..., inside_tag(0) :: 2] = -np.inf


def best_paths(scores: np.ndarray, closed: np.ndarray | None = None) -> np.ndarray:
    """[rows, words, tags] log-probabilities to [rows, words] tags, no I without its B.

    The words that are `closed` get O.
    """
    closed = np.zeros(scores.shape[:2], bool) if closed is None else closed
    paths: np.ndarray = np.where(closed, OUTSIDE, scores.argmax(2))
    previous = np.zeros_like(paths)
    previous[:, 1:] = paths[:, :-1]
    is_inside = (paths > 0) & (paths & 1 == 0)
    stray = is_inside & (previous != paths) & (previous != paths - 1)
    # Where each word's best tag already forms a legal path, no search can beat it.
    if len(broken := np.flatnonzero(stray.any(1))):
        used = np.flatnonzero(~closed[broken].all(0))[-1] + 1
        rescored, is_closed = scores[broken, :used], closed[broken, :used]
        rescored[is_closed] = -np.inf
        rescored[is_closed, OUTSIDE] = 0
        paths[broken, :used] = _viterbi(rescored)
    return paths


def _viterbi(scores: np.ndarray) -> np.ndarray:
    rows, words, _ = scores.shape
    totals = scores.transpose(1, 0, 2).copy()
    totals[0, :, 2::2] = -np.inf
    # What each tag may follow: any tag, or for an I, its own B or I.
    reached = np.empty_like(totals[0])
    for before, now in pairwise(totals):
        reached[:] = before.max(1, keepdims=True)
        np.maximum(before[:, 1::2], before[:, 2::2], out=reached[:, 2::2])
        now += reached

    free_choice = totals.argmax(2).tolist()
    paths = []
    for row in range(rows):
        tag = free_choice[-1][row]
        path = [tag]
        for word in range(words - 2, -1, -1):
            if tag == OUTSIDE or tag % 2:
                tag = free_choice[word][row]
            elif totals[word, row, tag - 1] >= totals[word, row, tag]:
                tag -= 1
            path.append(tag)
        paths.append(path[::-1])
    return np.array(paths)
