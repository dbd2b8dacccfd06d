"""Streams a training worker's own share of the silver data to it through Ray Data."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import ray
import ray.data

from raysrl.cluster.datasets import blocks_of, items_in, packed, quiet_context, unpacked
from raysrl.core.errors import RaysrlError
from raysrl.training.silver_pools import Pool, PoolShare, Reading, read_pool

_READERS = 2


def read_on_ray(pools: Sequence[Pool], reading: Reading) -> Iterator[PoolShare]:
    """This worker's share of each pool, read ahead as far as Ray's object store allows."""
    quiet_context().execution_options.preserve_order = True
    dataset = blocks_of(pools).map_batches(
        _read,
        fn_args=([ray.put(reading)],),
        compute=ray.data.TaskPoolStrategy(size=_READERS),
        batch_size=1,
        batch_format="pyarrow",
        # The training workers may hold every core, and a reader would then wait for ever.
        num_cpus=0,
    )
    for share in unpacked(dataset):
        if isinstance(share, RaysrlError):
            raise share
        yield share


def _read(batch: pa.Table, reading: list[Any]) -> pa.Table:
    try:
        result: PoolShare | RaysrlError = read_pool(items_in(batch)[0], ray.get(reading[0]))
    except RaysrlError as error:
        result = error
    return packed([result])
