import json
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import pytest
import safetensors.numpy
from mlflow import MlflowClient

import raysrl
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.formats.catalogue import written
from raysrl.core.annotation import with_frames
from raysrl.core.errors import TryAgainError
from raysrl.engines.conversion import WEIGHTS
from raysrl.inference.bundle import STARTER, Bundle, StoredBundle
from raysrl.registry import lock, promotion
from raysrl.registry.versions import RegisteredModel
from tests.support.commands import cli, cli_streams
from tests.support.models import smoke_bundle

ON_TOY = ["--data=toy:gate", "--tolerance=speed=1"]
pytestmark = pytest.mark.integration


@pytest.fixture
def champion(tracked, weak_model, toy_model):
    """Version 1 is weak and the champion, and version 2 is good. Gives the champion's number."""
    for model in (weak_model, toy_model):
        cli("register", model)
    assert "is now the champion" in cli("promote", "1")
    return lambda: int(tracked.get_model_version_by_alias("raysrl", "champion").version)


def last_promotion(tracked):
    experiment = tracked.get_experiment_by_name(
        f"{os.environ['RAYSRL_EXPERIMENT_PREFIX']}raysrl-promotion"
    )
    return tracked.search_runs([experiment.experiment_id])[0]


def test_a_better_model_is_promoted_and_can_be_rolled_back(champion, tracked, toy_model):
    report = cli("promote", "latest", *ON_TOY, "--dry-run")
    assert "would become the champion" in report
    assert [line.split()[2] for line in report.splitlines() if line.startswith("span_f1")] == [
        "100.0"
    ]
    assert champion() == 1

    cli("promote", "2", *ON_TOY)
    assert raysrl.load("models:/raysrl@champion").digest == raysrl.load(toy_model).digest
    promoted = last_promotion(tracked)
    assert promoted.data.metrics["p_value"] < 0.05
    assert [each.path for each in tracked.list_artifacts(promoted.info.run_id)] == ["report.txt"]

    assert "no better than the champion's" in cli("promote", "1", *ON_TOY, code=3)
    assert last_promotion(tracked).data.tags["raysrl.decision"] == "refused"
    cli("promote", "1", *ON_TOY, "--force", "the old one suits a demo")
    tags = tracked.get_model_version("raysrl", "1").tags
    assert (champion(), tags["raysrl.forced_because"]) == (1, "the old one suits a demo")

    for expected in (2, 1):
        cli("rollback")
        assert champion() == expected
    assert "no earlier champion" in cli("rollback", code=1)


def answer(*arguments, code=0):
    return json.loads(cli_streams(*arguments, "--json", code=code)[0])


def test_a_scheduler_may_retry_and_a_rolled_back_model_stays_back(champion, toy_model):
    promoted = answer("promote", "latest", *ON_TOY)
    assert [promoted[key] for key in ("decision", "champion", "previous_champion")] == [
        "promoted",
        2,
        1,
    ]
    assert promoted["metrics"]["candidate/span_f1"] > promoted["metrics"]["champion/span_f1"]
    assert answer("promote", "latest", *ON_TOY)["decision"] == "unchanged"
    assert answer("rollback", "--from=2", "--dry-run")["champion"] == champion() == 2
    for decision in ("rolled back", "unchanged"):
        found = answer("rollback", "--from=2")
        assert (found["decision"], found["champion"], champion()) == (decision, 1, 1)

    assert "rolled back as version 2" in cli("promote", "latest", *ON_TOY, code=3)
    cli("register", toy_model)
    refused = answer("promote", "latest", *ON_TOY, code=3)
    assert (refused["decision"], refused["version"], champion()) == ("refused", 3, 1)
    assert "rolled back as version 2" in refused["reasons"][0]
    cli("promote", "latest", *ON_TOY, "--force=the outage had another cause")
    assert champion() == 3
    assert RegisteredModel("raysrl").was_rolled_back(raysrl.load(toy_model).digest) is None


def write_frames(name, golds):
    Path(name).write_text("".join(written(golds, "frames")))


def without_modifiers(gold):
    frames = [
        replace(frame, arguments=tuple(a for a in frame.arguments if "ARGM" not in a.role))
        for frame in gold.sentence.frames
    ]
    return replace(gold, sentence=with_frames(gold.sentence, frames))


def test_one_command_asks_for_better_on_my_data_and_no_worse_in_general(champion, toy_model):
    write_frames("mine.frames", load_split("toy:dev"))
    report = cli("promote", "2", "--data=mine.frames", ON_TOY[1])
    mine, general = report.split("On general text, toy:gate")
    assert "On mine.frames (80 sentences), where it must be better" in mine
    assert "proto_role_f1" in general

    write_frames("bare.frames", map(without_modifiers, load_split("toy:train")[:300]))
    write_frames("test.frames", map(without_modifiers, load_split("toy:dev")))
    smoke_bundle(f"start_from={toy_model}", "train=bare.frames", "epochs=2").save(
        str(Path("forgetful").resolve())
    )
    cli("register", "forgetful")
    refused = answer("promote", "3", "--data=test.frames", ON_TOY[1], code=3)
    assert refused["metrics"]["p_value"] < 0.05
    assert any(r.startswith("span_f1 falls") and "general text" in r for r in refused["reasons"])
    assert "Could not check that the candidate did not train" in refused["notes"][0]
    assert champion() == 2


def test_a_guard_that_cannot_run_is_a_refusal(champion, tracked):
    write_frames("mine.frames", load_split("toy:dev"))
    complaint = cli(
        "promote", "2", "--data=mine.frames", "--general=mine.frames", ON_TOY[1], code=3
    )
    assert "cannot guard the champion's proto_roles, which mine.frames does not mark" in complaint
    cli("register")
    tracked.set_registered_model_alias("raysrl", "champion", "3")
    complaint = cli("promote", "2", "--data=mine.frames", code=3)
    assert "cannot score general text, ewt:gate" in complaint
    assert "run `raysrl data fetch`" in complaint


@pytest.mark.slow
def test_the_starters_parse_and_pronouns_are_guarded(tracked, corpus):
    starter = StoredBundle.at(str(STARTER)).load()
    weights = safetensors.numpy.load(starter.files[WEIGHTS])
    # Large tensors, since a graph holds its own copy of each small one.
    for name in "relations.relations.weight", "antecedents.features.weight":
        weights[name] = -weights[name]
    Bundle({**starter.files, WEIGHTS: safetensors.numpy.save(weights)}).save(str(Path.cwd() / "m"))
    cli("register")
    cli("promote", "1")
    cli("register", "m")
    refused = answer("promote", "2", ON_TOY[1], code=3)
    falls = [re.match(r"(\w+) falls by .* (\S+), past", line) for line in refused["reasons"]]
    assert {fall.groups() for fall in falls if fall} == {
        ("syntax_las", "ewt:gate"),
        ("reference_f1", "gum:dev"),
    }
    assert not any("cannot guard" in line for line in refused["reasons"])
    assert "general/candidate/syntax_las" not in refused["metrics"]


def test_rollback_undoes_an_alias_moved_by_hand(champion, tracked):
    tracked.set_registered_model_alias("raysrl", "champion", "2")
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
    champion, tracked, toy_model, monkeypatch
):
    cli("register", toy_model)
    judge = promotion.judge

    def overtaken(*arguments):
        tracked.set_registered_model_alias("raysrl", "champion", "3")
        return judge(*arguments)

    monkeypatch.setattr(promotion, "judge", overtaken)
    assert "champion changed from version 1 to 3" in cli("promote", "2", *ON_TOY, code=75)
    assert champion() == 3


def test_a_damaged_version_is_never_promoted(champion, tracked, mlflow_server):
    run_id = tracked.get_model_version("raysrl", "2").run_id
    (graph,) = mlflow_server.folder.glob(f"artifacts/*/{run_id}/**/roles.onnx")
    graph.write_bytes(b"")
    assert "roles.onnx: truncated" in cli("promote", "2", "--force=hurry", code=1)
    assert champion() == 1


def test_mistakes_are_named(tracked, toy_model):
    assert "is not registered" in cli("promote", "1", code=1)
    cli("register", toy_model)
    assert "has no version 7; the latest is 1" in cli("promote", "7", code=1)
    assert "--tolerance sped: choose from" in cli("promote", "1", "--tolerance=sped=1", code=1)
    assert "give the reason" in cli("promote", "1", "--force", "--dry-run", code=2)
    assert "raysrl promote" in cli("parse", "x", "--model=models:/raysrl@champion", code=1)
    assert "expected models:/NAME" in cli("parse", "x", "--model=models:/raysrl", code=1)


def test_unity_catalog_is_refused_by_name(tracked, toy_model, monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "databricks-uc")
    for command in ["register", toy_model], ["promote", "1"], ["rollback"]:
        assert "Unity Catalog cannot hold" in cli(*command, code=1)


def test_of_two_promotions_at_once_only_one_wins(champion, toy_model, monkeypatch):
    cli("register", toy_model)
    model, both = RegisteredModel("raysrl"), threading.Barrier(2)
    set_champion = RegisteredModel.set_champion

    def once_the_other_is_here_too(self, version):
        # Without a lock, both have found version 1 in place by now.
        with suppress(threading.BrokenBarrierError):
            both.wait(timeout=1)
        set_champion(self, version)

    monkeypatch.setattr(RegisteredModel, "set_champion", once_the_other_is_here_too)
    with ThreadPoolExecutor(2) as pool:
        tried = {n: pool.submit(promotion._replace_champion, model, 1, n, {}) for n in (2, 3)}
    (winner,) = (version for version, each in tried.items() if not each.exception())
    assert isinstance(tried[5 - winner].exception(), TryAgainError)
    assert (champion(), model.earlier_champions()) == (winner, [1])


def test_the_lock_of_a_dead_process_is_taken_over(champion, tracked, monkeypatch):
    monkeypatch.setattr(lock, "_ABANDONED_AFTER_SECONDS", 0.1)
    with lock.locked("raysrl") as check_held:
        cli("promote", "2", *ON_TOY)
        with pytest.raises(TryAgainError, match="took the lock"):
            check_held()
    assert champion() == 2
    assert list(tracked.get_registered_model("raysrl").tags) == ["raysrl.champions"]


def test_a_site_may_keep_its_registry_apart_and_prefix_its_experiments(
    registry, toy_model, tmp_path, monkeypatch
):
    shutil.copy("mlflow.db", "registry.db")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "sqlite:///registry.db")
    monkeypatch.setenv("RAYSRL_EXPERIMENT_PREFIX", "/Shared/nlp/")
    assert "check MLFLOW_REGISTRY_URI" in cli("promote", "1", code=1)
    cli("register", toy_model)
    cli("promote", "1")
    assert raysrl.load("models:/raysrl@champion").digest == raysrl.load(toy_model).digest

    apart = MlflowClient(registry_uri=f"sqlite:///{tmp_path}/registry.db")
    assert [each.name for each in apart.search_registered_models()] == ["raysrl"]
    assert not registry.search_registered_models()
    names = {each.name for each in registry.search_experiments()}
    assert names == {"Default", "/Shared/nlp/raysrl-training", "/Shared/nlp/raysrl-promotion"}
