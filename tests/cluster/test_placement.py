"""Where training's workers go, and what is checked before it starts."""

from dataclasses import replace

import pytest
import ray

from raysrl.cluster.connection import Capacity, connected
from raysrl.cluster.placement import placement_of
from raysrl.cluster.tune import room_for_trials
from raysrl.core.errors import RaysrlError
from raysrl.training.recipe import load_recipe
from raysrl.training.sweeps.space import load_space
from tests.support.commands import cli, cli_streams, run
from tests.support.servers import RayHead
from tests.support.silver import STORED_MODEL, jsonl, put


def cluster(*gpu_nodes, possible_gpus=0):
    gpus = sum(count for _, count in gpu_nodes)
    return Capacity(
        is_private=False,
        has_autoscaler=False,
        cpus=8 + sum(cpus for cpus, _ in gpu_nodes),
        gpus=gpus,
        possible_gpus=max(gpus, possible_gpus),
        most_cpus_on_a_node=8,
        gpu_nodes=gpu_nodes,
    )


@pytest.mark.parametrize(
    ("settings", "nodes", "expected"),
    [
        (["base"], [(4, 1)] * 4, (1, 4, 1)),
        (["base"], [(4, 1), (48, 4)], (4, 4, 1)),
        (["base"], [(16, 8)], (4, 2, 1)),
        (["base", "batch_words=24000"], [(96, 8)], (8, 4, 1)),
        (["base", "workers=3"], [(4, 1)] * 4, (3, 4, 1)),
        (["starter"], [(48, 4)], (1, 4, 1)),
        (["zhang-acd"], [(48, 4)], (1, 4, 1)),
        (["base", "gpus_per_worker=0"], [(8, 4)], (4, 4, 0)),
    ],
)
def test_the_default_is_the_gpus_of_one_machine_that_the_batch_fills(settings, nodes, expected):
    assert placement_of(load_recipe(settings[0], settings[1:]), cluster(*nodes))[:3] == expected


def test_a_cluster_that_scales_from_zero_is_asked_for_one_gpu():
    assert placement_of(load_recipe("base"), cluster(possible_gpus=5)).workers == 1
    with pytest.raises(RaysrlError, match="6 with a GPU each, but Ray finds 5"):
        placement_of(load_recipe("base", ["workers=6"]), cluster(possible_gpus=5))


def machine(cpus):
    return replace(cluster(), cpus=cpus, most_cpus_on_a_node=cpus, possible_cpus=cpus)


@pytest.mark.parametrize(("cpus", "reserved", "threads"), [(2, 1, 2), (8, 7, 8), (16, 8, 8)])
def test_a_lone_worker_leaves_a_core_for_labelling(cpus, reserved, threads):
    assert placement_of(load_recipe("adapt"), machine(cpus)) == (1, reserved, 0, threads)


def test_the_nightly_job_runs_while_a_lone_worker_holds_its_cores(on_ray, registry, monkeypatch):
    monkeypatch.setenv("RAYSRL_WORKER_PATIENCE_SECONDS", "60")
    put("in/a.jsonl", jsonl("a", 3))
    with connected() as capacity:
        placement = placement_of(load_recipe("adapt"), capacity)
        assert (placement.workers, placement.threads) == (1, capacity.cpus)
        assert ray.util.placement_group([{"CPU": placement.cpus}]).wait(60)
        said = run("raysrl", "label", "in", "--output=out", f"--model={STORED_MODEL}")
    assert "Labelled 6 sentences" in said


@pytest.mark.parametrize(
    ("settings", "trials", "threads"),
    [([], 2, 8), (["seeds=4"], 8, 2), (["method=random", "trials=40"], 16, 1)],
)
def test_a_sweep_uses_every_core_of_its_machine(settings, trials, threads):
    placement, room = room_for_trials(load_space("smoke", settings), machine(16))
    assert (room, placement.threads) == (trials, threads)


def test_storage_that_cannot_be_written_is_refused_at_once(tmp_path):
    (tmp_path / "runs").write_text("a file")
    assert f"{tmp_path}/runs/smoke-" in cli("train", "smoke", code=1)


@pytest.mark.slow
def test_missing_workers_and_unusable_gpus_are_named_before_the_model_is_built(
    tmp_path, monkeypatch
):
    with RayHead(tmp_path, "--num-cpus=1", "--num-gpus=1", CUDA_VISIBLE_DEVICES="99") as head:
        monkeypatch.setenv("RAY_ADDRESS", head.address)
        monkeypatch.setenv("RAYSRL_WORKER_PATIENCE_SECONDS", "4")
        printed = "".join(cli_streams("train", "smoke", code=1))
        assert "has a GPU, but torch" in printed
        assert "Building" not in printed
        monkeypatch.setenv("RAYSRL_AUTOSCALE_GPUS", "2")
        printed = "".join(cli_streams("train", "smoke", "workers=2", code=75))
        assert "Waiting up to 4 s for 2 GPU workers" in printed
        assert "no autoscaler is launching more" in printed
