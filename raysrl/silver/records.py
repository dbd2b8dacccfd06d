"""A shard's record: the extents of input that it holds, and what became of each.

It is stored twice, in `_shards/` and in the part's footer, so that either restores the other.
"""

import base64
import hashlib
import json
import zlib
from collections import Counter
from typing import NamedTuple

import pyarrow.parquet as pq
from pydantic import BaseModel, TypeAdapter

from raysrl.files.readers.rows import START, Position
from raysrl.files.storage.addresses import address_in, uri_of
from raysrl.files.storage.store import StoredFile

_FOOTER_KEY = "raysrl.record"


class Extent(NamedTuple):
    """The records of a file from `start` up to `end`, or to the end of its listed size.

    `weight` estimates the work, in bytes of text. A document's key is `key_prefix`, and then its
    offset in the file. `digest` is of the whole file; it is None until the file has been read, and
    in formats 1 and 2.
    """

    file: StoredFile
    start: Position
    end: Position | None
    weight: int
    key_prefix: str = ""
    digest: str | None = None

    def overlaps(self, other: "Extent") -> bool:
        return all(a.end is None or b.start < a.end for a, b in ((self, other), (other, self)))


# A part has each file's rows in the order of that file's extents here.
Record = dict[Extent, Counter[str]]


class _StoredExtent(BaseModel):
    address: str
    size: int
    version: str
    start: Position
    end: Position | None
    weight: int
    key_prefix: str | None = None
    digest: str | None = None
    counts: dict[str, int]

    def extent(self) -> Extent:
        file = StoredFile(self.address, self.size, self.version)
        prefix = self.key_prefix or key_prefix(self.address)
        return Extent(file, self.start, self.end, self.weight, prefix, self.digest)


_EXTENTS = TypeAdapter(list[_StoredExtent])


def key_prefix(address: str, attempt: int = 0) -> str:
    """A prefix for the keys of a new file's documents. Another `attempt` gives another one."""
    name = uri_of(address) + f"\0{attempt}" * bool(attempt)
    return f"{hashlib.sha256(name.encode()).hexdigest()[:20]}-"


def record_to_json(record: Record) -> bytes:
    entries = [e.file._asdict() | e._asdict() | {"counts": counts} for e, counts in record.items()]
    for entry in entries:
        del entry["file"]
    return json.dumps(entries, separators=(",", ":")).encode()


def record_from_json(content: bytes) -> Record:
    """Raises ValueError if it is damaged."""
    entries = _EXTENTS.validate_python(json.loads(content))
    return {entry.extent(): Counter(entry.counts) for entry in entries}


def add_to_footer(writer: pq.ParquetWriter, record: Record) -> None:
    packed = base64.b64encode(zlib.compress(record_to_json(record)))
    writer.add_key_value_metadata({_FOOTER_KEY: packed})


def record_in(part: pq.ParquetFile) -> Record:
    """The record in a part's footer. Version 1 has none, so one is made from the rows' sources."""
    if packed := (part.metadata.metadata or {}).get(_FOOTER_KEY.encode()):
        return record_from_json(zlib.decompress(base64.b64decode(packed)))
    record: Record = {}
    for batch in part.iter_batches(columns=["source", "sentence_index"]):
        for source, index in zip(*batch.to_pydict().values(), strict=True):
            # No file has this version, so each is labelled again before its rows go.
            file = StoredFile(address_in(source), -1, "unknown")
            extent = Extent(file, START, None, 0, key_prefix(file.address))
            record.setdefault(extent, Counter()).update(sentences=1, documents=int(index == 0))
    return record
