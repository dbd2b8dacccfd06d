"""Ray datasets whose rows are our own objects: work to do, or what came of it."""

import logging
import pickle
import queue
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import ray.data

from raysrl.cluster.ray_internals import stop_datasets

_SECONDS_TO_STOP = 10


def quiet_context() -> ray.data.DataContext:
    """Ray Data's settings, with its progress bars and logs turned off."""
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    # The Ray that we pin has no other way to bound restarts, and users cannot act on the warning.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    return context


def blocks_of(items: Iterable[Any]) -> ray.data.Dataset:
    """A dataset with a block for each item. It needs no reading task, which might lack a core."""
    return ray.data.from_blocks([packed([item]) for item in items])


def packed(items: Iterable[Any]) -> pa.Table:
    return pa.table({"item": [pickle.dumps(item) for item in items]})


def items_in(batch: pa.Table) -> list[Any]:
    return [pickle.loads(item) for item in batch["item"].to_pylist()]


def unpacked(dataset: ray.data.Dataset) -> Iterator[Any]:
    for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from items_in(batch)


@contextmanager
def read_in_background(dataset: ray.data.Dataset) -> Iterator[queue.SimpleQueue[Any]]:
    """Run it on a thread. The queue gets its items, and then None or the error that ended it."""
    ready: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def read() -> None:
        try:
            for item in unpacked(dataset):
                ready.put(item)
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    earlier = set(threading.enumerate())
    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        yield ready
    finally:
        # Leaving Ray while a dataset runs crashes the process, and no public call stops one.
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while reader.is_alive() and time.monotonic() < deadline:
            stop_datasets(set(threading.enumerate()) - earlier)
            reader.join(0.1)
