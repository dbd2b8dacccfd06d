import numpy as np
import pytest

from raysrl.models.decoding.marginals import span_marginals
from raysrl.models.decoding.quotations import QUOTE, WORD, likely_spans, punctuation_of


def listed(spans):
    return sorted(zip(*(column.tolist() for column in spans), strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_spans_that_differ_in_edge_punctuation_share_one_score(seed):
    generator = np.random.default_rng(seed)
    tags = np.log(generator.dirichlet([0.4] * 5, (4, 7))).astype(np.float32)
    heads, closed = generator.normal(size=(4, 7)), generator.random((4, 7)) < 0.1
    marks = punctuation_of(generator.choice(["a", "b", "c", "?", "”"], 28)).reshape(4, 7)
    groups = {}
    for span in listed(span_marginals(tags, heads, closed, 0.02)):
        row, role, start, end, *_ = span
        is_quoted = QUOTE in marks[row][~closed[row]]
        edges = [sum(marks[row, :edge] == WORD) if is_quoted else edge for edge in (start, end)]
        groups.setdefault((row, role, *edges), []).append(span)
    expected = sorted(
        (*max(group, key=lambda span: span[-1])[:-1], min(total, 1))
        for group in groups.values()
        if (total := sum(span[-1] for span in group)) >= 0.4
    )
    found = listed(likely_spans(tags, heads, closed, marks, 0.4))
    assert found
    assert np.array(found) == pytest.approx(np.array(expected), abs=1e-5)
