import json
from pathlib import Path

import pytest

from raysrl.core.errors import RaysrlError
from raysrl.training import stored_settings
from raysrl.training.recipe import load_recipe
from raysrl.training.settings import built_in_names
from raysrl.training.sweeps.ledger import Ledger
from raysrl.training.sweeps.space import BUILT_IN, load_space
from tests.support.commands import cli, cli_streams, start
from tests.support.environment import ROOT
from tests.support.servers import kill_tree, wait_for

QUICK = ["sample=60", "dev_sample=20"]


def records():
    return {path: path.read_bytes() for path in Path().glob("sweeps/*/trials/*/*.json")}


def runs_of(registry):
    runs = registry.search_runs(registry.get_experiment_by_name("raysrl-sweeps").experiment_id)
    (parent,) = [each for each in runs if "mlflow.parentRunId" not in each.data.tags]
    return parent, [r for r in runs if r.data.tags.get("mlflow.parentRunId") == parent.info.run_id]


def test_the_built_in_spaces_load_and_take_overrides():
    assert len([load_space(name) for name in built_in_names(BUILT_IN)]) == 5
    space = load_space("dropout", ["search.model.dropout.high=0.22", "seeds=3", "model.width=64"])
    assert (space.search["model.dropout"].grid, space.seeds) == ([0.2, 0.21, 0.22], 3)
    assert space.recipe_at({}).model.width == 64


def test_a_field_within_a_section_keeps_its_value_until_it_is_searched():
    field = "silver.references.labelled"
    space = load_space("dropout", [f"{field}=0.5", f"search.{field}={{low: 0.1, high: 1}}"])
    assert space.recipe_at(space.starting_values()).silver.references == {"labelled": 0.5}


def test_a_sweep_goes_under_the_sites_storage_and_heeds_its_gpus(monkeypatch, tmp_path):
    monkeypatch.setenv("RAYSRL_TRAIN_OVERRIDES", "storage=shared gpus_per_worker=0 epochs=99")
    space = load_space("smoke")
    assert Ledger(space, "digest").output == f"{tmp_path}/shared/sweeps/smoke"
    assert space.recipe_at({}).gpus_per_worker == 0
    assert space.recipe_at({}).epochs != 99


def test_a_sweep_resumes_only_under_the_same_computation(monkeypatch):
    ledger = Ledger(space := load_space("smoke"), "digest")
    ledger.keep_tracking_run("run")
    Path(ledger.storage, "trial").mkdir(parents=True)
    Path(ledger.storage, "trial/checkpoint_manager_snapshot.json").write_text("{}")
    assert Ledger(space, "digest").tracking_run == "run"
    monkeypatch.setattr(stored_settings, "COMPUTATION", 99)
    with pytest.raises(RaysrlError, match=r"trains differently.* Nothing was deleted"):
        Ledger(space, "digest")
    Path(ledger.settings).unlink()
    with pytest.raises(RaysrlError, match="no record of its settings"):
        Ledger(space, "digest")
    assert ledger.tracking_run == "run"


@pytest.mark.integration
def test_a_sweep_gives_a_table_a_plot_and_a_recipe(registry, on_ray):
    printed = cli("tune", "smoke", *QUICK, "search.model.width.high=4")
    best = load_recipe("sweeps/smoke/best.yaml")
    assert f"| {best.model.width} | " in next(x for x in printed.splitlines() if "chosen" in x)
    assert b"model.width" in Path("sweeps/smoke/plot.svg").read_bytes()
    parent, children = runs_of(registry)
    assert sorted(each.data.params["model.width"] for each in children) == ["2", "4"]
    assert parent.data.metrics["best/model.width"] == best.model.width
    files = {file.path for file in registry.list_artifacts(parent.info.run_id)}
    assert files == {"report.md", "plot.svg", "best.yaml"}
    assert {data.dataset.name for data in parent.inputs.dataset_inputs} == {"toy:train", "toy:dev"}

    assert cli("tune", "smoke", *QUICK, "search.model.width.high=4") in printed
    assert len(runs_of(registry)[1]) == 2


@pytest.mark.slow
def test_a_killed_sweep_resumes_and_its_best_recipe_trains(registry, on_ray):
    job = start(ROOT / "jobs/tune.py", "smoke", *QUICK, "parallel=1")
    wait_for(lambda: job.poll() or records(), "a finished trial", 300)
    kill_tree(job.pid)
    job.wait()
    before = records()
    printed = cli_streams("tune", "smoke", *QUICK)[1]
    assert before.items() < records().items()
    assert len(records()) >= 3
    assert printed.count("\nmodel.width=") == len(records()) - len(before)
    assert "Bundle: " in cli("train", "sweeps/smoke/best.yaml")


@pytest.mark.slow
def test_a_failed_trial_is_reported_and_the_search_goes_on(registry, on_ray):
    space = "recipe: arora-smoke\nsearch:\n  epochs: {low: 2, high: 3, integer: true}\n"
    Path("mine.yaml").write_text(space)
    printed = cli("tune", "mine.yaml", *QUICK)
    assert "Failed: epochs=2: epochs: 2 are too few" in printed
    assert load_recipe("sweeps/mine/best.yaml").epochs == 3
    assert sorted(each.info.status for each in runs_of(registry)[1]) == ["FAILED", "FINISHED"]


@pytest.mark.slow
def test_random_search_stops_poor_trials_and_resumes(registry, on_ray):
    Path("mine.yaml").write_text(
        "recipe: arora-smoke\nmethod: random\nparallel: 1\n"
        "set: {epochs: 8, model.locator_epochs: 1, sample: 200}\n"
        "search:\n  model.dropout: {low: 0, high: 0.99}\n"
    )
    cli("tune", "mine.yaml", "trials=2")
    before = records()
    printed = cli("tune", "mine.yaml", "trials=3")
    assert before.items() < records().items()
    assert (len(records()), len(runs_of(registry)[1])) == (3, 3)
    lengths = [len(json.loads(each)["history"]) for each in records().values()]
    assert min(lengths) < max(lengths) == 8
    assert "Stopped early: model.dropout=0.9" in printed


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["dev=ewt:test"], "ewt:test is held out"),
        (["search.model.wdth={low: 1, high: 2}"], "did you mean model.width?"),
        (["search.model.width.low=99"], "low must be less than high"),
        (["search.model.dropout={low: 0, high: 1}"], "model.dropout: Input should be less than 1"),
        (["search.warmup={low: 0, high: 0.5, resolution: 1.0e-9}"], "resolution: too fine"),
        (
            ["recipe=smoke", "search={model.span_threshold: {low: 0.1, high: 0.5}}"],
            "only affects an",
        ),
        (["metric=test_span_f1"], "metric: choose from dev_score"),
        (["metric=dev_proto_role_pearson"], "metric: this model and dev give only"),
    ],
)
def test_a_bad_space_is_refused_by_key(overrides, cause):
    assert cause in cli("tune", "smoke", *overrides, code=1)
