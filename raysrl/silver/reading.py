"""Reads a labelled corpus back, a few rows at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysrl.core.annotation import Distributions, Sentence
from raysrl.core.errors import RaysrlError, first_line
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import StoredFile
from raysrl.silver.contents import HOW_TO_REPAIR, Contents, WholeShard
from raysrl.silver.output import Output, matches_checksum
from raysrl.silver.schema import kept_names
from raysrl.silver.sentences import sentences_in
from raysrl.silver.upgrading import rated_properties, standard_columns, upgraded
from raysrl.silver.versions import version_of

_ROWS_AT_A_TIME, _BYTES_AT_A_TIME, _DECODED_BYTES = 2048, 2**24, 2**23
_ORIGIN_COLUMNS: dict[str, type] = {
    **{"doc_id": str, "doc_key": str, "sentence_index": int},
    **{"source": str, "model": str},
}
_DISTRIBUTIONS = tuple(f"distributions.{name}.list." for name in Distributions._fields)
_ITEM = ".list.element"
_PROTO_ROLES = tuple(f"frames{_ITEM}.arguments{_ITEM}.proto_{n}" for n in ("roles", "ratings"))


class SilverRow(NamedTuple):
    """`origin` has the columns that say where the sentence came from, the user's own included."""

    origin: dict[str, str | int | None]
    sentence: Sentence


@dataclass(frozen=True)
class PartReader:
    """Reads one part, in any process. `first_row` is the number of rows in the parts before it."""

    shard: WholeShard
    first_row: int
    properties: Sequence[str]
    kept_columns: Sequence[str]

    @property
    def words(self) -> int:
        return self.shard.stored.counts.get("words", 0)

    def rows(self, proto_roles: bool = True) -> Iterator[SilverRow]:
        for table in self.tables(proto_roles):
            names = [*_ORIGIN_COLUMNS, *self.kept_columns]
            origins = chain.from_iterable(
                rows.to_pylist() for rows in decoded_slices(table.select(names))
            )
            yield from map(SilverRow, origins, sentences_in(table))

    def tables(self, proto_roles: bool = True, only: tuple[str, ...] = ()) -> Iterator[pa.Table]:
        """The rows in the latest version, less distributions. Without proto-roles it is quicker.

        `only` names the columns or nested fields to read. `doc_id` and the kept columns are
        dictionary-encoded, since a long value repeats in every row of its document.
        """
        name, stored, file = self.shard
        if not matches_checksum(file, stored):
            raise RaysrlError(f"{file.address}: damaged: it fails its checksum; {HOW_TO_REPAIR}")
        unread = _DISTRIBUTIONS if proto_roles else _DISTRIBUTIONS + _PROTO_ROLES
        properties, row = self.properties if proto_roles else [], 0
        with opened_shard(file, encodes_documents=True) as shard:
            columns = [leaf.path for leaf in shard.schema if not leaf.path.startswith(unread)]
            # The migration from version 1 needs whole rows.
            if only and version_of(shard.schema_arrow) > 1:
                wanted = tuple(f"{path}." for path in only)
                columns = [c for c in columns if f"{c}.".replace(_ITEM, "").startswith(wanted)]
            for group in range(shard.num_row_groups):
                size = _batch_size(shard.metadata.row_group(group))
                for batch in shard.iter_batches(size, [group], columns, use_threads=False):
                    yield upgraded(pa.table(batch), properties, name, row)
                    row += len(batch)


class Silver:
    """Reads the parts that an output served when this object was made."""

    def __init__(self, output: Output) -> None:
        self.output, self.contents = output, Contents(output.address)
        self.kept_columns = kept_names(self.contents.keep_columns)
        self.origin_columns = _ORIGIN_COLUMNS | dict.fromkeys(self.kept_columns, str)

    @cached_property
    def properties(self) -> list[str]:
        """The proto-role properties of the model that labelled it."""
        if self.contents.properties is not None:
            return list(self.contents.properties)
        # The first manifests do not list them.
        for file in self.contents.parts:
            with opened_shard(file) as shard:
                for batch in shard.iter_batches(columns=[_PROTO_ROLES[0]]):
                    if found := rated_properties(batch["frames"]):
                        return found
        return []

    @cached_property
    def parts(self) -> list[PartReader]:
        shards = self.contents.whole_shards
        sizes = (shard.stored.counts.get("sentences", 0) for shard in shards)
        return [
            PartReader(shard, first_row, self.properties, self.kept_columns)
            for shard, first_row in zip(shards, accumulate(sizes, initial=0), strict=False)
        ]

    def rows(self, proto_roles: bool = True) -> Iterator[SilverRow]:
        return chain.from_iterable(part.rows(proto_roles) for part in self.parts)

    def tables(self, proto_roles: bool = True) -> Iterator[pa.Table]:
        for part in self.parts:
            yield from chain.from_iterable(map(decoded_slices, part.tables(proto_roles)))

    def senses_and_lemmas(self) -> set[str]:
        """Each frame's sense, or its lemma if it has none."""
        found: set[str] = set()
        for part in self.parts:
            for table in part.tables(proto_roles=False, only=("frames.sense", "frames.lemma")):
                frames = table["frames"].combine_chunks().flatten()
                found.update(
                    pc.coalesce(*map(frames.field, ("sense", "lemma"))).unique().to_pylist()
                )
        return found

    def rejects(self) -> Iterator[dict[str, str | int]]:
        for file in self.contents.rejects:
            with self.output.store.open(file) as stream:
                try:
                    yield from map(json.loads, stream)
                except ValueError as error:
                    raise RaysrlError(f"{file.address}: damaged: {first_line(error)}") from None


def decoded_slices(table: pa.Table) -> Iterator[pa.Table]:
    """The table with its dictionaries written out, in slices that stay small."""
    encoded = [i for i, field in enumerate(table.schema) if pa.types.is_dictionary(field.type)]
    sizes = np.zeros(len(table), np.int64)
    for index in encoded:
        lengths = [pc.binary_length(c.dictionary).take(c.indices) for c in table[index].chunks]
        sizes += pa.chunked_array(lengths, pa.int32()).fill_null(0).to_numpy()
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // _DECODED_BYTES, prepend=-1)).tolist()
    for start, end in pairwise([*starts, len(table)]):
        rows = table.slice(start, end - start)
        for index in encoded:
            rows = rows.set_column(index, rows.field(index).name, rows[index].cast(pa.string()))
        yield rows


def _batch_size(group: pq.RowGroupMetaData) -> int:
    """How many rows to read at once: fewer if long kept columns make them large."""
    return max(1, min(_ROWS_AT_A_TIME, _BYTES_AT_A_TIME * group.num_rows // group.total_byte_size))


@contextmanager
def opened_shard(file: StoredFile, encodes_documents: bool = False) -> Iterator[pq.ParquetFile]:
    """With `encodes_documents`, it reads `doc_id` and the kept columns as dictionaries."""
    try:
        with store_of(file.address).open(file) as stream:
            shard = pq.ParquetFile(stream, page_checksum_verification=True)
            if encodes_documents:
                standard = set(standard_columns(shard.schema_arrow)) - {"doc_id"}
                shard = pq.ParquetFile(
                    stream,
                    metadata=shard.metadata,
                    read_dictionary=[n for n in shard.schema_arrow.names if n not in standard],
                    page_checksum_verification=True,
                )
            yield shard
    except (pa.ArrowException, OSError, KeyError) as error:
        raise RaysrlError(f"{file.address}: damaged: {first_line(error)}") from None
