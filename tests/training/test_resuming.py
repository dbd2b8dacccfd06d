"""Checkpoints by time, and what may be resumed."""

import json
from pathlib import Path

import pytest
import torch

from raysrl.cluster.train import claim_folder
from raysrl.core.errors import RaysrlError
from raysrl.training import stored_settings
from raysrl.training.checkpoint import Checkpoint
from raysrl.training.data import load_data
from raysrl.training.finish import run_name
from raysrl.training.recipe import load_recipe
from tests.support.models import smoke_training

SHORT = ["epochs=2", "train.toy:train=0.05", "batch_words=15", "dev_sample=10"]
TIMES = ("seconds", "words_per_second")


def untimed(history):
    return [{name: x for name, x in each.items() if name not in TIMES} for each in history]


@pytest.mark.integration
def test_a_run_resumes_exactly_from_every_checkpoint():
    settings = [*SHORT, "checkpoint_minutes=0", "model.particle_shift=0.5", "prune=0.3"]
    checkpoints = [each.snapshot() for each in smoke_training(*settings)[0].epochs()]
    *earlier, whole = checkpoints
    assert {(len(each.history), bool(each.unscored)) for each in earlier} == {
        (0, True),
        (1, False),
        (1, True),
    }
    for checkpoint in earlier:
        checkpoint.save(Path())
        *_, resumed = smoke_training(*settings)[0].epochs(Checkpoint.load(Path()))
        torch.testing.assert_close(resumed.weights, whole.weights, rtol=0, atol=0)
        torch.testing.assert_close(resumed.best, whole.best, rtol=0, atol=0)
        assert untimed(resumed.history) == untimed(whole.history)


def test_a_short_run_needs_only_its_last_checkpoint():
    assert [each.due for each in smoke_training(*SHORT)[0].epochs()] == [False, True]


def test_decoding_settings_leave_the_history_the_same():
    def history(*overrides):
        *_, last = smoke_training(*SHORT, *overrides)[0].epochs()
        return untimed(last.history)

    assert history("model.decoding=viterbi", "model.span_threshold=0.9") == history()


def test_divergence_stops_the_run_before_a_checkpoint():
    training, _ = smoke_training(*SHORT, "learning_rate=1e30", "checkpoint_minutes=0")
    with pytest.raises(RaysrlError, match="diverged by step 2;"):
        next(training.epochs())


def test_decoding_and_placement_keep_a_runs_name_and_folder(tmp_path):
    recipe = load_recipe("smoke")
    other = load_recipe("smoke", ["model.argument_floor=0.4", "checkpoint_minutes=1", "cache_gb=0"])
    data = load_data(recipe)[0]
    assert run_name(other, data) == run_name(recipe, data)
    assert run_name(recipe.changed({"model.dropout": 0.3}), data) != run_name(recipe, data)
    claim_folder(str(tmp_path), recipe)
    Path("checkpoint").write_text("weights")
    assert claim_folder(str(tmp_path), other) == f"{tmp_path}/settings.json"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("default", "model.reach was 50 and is now 100"),
        ("computation", "trains differently"),
        ("released", "no record of its settings"),
        ("damaged", "settings.json is damaged"),
    ],
)
def test_a_mismatch_stops_and_deletes_nothing(tmp_path, monkeypatch, change, cause):
    recipe = load_recipe("smoke")
    settings = Path(claim_folder(str(tmp_path), recipe))
    Path("checkpoint").write_text("weights")
    if change == "default":
        stored = json.loads(settings.read_text())
        stored["settings"]["model"]["reach"] = 50
        settings.write_text(json.dumps(stored))
    elif change == "computation":
        monkeypatch.setattr(stored_settings, "COMPUTATION", stored_settings.COMPUTATION + 1)
    elif change == "released":
        settings.rename("recipe.json")
    else:
        settings.write_text("{")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(RaysrlError, match=f"{cause}.* Nothing was deleted.* name=NAME"):
        claim_folder(str(tmp_path), recipe)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
