"""A shard's record: the pieces of input that it holds, and what became of each.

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
from raysrl.files.storage.addresses import address_in
from raysrl.files.storage.store import StoredFile

_FOOTER_KEY = "raysrl.record"


class Piece(NamedTuple):
    """The rows of one version of a file from `start` up to `end`, or to its last row.

    `weight` estimates the work, in bytes of text.
    """

    file: StoredFile
    start: Position
    end: Position | None
    weight: int

    def overlaps(self, other: "Piece") -> bool:
        return all(a.end is None or b.start < a.end for a, b in ((self, other), (other, self)))


Record = dict[Piece, Counter[str]]


class _StoredPiece(BaseModel):
    address: str
    size: int
    version: str
    start: Position
    end: Position | None
    weight: int
    counts: dict[str, int]


_PIECES = TypeAdapter(list[_StoredPiece])


def key_prefix(source: str) -> str:
    """A document's key is this, and then its offset in the file."""
    return f"{hashlib.sha256(source.encode()).hexdigest()[:20]}-"


def record_to_json(record: Record) -> bytes:
    pieces = [
        {**p.file._asdict(), "start": p.start, "end": p.end, "weight": p.weight, "counts": counts}
        for p, counts in record.items()
    ]
    return json.dumps(pieces, separators=(",", ":")).encode()


def record_from_json(content: bytes) -> Record:
    """Raises ValueError if it is damaged."""
    return {
        Piece(StoredFile(p.address, p.size, p.version), p.start, p.end, p.weight): Counter(p.counts)
        for p in _PIECES.validate_python(json.loads(content))
    }


def add_to_footer(writer: pq.ParquetWriter, record: Record) -> None:
    packed = base64.b64encode(zlib.compress(record_to_json(record)))
    writer.add_key_value_metadata({_FOOTER_KEY: packed})


def record_in(part: pq.ParquetFile) -> Record:
    """Parts of table version 1 have none in their footer. Their rows name the files, at least."""
    if packed := (part.metadata.metadata or {}).get(_FOOTER_KEY.encode()):
        return record_from_json(zlib.decompress(base64.b64decode(packed)))
    record: Record = {}
    for batch in part.iter_batches(columns=["source", "sentence_index"]):
        for source, index in zip(*batch.to_pydict().values(), strict=True):
            # No file has this version, so each is labelled again before its rows go.
            piece = Piece(StoredFile(address_in(source), -1, "unknown"), START, None, 0)
            record.setdefault(piece, Counter()).update(sentences=1, documents=int(index == 0))
    return record
