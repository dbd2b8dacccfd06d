"""Labels shards on a pool of Ray Data actors."""

import queue
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import ray
import ray.data
import ray.exceptions

from raysrl.cluster.connection import Capacity, connected
from raysrl.cluster.datasets import blocks_of, items_in, packed, quiet_context, unpacked
from raysrl.errors import RaysrlError, TryAgainError
from raysrl.labelling.worker import Assignment, Outcome, ShardLabeler
from raysrl.silver.shards import Shard

# Two actors to a GPU let one read and decode while the other computes.
_GPU_SHARE = 0.5
_FRUITLESS_ROUNDS = 3


def label_shards(
    assignment: Assignment, shards: Sequence[Shard], *, workers: int | None, device: str
) -> Iterator[list[Outcome]]:
    """Each shard's outcome once, in groups of those that are ready together."""
    with connected() as capacity:
        if device == "cuda" and not capacity.possible_gpus:
            raise RaysrlError("--device cuda: Ray finds no GPU")
        use_gpus = device == "cuda" or (device == "auto" and capacity.gpus > 0)
        _configure()
        shared = ray.put(assignment)
        remaining, fruitless = dict(enumerate(shards)), 0
        while remaining:
            before = len(remaining)
            try:
                for group in _in_groups(_dataset(shared, remaining, capacity, workers, use_gpus)):
                    # A task that Ray ran twice is reported once.
                    yield [each for each in group if remaining.pop(each.index, None)]
                cause = "a worker returned nothing"
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
            fruitless = fruitless + 1 if len(remaining) == before else 0
            if fruitless == _FRUITLESS_ROUNDS:
                failure = TryAgainError(f"the workers keep failing: {cause}")
                yield [Outcome(index, failures=[failure]) for index in remaining]
                return


def _configure() -> None:
    context = quiet_context()
    # On a cluster that starts from no workers, an actor may wait minutes for its machine.
    context.wait_for_min_actors_s = -1
    # The pool grows when its actors have tasks queued, and ours take one shard at a time.
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0


def _dataset(
    shared: Any, shards: dict[int, Shard], capacity: Capacity, workers: int | None, use_gpus: bool
) -> Any:
    room = int(capacity.gpus / _GPU_SHARE if use_gpus else capacity.cpus)
    most = min(workers or (max(1, room) if capacity.is_private else len(shards)), len(shards))
    # The actors do their own reading and writing. With no other tasks to starve, they can take
    # every core, even on a machine with one.
    return blocks_of(shards.items()).map_batches(
        _Actor,
        fn_constructor_args=([shared], "cuda" if use_gpus else "cpu"),
        compute=ray.data.ActorPoolStrategy(
            min_size=1,
            initial_size=max(1, min(most, room)),
            max_size=most,
            max_tasks_in_flight_per_actor=1,
        ),
        batch_size=1,
        batch_format="pyarrow",
        num_cpus=0 if use_gpus else 1,
        num_gpus=_GPU_SHARE if use_gpus else 0,
        max_restarts=3,
        max_task_retries=3,
    )


def _in_groups(dataset: Any) -> Iterator[list[Outcome]]:
    """Recording costs two writes a group, so on a large cluster the groups grow to keep up."""
    ready: queue.SimpleQueue[Outcome | BaseException | None] = queue.SimpleQueue()

    def collect() -> None:
        try:
            for outcome in unpacked(dataset):
                ready.put(outcome)
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    threading.Thread(target=collect, daemon=True).start()
    while True:
        items = [ready.get(), *(ready.get() for _ in range(ready.qsize()))]
        if outcomes := [item for item in items if isinstance(item, Outcome)]:
            yield outcomes
        if isinstance(items[-1], BaseException):
            raise items[-1]
        if items[-1] is None:
            return


class _Actor:
    def __init__(self, shared: list[Any], device: str) -> None:
        self._label = ShardLabeler(ray.get(shared[0]), device)

    def __call__(self, batch: pa.Table) -> pa.Table:
        return packed([self._label(*each) for each in items_in(batch)])
