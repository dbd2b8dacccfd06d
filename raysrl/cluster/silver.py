"""Streams silver data to a training worker through Ray Data."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import ray
import ray.data

from raysrl.cluster.datasets import blocks_of, items_in, packed, quiet_context, unpacked
from raysrl.corpus.overlap import HeldOutText
from raysrl.errors import RaysrlError
from raysrl.silver.parts import Part, PartRows, read_part

_READERS = 2


def read_on_ray(parts: Sequence[Part], held_out: HeldOutText) -> Iterator[PartRows]:
    """Ray reads ahead only as far as its object store allows."""
    quiet_context().execution_options.preserve_order = True
    dataset = blocks_of(parts).map_batches(
        _read,
        fn_args=([ray.put(held_out)],),
        compute=ray.data.TaskPoolStrategy(size=_READERS),
        batch_size=1,
        batch_format="pyarrow",
        # The training workers may hold every core, and a reader would then wait for ever.
        num_cpus=0,
    )
    for rows in unpacked(dataset):
        if isinstance(rows, RaysrlError):
            raise rows
        yield rows


def _read(batch: pa.Table, held_out: list[Any]) -> pa.Table:
    try:
        result: PartRows | RaysrlError = read_part(items_in(batch)[0], ray.get(held_out[0]))
    except RaysrlError as error:
        result = error
    return packed([result])
