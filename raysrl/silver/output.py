"""The files of an output folder."""

import hashlib
import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.annotations.metrics.counts import summed
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import Store, StoredFile, in_parallel
from raysrl.silver.manifest import SHARD_NAME, StoredShard
from raysrl.silver.records import Record, record_from_json, record_in

_SHARD_FILE = re.compile(
    rf"(?:part-|_(?:rejects|shards|staging|damaged|cache)/)({SHARD_NAME})"
    r"\.(?:parquet|jsonl|json|rows|rejects|txt|[0-9a-f.]+events)(?:\.partial)?"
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

    @property
    def cache(self) -> str:
        """The folder of what queries derive from the parts. A run deletes a file with its part."""
        return f"{self.address}/_cache"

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

    def damage_note(self, name: str) -> str:
        """Written by `status --verify`, to tell the next run that the part must be made again."""
        return f"{self.address}/_damaged/{name}.txt"

    def note_export(self, address: str) -> None:
        """Record that raysrl wrote this file from the output, so that it is never an input."""
        content = os.fsencode(address)
        self.store.write(f"{self.address}/_exports/{hashlib.sha256(content).hexdigest()}", content)

    def exports(self) -> set[str]:
        notes = [file.address for file in self.store.walk(f"{self.address}/_exports")]
        return {os.fsdecode(note[0]) for note in in_parallel(self.store.read, notes) if note}

    def shard_files(self) -> "ShardFiles":
        files = {
            file.address: ShardFile(file, match[1], match[2])
            for file in self.store.walk(self.address)
            if (match := _SHARD_FILE.fullmatch(file.address[len(self.address) + 1 :]))
        }
        return ShardFiles(self, files)


def matches_checksum(part: StoredFile, shard: StoredShard) -> bool:
    """Read the part and compare its digest. True for formats 1 and 2, which recorded none."""
    if shard.sha256 is None:
        return True
    with store_of(part.address).open(part) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == shard.sha256


@dataclass(frozen=True)
class ShardFiles:
    """One listing of an output. A shard's files count wherever they are, in view or staged."""

    output: Output
    by_address: dict[str, ShardFile]

    def part(self, name: str) -> StoredFile | None:
        return self._first(self.output.part(name), self.output.staged_part(name))

    def whole_part(self, name: str, shard: StoredShard) -> StoredFile | None:
        """The part, unless it is missing, of the wrong size, or noted as damaged."""
        part = None if self.output.damage_note(name) in self.by_address else self.part(name)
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
            if record and summed(record.values())["sentences"] == shard.counts.get("sentences", 0):
                return record
        return None

    def rebuilt_record(self, name: str) -> Record | None:
        if part := self.part(name):
            with suppress(*DAMAGE), self.output.store.open(part) as stream:
                return record_in(pq.ParquetFile(stream))
        return None

    def _first(self, *addresses: str) -> StoredFile | None:
        return next((self.by_address[a].file for a in addresses if a in self.by_address), None)
