"""The files of an output folder."""

import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import Store, StoredFile
from raysrl.silver.manifest import SHARD_NAME, StoredShard, total
from raysrl.silver.records import Record, record_from_json, record_in

_SHARD_FILE = re.compile(
    rf"(?:part-|_(?:rejects|shards|staging)/)({SHARD_NAME})"
    r"\.(?:parquet|jsonl|json|rows|rejects)(?:\.partial)?"
)
PART_NAME = re.compile(rf"part-{SHARD_NAME}\.parquet")
# What a damaged part makes Arrow, or the decoding of its record, raise.
DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, zlib.error)


class ShardFile(NamedTuple):
    file: StoredFile
    shard: str
    output_id: str


@dataclass(frozen=True)
class Output:
    address: str

    @property
    def store(self) -> Store:
        return store_of(self.address)

    def part(self, name: str) -> str:
        return f"{self.address}/part-{name}.parquet"

    def rejects(self, name: str) -> str:
        return f"{self.address}/_rejects/{name}.jsonl"

    def record(self, name: str) -> str:
        return f"{self.address}/_shards/{name}.json"

    def staged_part(self, name: str) -> str:
        """Not called `.parquet`, which a recursive glob would find."""
        return f"{self.address}/_staging/{name}.rows"

    def staged_rejects(self, name: str) -> str:
        return f"{self.address}/_staging/{name}.rejects"

    def shard_files(self) -> "ShardFiles":
        files = {
            file.address: ShardFile(file, match[1], match[2])
            for file in self.store.walk(self.address)
            if (match := _SHARD_FILE.fullmatch(file.address[len(self.address) + 1 :]))
        }
        return ShardFiles(self, files)


@dataclass(frozen=True)
class ShardFiles:
    """One listing of an output. A shard's files count wherever they are, in view or staged."""

    output: Output
    by_address: dict[str, ShardFile]

    def part(self, name: str) -> StoredFile | None:
        return self._first(self.output.part(name), self.output.staged_part(name))

    def whole_part(self, name: str, shard: StoredShard) -> StoredFile | None:
        part = self.part(name)
        if part and shard.size is None:
            # Format 1 recorded no size, so the footer has to tell.
            with suppress(*DAMAGE), self.output.store.open(part) as stream:
                rows = pq.read_metadata(stream).num_rows
                return part if rows == shard.counts.get("sentences", 0) else None
        return part if part and part.size == shard.size else None

    def rejects(self, name: str) -> StoredFile | None:
        return self._first(self.output.rejects(name), self.output.staged_rejects(name))

    def stored_record(self, name: str, shard: StoredShard) -> Record | None:
        """None if the file in `_shards/` is missing, damaged or at odds with the manifest."""
        stored = self.output.store.read(self.output.record(name))
        with suppress(ValueError, RecursionError):
            record = record_from_json(stored[0] if stored else b"")
            if record and total(record.values())["sentences"] == shard.counts.get("sentences", 0):
                return record
        return None

    def rebuilt_record(self, name: str) -> Record | None:
        if part := self.part(name):
            with suppress(*DAMAGE), self.output.store.open(part) as stream:
                return record_in(pq.ParquetFile(stream))
        return None

    def _first(self, *addresses: str) -> StoredFile | None:
        return next((self.by_address[x].file for x in addresses if x in self.by_address), None)
