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
from raysrl.silver.schema import kept_names, properties_of
from raysrl.silver.sentences import sentences_in
from raysrl.silver.upgrading import is_version_1, rated_properties, upgraded

_ROWS_AT_A_TIME, _BYTES_AT_A_TIME = 2048, 2**24
_DISTRIBUTIONS = tuple(f"distributions.{name}.list." for name in Distributions._fields)
_ARGUMENT = "frames.list.element.arguments.list.element"


class SilverRow(NamedTuple):
    """`origin` has the columns that say where the sentence came from, the user's own included."""

    origin: dict[str, str | int | None]
    sentence: Sentence


class Silver:
    """The parts that the output served when this was made."""

    def __init__(self, output: Output) -> None:
        self.output, self.contents = output, Contents(output.address)
        self.origin_columns: dict[str, type] = {"doc_id": str, "doc_key": str}
        self.origin_columns["sentence_index"] = int
        kept = kept_names(self.contents.keep_columns)
        self.origin_columns |= dict.fromkeys(["source", "model", *kept], str)

    @cached_property
    def properties(self) -> list[str]:
        """The proto-role properties. Version 1 names them only in its rated arguments."""
        for file in self.contents.parts:
            with opened_shard(file) as shard:
                if not is_version_1(shard.schema_arrow):
                    return properties_of(shard.schema_arrow)
                for batch in shard.iter_batches(columns=[f"{_ARGUMENT}.proto_roles"]):
                    if found := rated_properties(batch["frames"]):
                        return found
        return []

    def rows(self, proto_roles: bool = True) -> Iterator[SilverRow]:
        for table in self.tables(proto_roles):
            origins = table.select(list(self.origin_columns)).to_pylist()
            yield from map(SilverRow, origins, sentences_in(table))

    def tables(self, proto_roles: bool = True) -> Iterator[pa.Table]:
        """The rows in version 2, without distributions. Leaving out proto-roles is much quicker."""
        left_out = () if proto_roles else (f"{_ARGUMENT}.proto_roles", f"{_ARGUMENT}.proto_ratings")
        for file in self.contents.parts:
            name = file.address.rpartition("/")[2].removeprefix("part-").removesuffix(".parquet")
            with opened_shard(file) as shard:
                is_old = is_version_1(shard.schema_arrow)
                properties = self.properties if is_old and proto_roles else []
                unread = left_out if is_old else (*left_out, *_DISTRIBUTIONS)
                columns = [each.path for each in shard.schema if not each.path.startswith(unread)]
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
    """Every row repeats its document's kept columns, which may be long."""
    return max(1, min(_ROWS_AT_A_TIME, _BYTES_AT_A_TIME * group.num_rows // group.total_byte_size))


@contextmanager
def opened_shard(file: StoredFile) -> Iterator[pq.ParquetFile]:
    try:
        with store_of(file.address).open(file) as stream:
            yield pq.ParquetFile(stream)
    except (pa.ArrowException, KeyError) as error:
        raise RaysrlError(f"{file.address}: damaged: {first_line(error)}") from None
