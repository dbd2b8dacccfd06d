"""The best well-formed BIO paths, for many sequences at once.

Tag 0 is O. Role `r` begins with tag `2r + 1` and goes on with `2r + 2`.
"""

import numpy as np

OUTSIDE = 0


def begin_tag(role: int) -> int:
    return 2 * role + 1


def inside_tag(role: int) -> int:
    return 2 * role + 2


def forbid_long_spans(scores: np.ndarray) -> None:
    scores[..., inside_tag(0) :: 2] = -np.inf


def best_paths(scores: np.ndarray) -> np.ndarray:
    """[rows, words, tags] log-probabilities to [rows, words] tags, no I without its B."""
    paths: np.ndarray = scores.argmax(2)
    previous = np.zeros_like(paths)
    previous[:, 1:] = paths[:, :-1]
    stray = (paths > 0) & (paths % 2 == 0) & (previous != paths) & (previous != paths - 1)
    # Where each word's best tag already forms a legal path, no search can beat it.
    broken = stray.any(1)
    if broken.any():
        paths[broken] = _viterbi(scores[broken])
    return paths


def _viterbi(scores: np.ndarray) -> np.ndarray:
    rows, words, _ = scores.shape
    totals = scores.transpose(1, 0, 2).copy()
    totals[0, :, 2::2] = -np.inf
    for word in range(1, words):
        before, now = totals[word - 1], totals[word]
        best = before.max(1, keepdims=True)
        now[:, :1] += best
        now[:, 1::2] += best
        now[:, 2::2] += np.maximum(before[:, 1::2], before[:, 2::2])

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
