"""What jobs ask of a head that has no cores, and what they make of the machines that join it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import ray

from raysrl.cluster import label
from raysrl.cluster.connection import connected
from raysrl.cluster.datasets import read_in_background
from raysrl.cluster.layout import on_cpus
from raysrl.cluster.placement import capacity_for, placement_of
from raysrl.cluster.ray_internals import autoscaler_status
from raysrl.cluster.tune import room_for_trials
from raysrl.training.recipe import load_recipe
from raysrl.training.sweeps.space import load_space
from tests.support.servers import RayHead, RayNode, wait_for

pytestmark = pytest.mark.integration
# Ray would start a Python process for each logical core.
QUIET = {"RAY_prestart_worker_first_driver": "0", "RAY_enable_worker_prestart": "0"}


def cores_wanted():
    demands = autoscaler_status().resource_demands.ray_task_actor_demand
    bundles = [bundle for demand in demands for bundle in demand.bundles_by_count]
    return sum(bundle.bundle.get("CPU", 0) * bundle.count for bundle in bundles)


def test_a_cold_cluster_is_asked_at_once_and_then_used_in_full(tmp_path_factory, monkeypatch):
    def node(*options):
        return RayNode(tmp_path_factory.mktemp("node"), head, *options, **QUIET)

    with RayHead(tmp_path_factory.mktemp("head"), "--num-cpus=0", **QUIET) as head:
        monkeypatch.setenv("RAY_ADDRESS", head.address)
        monkeypatch.setenv("RAYSRL_AUTOSCALE_CPUS", "48")
        gpu_machine = node("--num-cpus=4", "--num-gpus=1", "--labels=raysrl-gpu-only=true")
        with gpu_machine, connected() as cold:
            assert cold.cpus == 0
            shards = dict.fromkeys(range(100), ())
            with read_in_background(label._dataset(shards, on_cpus(cold), None, ())):
                wait_for(lambda: cores_wanted() == 47, "all the workers to be asked for", 30)
                assert ray.available_resources()["CPU"] == 4
            wait_for(lambda: cores_wanted() == 0, "the request to end with the job", 30)

            recipe = load_recipe("starter", ["gpus_per_worker=0"])
            with ThreadPoolExecutor(1) as background:
                waiting = background.submit(capacity_for, recipe, print)
                with node("--num-cpus=16"):
                    warm = waiting.result(60)
    placement = placement_of(recipe, warm)
    assert (placement.workers, placement.threads) == (4, 4)
    placement, trials = room_for_trials(load_space("smoke", ["gpus_per_worker=0"]), warm)
    assert trials * placement.threads == 16
