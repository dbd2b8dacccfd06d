"""Ray datasets whose rows are our own objects: work to do, or what came of it."""

import logging
import pickle
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import ray.data


def quiet_context() -> Any:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    # The Ray that we pin has no other way to bound restarts, and users cannot act on the warning.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    return context


def blocks_of(items: Iterable[Any]) -> Any:
    """Ready-made blocks need no task to read them, which could be starved of a core."""
    return ray.data.from_blocks([packed([item]) for item in items])


def packed(items: Iterable[Any]) -> pa.Table:
    return pa.table({"item": [pickle.dumps(item) for item in items]})


def items_in(batch: pa.Table) -> list[Any]:
    return [pickle.loads(item) for item in batch["item"].to_pylist()]


def unpacked(dataset: Any) -> Iterator[Any]:
    for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from items_in(batch)
