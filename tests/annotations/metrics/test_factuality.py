from collections import Counter
from statistics import correlation

import pytest

from raysrl.annotations.metrics.counts import summed
from raysrl.annotations.metrics.frames import count_frames
from raysrl.annotations.metrics.summary import headline, scores_of
from raysrl.core.annotation import Frame


def frame(predicate, factuality=None, sense="go.01"):
    return Frame(predicate=predicate, lemma="go", sense=sense, kind="verb", factuality=factuality)


def counted(gold, predicted):
    counts = Counter()
    count_frames(counts, gold, predicted, [])
    return counts


def test_factuality_is_correlated_where_both_sides_have_it():
    wanted, given = [-1.0, -0.5, 0.25, -0.75], [-0.5, -0.75, 0.5, 0.0]
    parts = [counted([frame(0, x)], [frame(0, y)]) for x, y in zip(wanted, given, strict=True)]
    parts.append(counted([frame(0, 1), frame(1), frame(2, 1)], [frame(0), frame(1, -1)]))
    scores = scores_of(summed(parts), 4)
    assert headline(scores)["factuality_pearson"] == pytest.approx(correlation(wanted, given))
    assert (scores["factuality"]["rated"], scores["factuality"]["gold"]) == (4, 6)


def test_a_model_without_factuality_has_no_such_score():
    scores = scores_of(counted([frame(0, 1)], [frame(0)]), 4)
    assert scores["factuality"] is None
    assert "factuality_pearson" not in headline(scores)


def test_phrasal_senses_have_an_accuracy_of_their_own():
    gold = [frame(0, sense="go_on.15"), frame(1, sense="go_off.16"), frame(2)]
    senses = scores_of(counted(gold, [gold[0], frame(1), gold[2]]), 4)["senses"]
    assert (senses["phrasal_accuracy"], senses["phrasal_scored"], senses["correct"]) == (50, 2, 2)
