"""Where a run's workers go, and whether their machines can do the work."""

from collections.abc import Callable
from typing import NamedTuple

import ray
import ray.train
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysrl.cluster.connection import CPU_MACHINES, Capacity, connected, wait_for_workers
from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import store_of
from raysrl.inference.torch_engine import why_no_gpu
from raysrl.training.feeding import BUILDERS_PER_GPU
from raysrl.training.recipe import Recipe

# Past these, a batch is split too finely to gain anything.
_MOST_CPU_WORKERS, MOST_THREADS = 4, 8
# With fewer words each, GPUs spend longer adding up their gradients than computing them.
WORDS_PER_GPU = 3000
# Ray cannot place a worker that reserves nothing.
LEAST_CPU_SHARE = 0.01


class Placement(NamedTuple):
    """`cpus` are those that Ray reserves for each worker, and `threads` those that it uses."""

    workers: int
    cpus: float
    gpus: int
    threads: int

    def scaling(self) -> ray.train.ScalingConfig:
        return ray.train.ScalingConfig(
            num_workers=self.workers,
            use_gpu=bool(self.gpus),
            resources_per_worker=self.needs(),
            label_selector=self.machines(),
        )

    def machines(self) -> dict[str, str] | None:
        """The label selector of the machines that may run a worker."""
        return None if self.gpus else CPU_MACHINES

    def needs(self) -> dict[str, float]:
        return {"CPU": self.cpus, "GPU": self.gpus}

    def __str__(self) -> str:
        return f"{self.workers} {'GPU' if self.gpus else 'CPU'} worker" + "s" * (self.workers > 1)


def uses_gpus(recipe: Recipe, capacity: Capacity) -> bool:
    wanted = recipe.gpus_per_worker
    return bool(capacity.possible_gpus if wanted is None else wanted)


def capacity_for(recipe: Recipe, say: Callable[[str], None]) -> Capacity:
    """What the cluster has for this recipe. A cold one first launches a machine, to be measured."""
    with connected() as capacity:
        if capacity.cpus or uses_gpus(recipe, capacity):
            return capacity
        wait_for_workers([{"CPU": 1}], "a CPU worker", say)
    with connected() as capacity:
        return capacity


def placement_of(recipe: Recipe, capacity: Capacity) -> Placement:
    if uses_gpus(recipe, capacity):
        return _on_gpus(recipe, capacity)
    workers = recipe.workers or max(1, min(int(capacity.cpus), _MOST_CPU_WORKERS))
    threads = int(min(capacity.cpus / workers, capacity.most_cpus_on_a_node, MOST_THREADS))
    if not threads:
        # The workers outnumber the cores, so they share them, unless the cluster can grow.
        return Placement(workers, 1 if workers <= capacity.possible_cpus else LEAST_CPU_SHARE, 0, 1)
    # A lone worker never reserves the last core, so that a labelling job can run beside it.
    reserved = min(threads, capacity.cpus - 1) if workers == 1 else threads
    return Placement(workers, max(reserved, LEAST_CPU_SHARE), 0, threads)


def _on_gpus(recipe: Recipe, capacity: Capacity) -> Placement:
    """By default, as many GPUs of one running machine as the batch keeps busy, or else one."""
    on_one = max((gpus for _, gpus in capacity.gpu_nodes), default=1)
    busy = 1 if recipe.batch_examples else recipe.batch_words // WORDS_PER_GPU
    workers = recipe.workers or max(1, min(on_one, busy, capacity.possible_gpus))
    if workers > (gpus := capacity.possible_gpus):
        raise RaysrlError(f"workers: {workers} with a GPU each, but Ray finds {gpus} GPUs")
    # A worker reserves the cores that build its batches, where its machine is known to have them.
    cores = min((int(cpus / gpus) for cpus, gpus in capacity.gpu_nodes), default=0)
    return Placement(workers, min(cores, 1 + BUILDERS_PER_GPU), 1, 1)


def check_machines(placement: Placement, probe: str, say: Callable[[str], None]) -> None:
    """Wait for the workers' machines. Each must see the stored file `probe`, and use its GPUs."""
    wait_for_workers([placement.needs()] * placement.workers, str(placement), say)
    here, checks = ray.get_runtime_context().get_node_id(), {}
    for node in ray.nodes():
        is_candidate = node["Alive"] and node["Resources"].get("GPU" if placement.gpus else "CPU")
        if is_candidate and (placement.gpus or node["NodeID"] != here):
            there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
            task = ray.remote(num_cpus=0, max_calls=1, scheduling_strategy=there)(_fault)
            checks[node["NodeManagerAddress"]] = task.remote(probe, bool(placement.gpus))
    for address, check in checks.items():
        if fault := ray.get(check):
            raise RaysrlError(f"the machine {address} {fault}")


def _fault(probe: str, wants_gpu: bool) -> str | None:
    """Why this machine cannot train, if it cannot."""
    try:
        if store_of(probe).find(probe) is None:
            return f"cannot see {probe}; give a storage that all machines share, such as s3://"
    except RaysrlError as error:
        return f"cannot use the storage: {error}"
    if wants_gpu and (cause := why_no_gpu()):
        return f"has a GPU, but {cause}, or train on CPUs with gpus_per_worker=0"
    return None
