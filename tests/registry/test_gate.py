from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.metrics.bootstrap import resampled_gains
from raysrl.evaluation.paired import PairedScores
from raysrl.registry import gate
from raysrl.registry.rules import Comparison, Rules, Verdict

SCORES = {"predicate_f1": 95, "sense_accuracy": 90, "span_f1": 80, "proto_role_f1": 80}
SCORES |= {"factuality_pearson": 0.8, "a_later_output_f1": 70}


def objections(changes, spread, speed=1, data="ewt:gate"):
    noise = np.linspace(-spread, spread, 101)
    gains = {name: changes.get(name, 0) + noise for name in SCORES}
    candidate = {name: score + changes.get(name, 0) for name, score in SCORES.items()}
    comparison = Comparison(Rules(), data, PairedScores(SCORES, candidate, gains), 100, 0)
    return Verdict(Rules(), [comparison], speed).objections()


def test_general_text_need_only_be_no_worse():
    assert objections({"span_f1": -0.2}, 0.1, data="other") == []
    (objection,) = objections({"span_f1": -2}, 0.1, data="other")
    assert "span_f1 falls by 2 on general text, other" in objection


def test_a_measure_that_the_candidate_lacks_is_an_objection_and_stays_in_the_table():
    scores = PairedScores({"span_f1": 80, "a_f1": 70}, {"span_f1": 81}, {"span_f1": np.ones(9)})
    verdict = Verdict(Rules(), [Comparison(Rules(), "ewt:gate", scores, 100, 0)])
    assert verdict.objections() == ["the candidate has no a_f1 on ewt:gate, which the champion has"]
    assert ["a_f1", "70.0", "none"] in map(str.split, verdict.report().splitlines())


@pytest.mark.parametrize(
    ("changes", "spread", "speed", "objection"),
    [
        ({"span_f1": 1, "sense_accuracy": -0.4}, 0, 0.8, None),
        ({}, 0, 1, "no better"),
        ({"span_f1": 0.1}, 0.3, 1, "may be chance"),
        ({"span_f1": 1, "sense_accuracy": -1}, 0.3, 1, "sense_accuracy falls by 1"),
        ({"span_f1": 1, "sense_accuracy": -1}, 0.8, 1, None),
        ({"span_f1": 1, "predicate_f1": -1}, 0, 1, "predicate_f1 falls by 1"),
        ({"span_f1": 1, "proto_role_f1": -2}, 0, 1, "proto_role_f1 falls by 2"),
        ({"span_f1": 1, "factuality_pearson": -0.1}, 0.01, 1, "factuality_pearson falls by 0.1"),
        ({"span_f1": 1, "a_later_output_f1": -1}, 0, 1, "a_later_output_f1 falls by 1"),
        ({"span_f1": 1}, 0, 0.5, "speed is 0.50"),
    ],
)
def test_each_rule_of_the_gate_can_refuse(changes, spread, speed, objection):
    found = objections(changes, spread, speed)
    assert [objection in each for each in found] == [True] * bool(objection)


@pytest.mark.parametrize("cost", [1, 2])
@pytest.mark.parametrize("quiet_from", np.arange(0, 2, 0.25))
def test_a_quiet_moment_on_a_busy_machine_does_not_move_the_speed(monkeypatch, cost, quiet_from):
    clock = SimpleNamespace(now=0, thread_time=lambda: clock.now)

    def predictor_costing(cost, **_):
        def predict(sentences):
            is_quiet = quiet_from <= clock.now < quiet_from + 0.3
            clock.now += 0.001 * len(sentences) * cost * (1 if is_quiet else 1.5)

        return SimpleNamespace(predict=predict)

    monkeypatch.setattr(gate, "time", clock)
    monkeypatch.setattr(gate, "make_predictor", predictor_costing)
    assert gate._speed_ratio(cost, 1, load_split("toy:gate")) == pytest.approx(1 / cost)


def accuracy(counts):
    return 100 * counts["right"] / counts["all"]


@pytest.mark.parametrize(("lost", "won", "is_refused"), [(42, 30, False), (60, 10, True)])
def test_a_guard_does_not_turn_on_a_dozen_of_2000_predicates(lost, won, is_refused):
    def documents(right):
        return [Counter(right=right + change, all=10) for change in changes]

    changes = [0] * 200
    champion = documents(9)
    changes = [-1] * lost + [1] * won + [0] * (200 - lost - won)
    candidate = documents(9)
    gains = resampled_gains(candidate, champion, lambda c: {"sense_accuracy": accuracy(c)})
    ours = {"span_f1": 81, "sense_accuracy": accuracy(sum(candidate, Counter()))}
    theirs = {"span_f1": 80, "sense_accuracy": 90}
    assert theirs["sense_accuracy"] - ours["sense_accuracy"] > Rules().tolerance("sense_accuracy")
    scores = PairedScores(theirs, ours, gains | {"span_f1": np.ones(9)})
    assert any(Comparison(Rules(), "ewt:gate", scores, 200, 0).objections()) == is_refused
    assert np.mean(gains["sense_accuracy"] <= 0) > 0.85


def test_each_general_set_keeps_its_own_scores():
    def comparison(data, score):
        scores = PairedScores({"span_f1": 80}, {"span_f1": score}, {"span_f1": np.ones(9)})
        return Comparison(Rules(), data, scores, 100, 0)

    sets = [comparison("ewt:gate", 81), comparison("news", 82), comparison("law", 83)]
    metrics = Verdict(Rules(), sets).metrics()
    prefixes = "", "general/", "general-2/"
    assert [metrics[f"{prefix}candidate/span_f1"] for prefix in prefixes] == [81, 82, 83]
