"""Training on Ray Train, against the same loop in this process."""

import threading
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import ray.train

from raysrl.cluster.connection import connected
from raysrl.cluster.fitting import _store, fit
from raysrl.cluster.placement import LEAST_CPU_SHARE, Placement
from raysrl.core.errors import TryAgainError
from raysrl.training.data import load_data
from raysrl.training.recipe import load_recipe
from raysrl.training.start import untrained_model
from tests.support.commands import run
from tests.support.models import smoke_training
from tests.training.test_silver_stream import TEXTS, labelled_in_order
from tests.training.test_training import EXACT, assert_same_weights


def fitted(folder, settings, placement):
    recipe = load_recipe("smoke", settings)
    data, lexicon = load_data(recipe)
    model = untrained_model(recipe, data, lexicon, folder)
    with connected():
        return fit(recipe, model, data, f"{folder}/runs/one", placement)


@pytest.fixture
def cluster(monkeypatch, on_ray):
    monkeypatch.setenv("RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S", "60")


@pytest.mark.integration
def test_two_workers_reach_the_loss_of_one(tmp_path, toy_model, cluster):
    silver = labelled_in_order(tmp_path, TEXTS, toy_model)
    settings = [*EXACT, silver, "train.toy:train=0.1", "epochs=2", "checkpoint_minutes=0"]
    two = fitted(tmp_path, settings, Placement(2, LEAST_CPU_SHARE, 0, 1))
    *_, one = smoke_training(*settings)[0].epochs()
    for name in ("loss", "silver_sentences", "step"):
        expected = [each[name] for each in one.history]
        assert [each[name] for each in two.history] == pytest.approx(expected, rel=1e-3)
    assert two.history[-1]["loss"] < two.history[0]["loss"] / 1.5
    assert_same_weights(two.weights, one.weights)


@pytest.mark.slow
def test_ray_train_does_not_wait_for_ever_for_a_lost_machine(tmp_path, monkeypatch, cluster):
    monkeypatch.setenv("RAYSRL_WORKER_PATIENCE_SECONDS", "3")
    with pytest.raises(TryAgainError, match="gave up waiting for 1 CPU worker after 3 s"):
        fitted(tmp_path, [], Placement(1, 10_000, 0, 1))


def test_an_upload_that_ray_retries_lets_the_next_checkpoint_go_only_once_it_is_stored(monkeypatch):
    context, storing = Mock(), threading.Lock()
    context.get_storage().persist_current_checkpoint.side_effect = [OSError(), OSError(), "stored"]
    monkeypatch.setattr(ray.train, "get_context", lambda: context)
    arguments = Mock(), storing, SimpleNamespace(path="."), "checkpoint"
    storing.acquire()
    for _ in range(2):
        with pytest.raises(OSError):
            _store(*arguments)
        assert storing.locked()
    assert (_store(*arguments), storing.locked()) == ("stored", False)


def test_importing_the_package_on_a_worker_binds_nothing_to_loopback():
    names = "GLOO_SOCKET_IFNAME", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
    script = f"import os, ray, raysrl.cluster; print(list(map(os.getenv, {names})))"
    unset = [f"--unset={name}" for name in names]
    assert run("env", *unset, "python", "-c", script).endswith("[None, None]\n")
