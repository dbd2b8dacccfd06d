import json
from dataclasses import asdict

import mlflow.pyfunc
import pandas as pd
import pytest

import raysrl
from raysrl.corpus.splits import load_split
from raysrl.registry import promotion
from raysrl.registry.gate import Comparison, Rules
from tests.support.commands import cli

ON_TOY = ["--data=toy:gate", "--tolerance=speed=1"]
TEXTS = ["The pilot pushed the gate.", "Nothing but fog."]


@pytest.fixture
def champion(registry, weak_model, toy_model):
    """Version 1 is weak and the champion, and version 2 is good. Gives the champion's number."""
    for model in (weak_model, toy_model):
        cli("register", model)
    assert "is now the champion" in cli("promote", "1")
    return lambda: int(registry.get_model_version_by_alias("raysrl", "champion").version)


def last_promotion(registry):
    experiment = registry.get_experiment_by_name("raysrl-promotion")
    return registry.search_runs([experiment.experiment_id])[0]


def test_a_better_model_is_promoted_and_can_be_rolled_back(champion, registry, toy_model):
    report = cli("promote", "latest", *ON_TOY, "--dry-run")
    assert "would become the champion" in report
    assert [line.split()[2] for line in report.splitlines() if line.startswith("span_f1")] == [
        "100.0"
    ]
    assert champion() == 1

    cli("promote", "2", *ON_TOY)
    assert raysrl.load("models:/raysrl@champion").digest == raysrl.load(toy_model).digest
    tracked = last_promotion(registry)
    assert tracked.data.metrics["p_value"] < 0.05
    assert [each.path for each in registry.list_artifacts(tracked.info.run_id)] == ["report.txt"]

    assert "no better than the champion's" in cli("promote", "1", *ON_TOY, code=3)
    assert last_promotion(registry).data.tags["raysrl.decision"] == "refused"
    cli("promote", "1", *ON_TOY, "--force", "the old one suits a demo")
    tags = registry.get_model_version("raysrl", "1").tags
    assert (champion(), tags["raysrl.forced_because"]) == (1, "the old one suits a demo")

    for expected in (2, 1):
        cli("rollback")
        assert champion() == expected
    assert "no earlier champion" in cli("rollback", code=1)


def test_rollback_undoes_an_alias_moved_by_hand(champion, registry):
    registry.set_registered_model_alias("raysrl", "champion", "2")
    cli("rollback")
    assert champion() == 1


def test_data_that_a_model_trained_on_is_refused_under_any_name(champion, tmp_path):
    def write(name, golds):
        (tmp_path / name).write_text("".join(json.dumps(asdict(g.sentence)) + "\n" for g in golds))
        return [f"--data={name}", ON_TOY[1]]

    train, gate = load_split("toy:train"), load_split("toy:gate")
    assert "trained on toy:train" in cli("promote", "2", "--data=toy:train", code=3)
    complaint = cli("promote", "2", *write("mine.jsonl", train[:50] + gate), code=3)
    assert "trained on 50 of the 250 sentences of mine.jsonl" in complaint
    assert champion() == 1
    assert "trained on them: 3 sentences" in cli(
        "promote", "2", *write("b.jsonl", train[:3] + gate)
    )
    assert champion() == 2


def test_a_champion_that_changes_during_scoring_is_noticed(
    champion, registry, toy_model, monkeypatch
):
    cli("register", toy_model)
    compare = promotion.compare

    def overtaken(*arguments):
        registry.set_registered_model_alias("raysrl", "champion", "3")
        return compare(*arguments)

    monkeypatch.setattr(promotion, "compare", overtaken)
    assert "champion changed from version 1 to 3" in cli("promote", "2", *ON_TOY, code=75)
    assert champion() == 3


def test_a_damaged_version_is_never_promoted(champion, tmp_path, toy_model):
    for graph in tmp_path.glob("mlruns/**/roles.onnx"):
        graph.write_bytes(b"")
    assert "roles.onnx: truncated" in cli("promote", "2", "--force=hurry", code=1)
    assert champion() == 1


def test_mistakes_are_named(registry, toy_model):
    assert "is not registered" in cli("promote", "1", code=1)
    cli("register", toy_model)
    assert "has no version 7; the latest is 1" in cli("promote", "7", code=1)
    assert "--tolerance sped: choose from" in cli("promote", "1", "--tolerance=sped=1", code=1)
    assert "give the reason" in cli("promote", "1", "--force", "--dry-run", code=2)
    assert "raysrl promote" in cli("parse", "x", "--model=models:/raysrl@champion", code=1)
    assert "expected models:/NAME" in cli("parse", "x", "--model=models:/raysrl", code=1)


@pytest.mark.parametrize(
    ("changes", "p_value", "speed", "objection"),
    [
        ({"span_f1": 81, "sense_accuracy": 89.6}, 0.01, 0.8, None),
        ({}, 1, 1, "no better"),
        ({"span_f1": 80.1}, 0.3, 1, "may be chance"),
        ({"span_f1": 81, "sense_accuracy": 89}, 0, 1, "sense_accuracy falls by 1"),
        ({"span_f1": 81, "predicate_f1": 94}, 0, 1, "predicate_f1 falls by 1"),
        ({"span_f1": 81, "proto_role_f1": 78}, 0, 1, "proto_role_f1 falls by 2"),
        ({"span_f1": 81}, 0, 0.5, "speed is 0.50"),
    ],
)
def test_each_rule_of_the_gate_can_refuse(changes, p_value, speed, objection):
    scores = {"predicate_f1": 95, "sense_accuracy": 90, "span_f1": 80, "proto_role_f1": 80}
    found = Comparison(Rules(), scores | changes, scores, p_value, speed, 100, 0).objections()
    assert [objection in each for each in found] == [True] * bool(objection)


def test_a_version_is_a_pyfunc_with_a_signature_and_no_pickle(registry, toy_model, tmp_path):
    cli("register", toy_model)
    assert not list(tmp_path.glob("mlruns/**/*.pkl"))
    model = mlflow.pyfunc.load_model("models:/raysrl/1")
    assert model.metadata.signature.outputs.input_names() == ["id", "text", "sentences"]
    expected = [asdict(document) for document in raysrl.load(toy_model)(TEXTS)]
    for texts in (TEXTS, pd.DataFrame({"text": TEXTS})):
        assert model.predict(texts).to_dict("records") == expected
