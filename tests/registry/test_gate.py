from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.metrics.bootstrap import resampled_gains
from raysrl.registry import gate
from raysrl.registry.gate import Comparison, Rules

SCORES = {"predicate_f1": 95, "sense_accuracy": 90, "span_f1": 80, "proto_role_f1": 80}
SCORES |= {"factuality_pearson": 0.8}


def objections(changes, spread, speed=1):
    noise = np.linspace(-spread, spread, 101)
    gains = {name: changes.get(name, 0) + noise for name in SCORES}
    candidate = {name: score + changes.get(name, 0) for name, score in SCORES.items()}
    return Comparison(Rules(), candidate, SCORES, gains, speed, 100, 0).objections()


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
    comparison = Comparison(Rules(), ours, theirs, gains | {"span_f1": np.ones(9)}, 1, 200, 0)
    assert bool(comparison.objections()) == is_refused
    assert np.mean(gains["sense_accuracy"] <= 0) > 0.85
