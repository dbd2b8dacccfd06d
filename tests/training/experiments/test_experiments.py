import json
import re
from pathlib import Path

import pytest
import torch

from raysrl.core.errors import RaysrlError
from raysrl.training.data import load_data
from raysrl.training.experiments.grid import load_experiment
from raysrl.training.experiments.report import REPORT, report_files
from raysrl.training.experiments.results import GOLD_SENSES, Result, Results
from raysrl.training.experiments.trial import run_trial
from raysrl.training.recipe import load_recipe
from raysrl.training.settings import built_in_names
from raysrl.training.start import untrained_model
from raysrl.training.stored_settings import store_settings
from tests.support.commands import cli
from tests.support.environment import ROOT


@pytest.mark.parametrize("name", built_in_names(ROOT / "raysrl/training/experiments/grids"))
def test_every_built_in_grid_has_valid_distinct_trials(name):
    recipes = [json.dumps(trial.recipe.identity()) for trial in load_experiment(name).trials()]
    assert len(set(recipes)) == len(recipes) > 1


def test_the_report_gives_means_errors_and_the_papers_figures():
    table = "{title: '<b> $x$', plot: true, columns: {F1: toy/f1}, paper: {ACD: {60: [47]}}}"
    experiment = load_experiment("smoke", [f"tables=[{table}]"])
    trials = [t for t in experiment.trials() if (t.system, t.size) == ("ACD", "60")]
    history = [
        {"epoch": epoch, "pruned": 0, "dev_score": score}
        for epoch, score in enumerate([10, 30, 38, 39, 41, 40], 1)
    ]
    results = [Result(history, {GOLD_SENSES: {"toy/f1": value}}, {}) for value in (40, 44)]
    files = report_files(experiment, list(zip(trials, results, strict=True)), 6)
    assert "| ACD | 60 | 2 | 42.0 ± 2.0 (47.0) |" in files[REPORT].decode()
    assert "| 41.0 ± 0.0 | 5.0 ± 0.0 | 6.0 ± 0.0 | 2.0 ± 0.0 |" in files[REPORT].decode()
    assert b"<b>" not in files[REPORT] + files["plot-1.svg"]
    assert b"ACD, paper" in files["plot-1.svg"]


@pytest.mark.integration
def test_a_grid_outlives_a_failed_trial_and_resumes(registry, on_ray):
    command = ["experiment", "smoke", "sizes={200: {seeds: 1}}"]
    broken = "systems.Broken={recipe: zhang-smoke, set: {model.encoder: ./nowhere}}"
    printed = cli(*command, broken, code=1)
    assert "Failed: Broken, 200 predicates, seed 1: model.encoder: cannot load" in printed
    assert "1 trials did not finish" in printed

    report = cli(*command)
    assert "2 of 2 trials have finished" in report
    assert "| ACD, predicted senses | 200 | 1 |" in report
    assert Path("experiments/smoke/plot-1.svg").exists()
    assert not list(Path("experiments").rglob("*.checkpoint"))
    experiment = registry.get_experiment_by_name("raysrl-experiment-smoke")
    runs = {
        each.data.params["system"]: each for each in registry.search_runs(experiment.experiment_id)
    }
    assert len(registry.search_runs(experiment.experiment_id)) == 2
    assert runs["ACD"].data.metrics["predicted senses/toy/heads.f1"] > 50
    assert "0 of 2 trials" in cli(*command, "set.epochs=5", "--report-only")


def test_a_trial_goes_on_from_its_checkpoint(tmp_path):
    recipe = load_experiment("smoke").trials()[1].recipe.changed({"checkpoint_minutes": 0})
    data, lexicon = load_data(recipe)

    def scores(name, progress):
        model = untrained_model(recipe, data, lexicon, tmp_path)
        inputs = (recipe, data, model, {"toy": data.dev}, None, str(tmp_path / name))
        return run_trial(*inputs, torch.device("cpu"), progress).scores

    def die_in_epoch_three(line):
        if line.startswith("epoch 3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scores("stopped", die_in_epoch_three)
    lines = []
    assert scores("stopped", lines.append) == scores("whole", print)
    assert re.fullmatch(r"Resuming after epoch 2(\.\d+)? of 4", lines[0])


@pytest.mark.integration
def test_another_decoding_scores_a_finished_trial_without_training(tmp_path):
    recipe = load_recipe("smoke", ["max_steps=12", "dev_sample=30"])
    (data, lexicon), results, lines = load_data(recipe), Results(str(tmp_path)), []

    def scores(recipe):
        assert results.read("key", recipe) is None
        store_settings(results.settings_address("key"), recipe)
        model = untrained_model(recipe, data, lexicon, tmp_path)
        inputs = (recipe, data, model, {"toy": data.dev}, None, results.checkpoint_address("key"))
        results.record("key", recipe, run_trial(*inputs, torch.device("cpu"), lines.append))
        return results.read("key", recipe).scores[GOLD_SENSES]["toy/spans.recall"]

    assert scores(recipe) > scores(recipe.changed({"model.span_threshold": 0.99}))
    assert len(lines) == 1
    with pytest.raises(RaysrlError, match="cannot be resumed: epochs was 3 and is now 4"):
        results.read("key", recipe.changed({"epochs": 4}))


def test_an_experiment_goes_under_the_sites_storage_and_heeds_its_gpus(monkeypatch):
    assert load_experiment("smoke").folder() == "experiments/smoke"
    monkeypatch.setenv("RAYSRL_TRAIN_OVERRIDES", "storage=s3://bucket/runs gpus_per_worker=0")
    experiment = load_experiment("smoke")
    assert experiment.folder() == "s3://bucket/runs/experiments/smoke"
    assert {trial.recipe.gpus_per_worker for trial in experiment.trials()} == {0}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["zang"], "not a built-in experiment"),
        (["smoke", "size=3"], "size: no such key (did you mean sizes?)"),
        (["smoke", "sizes={many: {}}"], "sizes.many: must be a number of predicates"),
        (["smoke", "systems.PSD.senses_from=ACD"], "must name an earlier system"),
        (["smoke", "set.model.tusk=ac"], "did you mean model.task?"),
        (["smoke", "tests={other: 'toy:dev'}"], "does not start with the name of a test"),
    ],
)
def test_a_bad_grid_is_refused_by_key(arguments, cause):
    assert cause in cli("experiment", *arguments, code=1)
