from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import torch

from raysrl.engines.kernels.builds import INSTRUCTION_SETS
from raysrl.engines.kernels.library import load_library
from raysrl.models.decoding.best_path import decode_best_path
from raysrl.models.decoding.marginals import (
    span_marginals,
    spans_by_arrays,
    spans_by_kernel,
    well_formed_spans,
)
from raysrl.models.decoding.spans import RoleRules, closed_words
from raysrl.models.decoding.viterbi import best_paths
from raysrl.models.layers.crf import log_partition

ROLES = ["ARG0", "ARG1", "ARGM-TMP", "C-ARG1", "C-ARGM-TMP", "R-ARG0"]


def is_legal(path):
    return all(
        tag == 0 or tag % 2 or before in (tag, tag - 1) for before, tag in pairwise([0, *path])
    )


def random_rows(words):
    generator = np.random.default_rng(words)
    scores = generator.normal(size=(12, words, 5), scale=2).astype(np.float32)
    return scores, generator.random((12, words)) < 0.2


def weighted_paths(scores, closed):
    for path in filter(is_legal, product(range(5), repeat=len(scores))):
        if not any(tag and shut for tag, shut in zip(path, closed, strict=True)):
            yield path, np.exp(scores[np.arange(len(path)), path][~closed].sum())


def spans_in(path):
    for start, tag in enumerate(path):
        if tag % 2:
            later = [each == tag + 1 for each in path[start + 1 :]]
            yield tag // 2, start, start + 1 + [*later, False].index(False)


@pytest.mark.parametrize("words", [1, 2, 3, 5])
def test_viterbi_agrees_with_exhaustive_search(words):
    scores, closed = random_rows(words)
    for *row, path in zip(scores, closed, best_paths(scores.copy(), closed), strict=True):
        assert tuple(path) == max(weighted_paths(*row), key=lambda each: each[1])[0]


@pytest.mark.parametrize("words", [1, 2, 3, 5])
def test_marginals_and_the_partition_agree_with_exhaustive_sums(words):
    scores, closed = random_rows(words)
    found = span_marginals(scores, np.zeros(closed.shape), closed, 0.01).listed(12, [0, 1])
    totals = log_partition(torch.tensor(scores).exp(), torch.tensor(closed))
    for *row, spans, total in zip(scores, closed, found, totals, strict=True):
        paths, expected = dict(weighted_paths(*row)), Counter()
        for path, weight in paths.items():
            expected.update(dict.fromkeys(spans_in(path), weight / sum(paths.values())))
        likely = {span: chance for span, chance in expected.items() if chance >= 0.01}
        assert {span[:3]: span.score for span in spans} == pytest.approx(likely, rel=1e-4)
        assert float(total) == pytest.approx(np.log(sum(paths.values())), abs=1e-4)


@pytest.mark.parametrize("way", [*INSTRUCTION_SETS, "torch"])
@pytest.mark.parametrize("roles", [1, 3, 4, 7, 8, 15, 16, 43])
def test_the_kernels_and_torch_find_the_spans_that_numpy_does(way, roles):
    generator = np.random.default_rng(roles)
    rows, words = 30, 90
    scores = np.log(generator.dirichlet([0.03] * (1 + 2 * roles), (rows, words)) + 1e-20)
    scores[:10, :, 2] = 0  # Long spans.
    scores[10, :, 2::2] = -np.inf
    lengths = np.append(generator.integers(1, words + 1, rows - 2), [1, words])
    closed = closed_words(words, lengths, generator.integers(0, lengths))
    inputs = scores.astype(np.float32), closed, generator.choice([0.002, 0.02, 0.4], rows)
    if way == "torch":
        places, chances = spans_by_arrays(torch, *map(torch.from_numpy, inputs))
    else:
        places, chances = spans_by_kernel(
            load_library(way) or pytest.skip("no such build"), *inputs
        )
    expected = spans_by_arrays(np, *inputs)
    assert len(places) > 100
    assert places.tolist() == expected[0].tolist()
    assert chances.tolist() == pytest.approx(expected[1].tolist(), rel=1e-4)


def by_marginals(tags, heads, closed, rules):
    return well_formed_spans(span_marginals(tags, heads, closed, 0.1), rules)


@pytest.mark.parametrize("decode", [decode_best_path, by_marginals])
def test_random_scores_decode_to_well_formed_frames(decode):
    generator = np.random.default_rng(0)
    rows, words = 400, 14
    tags = np.log(generator.dirichlet([0.3] * (1 + 2 * len(ROLES)), (rows, words)) + 1e-9)
    heads = generator.normal(size=(rows, words))
    lengths = generator.integers(1, words + 1, rows)
    predicates = generator.integers(0, lengths)
    closed = closed_words(words, lengths, predicates)
    decoded = decode(tags.astype(np.float32), heads, closed, RoleRules(ROLES)).listed(rows, ROLES)

    assert {span.role for spans in decoded for span in spans} == set(ROLES)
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
