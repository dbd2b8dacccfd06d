"""Reads a labelled corpus back, a few rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.core.annotation import Distributions, Sentence
from raysrl.core.errors import RaysrlError, first_line
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import StoredFile
from raysrl.silver.contents import Contents
from raysrl.silver.output import Output
from raysrl.silver.schema import kept_names
from raysrl.silver.sentences import sentences_in
from raysrl.silver.upgrading import rated_properties, upgraded

_ROWS_AT_A_TIME, _BYTES_AT_A_TIME = 2048, 2**24
_DISTRIBUTIONS = tuple(f"distributions.{name}.list." for name in Distributions._fields)
_ARGUMENT = "frames.list.element.arguments.list.element"


class SilverRow(NamedTuple):
    """`origin` has the columns that say where the sentence came from, the user's own included."""

    origin: dict[str, str | int | None]
    sentence: Sentence


class Silver:
    """Reads the parts that an output served when this object was made."""

    def __init__(self, output: Output) -> None:
        self.output, self.contents = output, Contents(output.address)
        self.origin_columns: dict[str, type] = {"doc_id": str, "doc_key": str}
        self.origin_columns["sentence_index"] = int
        kept = kept_names(self.contents.keep_columns)
        self.origin_columns |= dict.fromkeys(["source", "model", *kept], str)

    @cached_property
    def properties(self) -> list[str]:
        """The proto-role properties of the model that labelled it."""
        if self.contents.properties is not None:
            return list(self.contents.properties)
        # The first manifests do not list them.
        for file in self.contents.parts:
            with opened_shard(file) as shard:
                for batch in shard.iter_batches(columns=[f"{_ARGUMENT}.proto_roles"]):
                    if found := rated_properties(batch["frames"]):
                        return found
        return []

    def rows(self, proto_roles: bool = True) -> Iterator[SilverRow]:
        for table in self.tables(proto_roles):
            origins = table.select(list(self.origin_columns)).to_pylist()
            yield from map(SilverRow, origins, sentences_in(table))

    def tables(self, proto_roles: bool = True) -> Iterator[pa.Table]:
        """The rows in the latest version, less distributions. Without proto-roles it is quicker."""
        unread, properties = _DISTRIBUTIONS, self.properties if proto_roles else []
        if not proto_roles:
            unread += (f"{_ARGUMENT}.proto_roles", f"{_ARGUMENT}.proto_ratings")
        for file in self.contents.parts:
            name = file.address.rpartition("/")[2].removeprefix("part-").removesuffix(".parquet")
            self.contents.verify(file)
            with opened_shard(file) as shard:
                columns = [leaf.path for leaf in shard.schema if not leaf.path.startswith(unread)]
                row = 0
                for group in range(shard.num_row_groups):
                    size = _batch_size(shard.metadata.row_group(group))
                    for batch in shard.iter_batches(size, [group], columns, use_threads=False):
                        yield upgraded(pa.table(batch), properties, name, row)
                        row += len(batch)

    def rejects(self) -> Iterator[dict[str, str | int]]:
        for file in self.contents.rejects:
            with self.output.store.open(file) as stream:
                try:
                    yield from map(json.loads, stream)
                except ValueError as error:
                    raise RaysrlError(f"{file.address}: damaged: {first_line(error)}") from None


def _batch_size(group: pq.RowGroupMetaData) -> int:
    """How many rows to read at once: fewer if long kept columns make them large."""
    return max(1, min(_ROWS_AT_A_TIME, _BYTES_AT_A_TIME * group.num_rows // group.total_byte_size))


@contextmanager
def opened_shard(file: StoredFile) -> Iterator[pq.ParquetFile]:
    try:
        with store_of(file.address).open(file) as stream:
            yield pq.ParquetFile(stream, page_checksum_verification=True)
    except (pa.ArrowException, OSError, KeyError) as error:
        raise RaysrlError(f"{file.address}: damaged: {first_line(error)}") from None
