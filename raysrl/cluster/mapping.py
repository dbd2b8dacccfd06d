"""Runs a function on each part of an output, as a Ray dataset."""

import pickle
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeVar

import pyarrow as pa
import ray
import ray.data
import ray.exceptions

from raysrl.cluster.connection import CPU_MACHINES, wait_for_workers
from raysrl.cluster.datasets import blocks_of, items_in, packed, quiet_context, unpacked
from raysrl.cluster.ray_internals import stop_datasets
from raysrl.core.errors import RaysrlError, TryAgainError

_Result = TypeVar("_Result")
_BLOCK_BYTES = 2**23
# The most results that may wait for a slow reader, for each core of the cluster.
_WAITING_BYTES_PER_CORE = 2**26
# A core idles for a moment between tasks, so small parts share one.
_WORDS_PER_TASK, _TASKS_PER_CORE = 600_000, 2


def cores_on_this_node() -> float:
    here = ray.get_runtime_context().get_node_id()
    return sum(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["NodeID"] == here)


def map_on_ray(
    work: Callable[..., Iterable[_Result]],
    calls: Sequence[tuple[object, ...]],
    words: Sequence[int],
    stays_on_this_node: bool,
    say: Callable[[str], None],
) -> Generator[_Result, None, None]:
    """All that `work` yields for each tuple of arguments, in order. Ray must be connected.

    `words` has the size of each call's part.
    """
    selector = CPU_MACHINES
    if stays_on_this_node:
        selector = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    elif not ray.cluster_resources().get("CPU"):
        wait_for_workers([{"CPU": 1}], "a worker", say)
    quiet_context()
    cores = ray.cluster_resources().get("CPU", 0)
    source = blocks_of(_tasks(calls, words, max(1, cores)))
    context = source.context
    context.target_max_block_size, context.max_errored_blocks = _BLOCK_BYTES, 0
    waiting = _WAITING_BYTES_PER_CORE * max(4, cores)
    context.execution_options = ray.data.ExecutionOptions(
        resource_limits=ray.data.ExecutionResources.for_limits(object_store_memory=waiting),
        preserve_order=True,
    )
    context.execution_options.label_selector = selector
    dataset = source.map_batches(
        _run, fn_args=([ray.put(pickle.dumps(work))],), batch_size=1, batch_format="pyarrow"
    )
    earlier = set(threading.enumerate())
    try:
        for result in unpacked(dataset):
            if isinstance(result, RaysrlError):
                raise result
            yield result
    except ray.exceptions.RayError as error:
        raise TryAgainError(f"a worker failed: {str(error).strip().splitlines()[-1]}") from None
    finally:
        # Leaving Ray while a dataset runs crashes the process.
        stop_datasets(set(threading.enumerate()) - earlier)


def _tasks(
    calls: Sequence[tuple[object, ...]], words: Sequence[int], cores: float
) -> Iterator[list[tuple[object, ...]]]:
    """Runs of calls, which shrink towards the end so that the cores finish together."""
    task, size, left = [], 0, sum(words)
    for call, count in zip(calls, words, strict=True):
        task.append(call)
        size += count
        if size >= min(_WORDS_PER_TASK, left / (_TASKS_PER_CORE * cores)):
            yield task
            task, size, left = [], 0, left - size


def _run(batch: pa.Table, shared: list[ray.ObjectRef]) -> Iterator[pa.Table]:
    try:
        for call in chain.from_iterable(items_in(batch)):
            for result in _unpickled(shared[0])(*call):
                yield packed([result])
    except RaysrlError as error:
        yield packed([error])


@lru_cache(maxsize=1)
def _unpickled(work: ray.ObjectRef) -> Callable[..., Iterable[object]]:
    """A worker unpickles the work once for all its parts, since it may hold the lexicon."""
    return pickle.loads(ray.get(work))
