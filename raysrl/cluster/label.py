"""Labels shards on a pool of Ray Data actors."""

import faulthandler
import queue
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence

import pyarrow as pa
import ray
import ray.actor
import ray.data
import ray.exceptions
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysrl.cluster.connection import CPU_MACHINES, Capacity, Patience, connected, wait_for_workers
from raysrl.cluster.datasets import blocks_of, items_in, packed, quiet_context, read_in_background
from raysrl.cluster.layout import Layout, faster, on_cpus, on_gpus, pool_size
from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.core.wording import some
from raysrl.inference.bundle import WEIGHTS
from raysrl.labelling.isolation import stall_seconds
from raysrl.labelling.shards import Shard
from raysrl.labelling.worker import Assignment, Outcome, ShardLabeler

_FRUITLESS_ROUNDS, _PARTS_OF_A_FAILED_SHARD = 3, 16
_DEATHS_WHILE_STARTING = 8
_HEARTBEAT_SECONDS, _PROBE_SECONDS = 1.0, 300


def label_shards(
    assignment: Assignment,
    shards: Sequence[Shard],
    *,
    workers: int | None,
    device: str,
    say: Callable[[str], None],
) -> Generator[list[Outcome], None, None]:
    """The outcomes, in groups of those that are ready together.

    The first round labels in the actors themselves, which is cheapest. Later rounds take the shards
    whose actors died, and label them in isolation.
    """
    with connected() as capacity:
        # A Ray that we started always has room for a worker, so nobody need wait for one.
        heartbeat = None if capacity.is_private else _start_heartbeat()
        weight_bytes = sum(len(c) for n, c in assignment.bundle.files.items() if WEIGHTS in n)
        layout = choose_layout(device, weight_bytes, say)
        shared, remaining, fruitless, isolated = ray.put(assignment), list(shards), 0, False
        while remaining:
            left = dict(enumerate(remaining))
            dataset = _dataset(
                left, layout, workers, ([shared], layout.device, isolated, heartbeat)
            )
            cause = "they die without a word"
            try:
                with read_in_background(dataset) as ready:
                    for group in _in_groups(ready, heartbeat, Patience("a worker", say)):
                        # A task that Ray ran twice is reported once.
                        yield [outcome for index, outcome in group if left.pop(index, None)]
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
            fruitless = fruitless + 1 if len(left) == len(remaining) else 0
            if fruitless == _FRUITLESS_ROUNDS:
                files = some({extent.file.address for shard in left.values() for extent in shard})
                failure = TryAgainError(f"the workers keep failing on {files}: {cause}")
                yield [Outcome(failures=[failure])]
                return
            # A file that kills its reader must not hold back those that were packed with it.
            step = (
                _PARTS_OF_A_FAILED_SHARD
                if isolated and len(left) <= _PARTS_OF_A_FAILED_SHARD
                else 1
            )
            remaining = [s[n::step] for s in left.values() for n in range(min(step, len(s)))]
            isolated = True


def choose_layout(device: str, weight_bytes: int, say: Callable[[str], None]) -> Layout:
    with connected() as capacity:
        if device == "cuda" and not capacity.possible_gpus:
            raise RaysrlError("--device cuda: Ray finds no GPU")
        if device == "cpu" or (device == "auto" and not capacity.gpus):
            return on_cpus(capacity)
        if device == "auto" and not _might_gain(capacity, weight_bytes):
            return on_cpus(capacity)
    wait_for_workers([{"GPU": 0.01}], "a GPU", say)
    with connected() as capacity:
        gpu_bytes = _gpu_memory()
        if gpu_bytes is None:
            fault = "PyTorch cannot use the cluster's GPUs: it is a CPU build, or has no driver"
            if device == "cuda":
                raise RaysrlError(f"--device cuda: {fault}")
            say(f"Labelling on CPUs, because {fault}")
            return on_cpus(capacity)
        gpu = on_gpus(capacity, weight_bytes, gpu_bytes)
        return gpu if device == "cuda" else faster(on_cpus(capacity), gpu, weight_bytes)


def _might_gain(capacity: Capacity, weight_bytes: int) -> bool:
    """Whether GPUs would be faster with unlimited memory. If not, probing one is a waste."""
    gpu = on_gpus(capacity, weight_bytes, sys.maxsize)
    return faster(on_cpus(capacity), gpu, weight_bytes) is gpu


def _gpu_memory() -> int | None:
    @ray.remote(num_cpus=0, num_gpus=0.01, max_calls=1)
    def probe() -> int | None:
        import torch

        return (
            torch.cuda.get_device_properties(0).total_memory if torch.cuda.is_available() else None
        )

    try:
        memory: int | None = ray.get(probe.remote(), timeout=_PROBE_SECONDS)
    except ray.exceptions.RayError as error:
        raise TryAgainError(f"a GPU does not answer: {str(error).splitlines()[-1]}") from None
    return memory


def _dataset(
    shards: dict[int, Shard], layout: Layout, workers: int | None, arguments: tuple[object, ...]
) -> ray.data.Dataset:
    context = quiet_context()
    # On a cluster that starts from no workers, an actor may wait minutes for its machine.
    context.wait_for_min_actors_s = -1
    # The pool grows when its actors have tasks queued, and ours take one shard at a time.
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0
    # A shard whose actor dies is left for the next round, while the others go on.
    context.max_errored_blocks = -1
    context.max_consecutive_actor_init_deaths = _DEATHS_WHILE_STARTING
    with connected() as capacity:
        is_bounded = capacity.has_known_limits
    first, most = pool_size(layout, capacity, min(workers or len(shards), len(shards)))
    context.execution_options.label_selector = None if layout.gpus else CPU_MACHINES
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        cpu=most if is_bounded and not layout.gpus else None,
        gpu=capacity.possible_gpus if is_bounded and layout.gpus else (None if layout.gpus else 0),
    )
    # The actors do their own reading and writing. With no other tasks to starve, they can take
    # every core, even on a machine with one.
    return blocks_of(shards.items()).map_batches(
        _Actor,
        fn_constructor_args=arguments,
        compute=ray.data.ActorPoolStrategy(
            min_size=1,
            initial_size=first,
            max_size=most,
            max_tasks_in_flight_per_actor=1,
        ),
        batch_size=1,
        batch_format="pyarrow",
        num_cpus=layout.cpus,
        num_gpus=layout.gpus,
        # Ray Data replaces a dead actor anyway, and its shard must not be retried as it was.
        max_restarts=0,
    )


def _in_groups(
    ready: queue.SimpleQueue[tuple[int, Outcome] | BaseException | None],
    heartbeat: ray.actor.ActorHandle | None,
    patience: Patience,
) -> Iterator[list[tuple[int, Outcome]]]:
    """The outcomes, grouped by what is ready. Each group costs one write of the manifest."""
    while True:
        try:
            items = [ready.get(timeout=2 * _HEARTBEAT_SECONDS)]
        except queue.Empty:
            if heartbeat and not ray.get(heartbeat.has_beaten.remote()):
                patience.check()
            else:
                patience.reset()
            continue
        items += [ready.get() for _ in range(ready.qsize())]
        if outcomes := [item for item in items if isinstance(item, tuple)]:
            yield outcomes
            patience.reset()
        if isinstance(items[-1], BaseException):
            raise items[-1]
        if items[-1] is None:
            return


class _Actor:
    """Labels shards. If it stalls it ends itself, and its shard is tried again in isolation."""

    def __init__(
        self,
        shared: list[ray.ObjectRef],
        device: str,
        isolated: bool,
        heartbeat: ray.actor.ActorHandle | None,
    ) -> None:
        if heartbeat:
            threading.Thread(target=_beat, args=[heartbeat], daemon=True).start()
        self._stall_seconds, self._armed = stall_seconds(), 0.0
        self._label = ShardLabeler(ray.get(shared[0]), device, isolated, self._watch)

    def __call__(self, batch: pa.Table) -> pa.Table:
        return packed([(index, self._label(shard)) for index, shard in items_in(batch)])

    def _watch(self, is_working: bool) -> None:
        # This timer needs no GIL, which a hang in C would keep.
        if not is_working:
            faulthandler.cancel_dump_traceback_later()
            self._armed = 0.0
        elif time.monotonic() - self._armed > 1:
            faulthandler.dump_traceback_later(self._stall_seconds + 1, exit=True, file=2)
            self._armed = time.monotonic()


def _start_heartbeat() -> ray.actor.ActorHandle:
    """An actor that hears from the workers. Ray Data does not tell a driver whether it has any."""

    # A local class is sent by value, so its process starts without importing raysrl.
    class Heartbeat:
        _has_beaten = False

        def beat(self) -> None:
            self._has_beaten = True

        def has_beaten(self) -> bool:
            """Whether any worker has called since the last time that this was asked."""
            answer, self._has_beaten = self._has_beaten, False
            return answer

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return ray.remote(num_cpus=0, scheduling_strategy=here, max_restarts=-1, max_task_retries=-1)(
        Heartbeat
    ).remote()


def _beat(heartbeat: ray.actor.ActorHandle) -> None:
    while True:
        heartbeat.beat.remote()
        time.sleep(_HEARTBEAT_SECONDS)
