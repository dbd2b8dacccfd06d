"""Where training's workers go, and what is checked before it starts."""

import pytest

from raysrl.cluster.connection import Capacity
from raysrl.cluster.placement import placement_of
from raysrl.core.errors import RaysrlError
from raysrl.training.recipe import load_recipe
from tests.support.commands import cli, run
from tests.support.servers import RayHead


def cluster(*gpu_nodes, possible_gpus=0):
    gpus = sum(count for _, count in gpu_nodes)
    return Capacity(
        is_private=False,
        can_grow=False,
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


def test_a_cluster_that_scales_from_zero_is_asked_for_its_largest_machine(monkeypatch):
    monkeypatch.setenv("RAYSRL_AUTOSCALE_NODE_GPUS", "4")
    assert placement_of(load_recipe("base"), cluster(possible_gpus=5)).workers == 4
    with pytest.raises(RaysrlError, match="6 with a GPU each, but Ray finds 5"):
        placement_of(load_recipe("base", ["workers=6"]), cluster(possible_gpus=5))


def test_storage_that_cannot_be_written_is_refused_at_once(tmp_path):
    (tmp_path / "runs").write_text("a file")
    assert f"{tmp_path}/runs/smoke-" in cli("train", "smoke", code=1)


@pytest.mark.slow
def test_missing_workers_and_unusable_gpus_are_named_before_the_model_is_built(tmp_path):
    with RayHead(tmp_path, "--num-cpus=1", "--num-gpus=1", CUDA_VISIBLE_DEVICES="99") as head:
        site = {"RAY_ADDRESS": head.address, "RAYSRL_WORKER_PATIENCE_SECONDS": 4}
        printed = run("raysrl", "train", "smoke", code=1, **site)
        assert "has a GPU, but torch" in printed
        assert "Building" not in printed
        printed = run(
            "raysrl", "train", "smoke", "workers=2", code=75, RAYSRL_AUTOSCALE_GPUS=2, **site
        )
        assert "Waiting up to 4 s for 2 GPU workers" in printed
        assert "no autoscaler is launching more" in printed
