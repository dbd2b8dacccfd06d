"""What earlier releases wrote still opens whole."""

import json

import pytest
import yaml

import raysrl
from raysrl.annotations.corpus.splits import load_lexicon, load_split
from raysrl.api import locate
from raysrl.training.recipe import load_recipe
from tests.support.commands import cli
from tests.support.environment import ROOT
from tests.support.silver import jsonl, label, names_in, put, rejects, rows

STORED = ROOT / "tests/stored"


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda path: path.name)
def stored(request):
    return request.param


def test_a_bundle_labels_with_the_definitions_of_a_corpus(stored, monkeypatch):
    monkeypatch.setenv("RAYSRL_HOME", str(stored))
    labeler = raysrl.load(stored / "bundle")
    assert labeler.digest == json.loads((stored / "bundle/manifest.json").read_text())["digest"]
    (frame,) = labeler(["The child lifted the lamp."])[0].sentences[0].frames
    assert [(each.role, each.text) for each in frame.arguments] == [
        ("ARG0", "The child"),
        ("ARG1", "the lamp"),
    ]
    assert frame.definition == load_lexicon(["ewt:dev"])["lift.01"].definition


@pytest.mark.parametrize("name", ["1/calibrated", "2/bundle"])
def test_a_bundle_keeps_its_fitted_confidence(name):
    written = json.loads((STORED / name / "model.json").read_text())
    spec = locate(str(STORED / name)).load().spec
    assert written["config"].items() <= spec.config.model_dump().items()
    assert written["confidence"].items() <= spec.confidence._asdict().items()
    labeler = raysrl.load(STORED / name)
    (frame,) = labeler(["The child lifted the lamp."])[0].sentences[0].frames
    assert [each.text for each in frame.arguments] == ["The child", "the lamp"]


def test_a_silver_output_gives_triples(stored):
    printed = cli("export", stored / "silver", "--format=csv", "--rows=triples")
    assert '"The nurse","turned","the gate","[""at dawn""]","nurse","gate","asserted"' in printed


def test_a_corpus_keeps_every_layer(stored, monkeypatch):
    monkeypatch.setenv("RAYSRL_HOME", str(stored))
    assert load_split("ewt:dev") == load_split("toy:dev")[:20]


def test_a_recipe_keeps_every_setting(stored):
    written = yaml.safe_load((stored / "recipe.yaml").read_text())
    read = load_recipe(str(stored / "recipe.yaml")).model_dump(mode="json")
    for name, value in written.items():
        # A section may have gained settings since.
        assert value.items() <= read[name].items() if type(value) is dict else value == read[name]


def test_a_silver_output_is_added_to_and_not_redone(stored, s3_server):
    # The output knows its input by this address.
    prefix = f"s3://tests/stored-{stored.name}"
    for name in names_in(stored):
        put(f"{prefix}/{name}", (stored / name).read_bytes())
    put(f"{prefix}/new.jsonl", jsonl("new", 2))

    status = json.loads(cli("status", f"{prefix}/silver", "--json"))
    assert (status["state"], status["health"], status["reasons"]) == ("finished", "ok", [])
    report = label(f"{prefix}/*.jsonl", f"{prefix}/silver", f"{prefix}/bundle")
    assert (report.counts["sentences"], report.totals["sentences"]) == (4, 10)
    assert report.health == "ok"
    assert rows(f"{prefix}/silver")[:6] == rows(stored / "silver")
    assert rejects(f"{prefix}/silver") == rejects(str(stored / "silver")) != []


@pytest.mark.parametrize(("name", "agent"), [("definitions", "child"), ("multitask", "The child")])
def test_the_papers_bundles_label(name, agent):
    (frame,) = (
        raysrl.load(STORED / "1" / name)(["The child lifted the lamp."])[0].sentences[0].frames
    )
    assert (frame.sense, frame.arguments[0].role, frame.arguments[0].text) == (
        "lift.01",
        "ARG0",
        agent,
    )
