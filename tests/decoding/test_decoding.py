from itertools import pairwise, product

import numpy as np
import pytest

from raysrl.decoding.spans import decode_spans
from raysrl.decoding.viterbi import best_paths


def is_legal(path):
    return all(
        tag == 0 or tag % 2 or before in (tag, tag - 1) for before, tag in pairwise([0, *path])
    )


@pytest.mark.parametrize("words", [1, 2, 3, 5])
def test_viterbi_agrees_with_exhaustive_search(words):
    scores = np.random.default_rng(words).normal(size=(40, words, 5)).astype(np.float32)
    legal = np.array(list(filter(is_legal, product(range(5), repeat=words))))
    for row, path in zip(scores, best_paths(scores.copy()), strict=True):
        assert path.tolist() == legal[row[np.arange(words), legal].sum(1).argmax()].tolist()


def test_random_scores_decode_to_well_formed_frames():
    generator = np.random.default_rng(0)
    roles = ["ARG0", "ARG1", "ARGM-TMP", "C-ARG1", "C-ARGM-TMP", "R-ARG0"]
    rows, words = 400, 14
    tags = np.log(generator.dirichlet([0.3] * (1 + 2 * len(roles)), (rows, words)) + 1e-9)
    heads = generator.normal(size=(rows, words))
    lengths = generator.integers(1, words + 1, rows)
    predicates = generator.integers(0, lengths)
    decoded = decode_spans(tags.astype(np.float32), heads, lengths, predicates, roles)

    assert {span.role for spans in decoded for span in spans} == set(roles)
    for row, spans in enumerate(decoded):
        reached, seen = 0, []
        for role, start, end, head, score in spans:
            assert reached <= start < end <= lengths[row]
            assert not start <= predicates[row] < end
            assert head == start + heads[row, start:end].argmax()
            assert 0 < score <= 1
            assert role not in ("ARG0", "ARG1") or role not in seen
            assert not role.startswith("C-") or role[2:] in seen
            reached = end
            seen.append(role)
