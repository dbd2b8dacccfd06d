"""The files of an output folder, and the order of steps that keeps them whole."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from raysrl.errors import RaysrlError, first_line
from raysrl.readers.rows import Position
from raysrl.silver.manifest import MANIFEST, Lease, Manifest
from raysrl.silver.shards import IO_THREADS, Piece
from raysrl.storage.addresses import store_of
from raysrl.storage.store import Store, StoredFile

# A shard's identity, its output's id, and the run that wrote it. No name is ever used twice.
_SHARD_FILE = re.compile(
    r"(?:part-|_(?:rejects|shards|staging)/)([0-9a-f]{20}-([0-9a-f]{8})-\d+)"
    r"\.(?:parquet|jsonl|json|rows|rejects)(?:\.partial)?"
)

# What became of each piece: documents, sentences, words, rejects and rows_lost.
Record = dict[Piece, Counter[str]]


class Staged(NamedTuple):
    name: str
    counts: Counter[str]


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

    def stage(self, name: str, rows: Path, rejects: Path, record: Record) -> Staged:
        """Store a shard where no reader looks. Workers do no more than this."""
        counts = total(record.values())
        self.store.upload(rows, self._staged(name, "rows"))
        if counts["rejects"]:
            self.store.upload(rejects, self._staged(name, "rejects"))
        pieces = [
            {**p.file._asdict(), "start": p.start, "end": p.end, "weight": p.weight, "counts": c}
            for p, c in record.items()
        ]
        self.store.write(self._record(name), json.dumps(pieces, separators=(",", ":")).encode())
        return Staged(name, counts)

    def publish(self, lease: Lease, shards: Sequence[Staged], replaced: Iterable[str] = ()) -> None:
        """Move staged shards into view, then record them."""

        def reveal(shard: Staged) -> None:
            if shard.counts["rejects"]:
                self.store.move(self._staged(shard.name, "rejects"), self.rejects(shard.name))
            self.store.move(self._staged(shard.name, "rows"), self.part(shard.name))

        def record(manifest: Manifest) -> None:
            for name in replaced:
                del manifest.shards[name]
            manifest.shards.update({shard.name: dict(shard.counts) for shard in shards})

        # This proves that they were staged before any takeover. A successor's sweep would then
        # remove them, and so leave this job nothing to move.
        lease.commit()
        _each(reveal, shards)
        lease.commit(record)

    def sweep(self, lease: Lease) -> None:
        """Delete this output's own files that the manifest does not vouch for."""
        for folder in (f"{self.address}/_staging", self.address):
            ours = self._shard_files(folder, lease.manifest.output_id)
            # This proves that the listing holds nothing of a successor's.
            lease.commit()
            unrecorded = [
                address
                for address, name in ours.items()
                if name not in lease.manifest.shards or folder != self.address
            ]
            _each(self.store.delete, unrecorded)

    def records(self, manifest: Manifest) -> dict[str, Record]:
        """The recorded shards whose files are all still there."""
        present = self._shard_files(self.address, manifest.output_id)
        whole = [
            name
            for name, counts in manifest.shards.items()
            if self.part(name) in present
            and self._record(name) in present
            and (not counts.get("rejects") or self.rejects(name) in present)
        ]
        with ThreadPoolExecutor(IO_THREADS) as pool:
            return dict(zip(whole, pool.map(self._read_record, whole), strict=True))

    def check_unclaimed(self) -> None:
        """Without a manifest, earlier shards could be neither trusted nor replaced."""
        if self.store.find(self.address):
            raise RaysrlError(f"{self.address}: the output must be a folder, and this is a file")
        if self._shard_files(self.address) and not self.store.find(f"{self.address}/{MANIFEST}"):
            raise RaysrlError(
                f"{self.address}: holds labelled shards but no {MANIFEST}; "
                "restore that file, or use an empty folder"
            )

    def _shard_files(self, folder: str, output_id: str | None = None) -> dict[str, str]:
        """Each address, and the shard that it belongs to."""
        return {
            file.address: match[1]
            for file in self.store.walk(folder)
            if (match := _SHARD_FILE.fullmatch(file.address[len(self.address) + 1 :]))
            and output_id in (None, match[2])
        }

    def _read_record(self, name: str) -> Record:
        content, _ = self.store.read(self._record(name)) or (b"[]", "")
        try:
            return {
                Piece(
                    StoredFile(each["address"], each["size"], each["version"]),
                    Position(*each["start"]),
                    each["end"] and Position(*each["end"]),
                    each["weight"],
                ): Counter(each["counts"])
                for each in json.loads(content)
            }
        except (ValueError, KeyError, TypeError) as error:
            remedy = "delete it, and its shard is labelled again"
            raise RaysrlError(
                f"{self._record(name)}: damaged ({first_line(error)}); {remedy}"
            ) from None

    def _record(self, name: str) -> str:
        return f"{self.address}/_shards/{name}.json"

    def _staged(self, name: str, kind: str) -> str:
        return f"{self.address}/_staging/{name}.{kind}"


def shard_name(identity: str, manifest: Manifest) -> str:
    return f"{identity}-{manifest.output_id}-{manifest.runs}"


def total(counts: Iterable[dict[str, int]]) -> Counter[str]:
    summed: Counter[str] = Counter()
    for each in counts:
        summed.update(each)
    return summed


def _each(action: Callable[..., None], items: Iterable[object]) -> None:
    with ThreadPoolExecutor(IO_THREADS) as pool:
        list(pool.map(action, items))
