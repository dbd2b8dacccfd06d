"""Documents from a file of any supported format, streamed."""

import io
from collections.abc import Iterator
from typing import IO, NamedTuple

import pyarrow as pa

from raysrl.errors import first_line
from raysrl.readers.delimited import read_delimited
from raysrl.readers.lines import read_jsonl, read_text_lines, read_whole_text
from raysrl.readers.parquet import read_parquet
from raysrl.readers.rows import (
    MAX_DOCUMENT_BYTES,
    START,
    Format,
    Position,
    ReadOptions,
    Reject,
    Row,
    UnreadableError,
)

FORMATS: dict[str, Format] = {
    "txt": "text",
    "text": "text",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "csv": "csv",
    "tsv": "tsv",
    "parquet": "parquet",
}
_CODECS = {"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd"}
# Real text shrinks about fourfold. Small files get a floor, since they may be very repetitive.
_MAX_EXPANSION, _EXPANSION_FLOOR_BYTES = 100, 2 * MAX_DOCUMENT_BYTES


class Layout(NamedTuple):
    format: Format
    codec: str | None

    def is_one_document(self, options: ReadOptions) -> bool:
        return self.format == "text" and options.text_unit == "file"

    def is_splittable(self, options: ReadOptions) -> bool:
        return self.codec is None and not self.is_one_document(options)


def layout_of(address: str, options: ReadOptions) -> Layout | None:
    """What the file's name says it holds, if anything that we read."""
    endings = address.rpartition("/")[2].lower().split(".")[1:]
    codec = _CODECS[endings.pop()] if endings and endings[-1] in _CODECS else None
    found = options.format or (FORMATS.get(endings[-1]) if endings else None)
    # In `x.parquet.gzip`, the ending names the codec inside the file.
    return Layout(found, None if found == "parquet" else codec) if found else None


def read_documents(
    stream: IO[bytes], size: int, layout: Layout, options: ReadOptions, start: Position = START
) -> Iterator[Row | Reject]:
    """Every row from `start`, which is the position of a row that an earlier reading gave."""
    reached = start
    try:
        for row in _read(stream, size, layout, options, start) if size else ():
            yield row
            reached = Position(row.position.offset + 1, row.position.line + 1)
    except UnreadableError as error:
        yield Reject(reached, str(error), ends_file=True)
    except (OSError, pa.ArrowException) as error:
        reason = f"not readable as {layout.codec or layout.format} from here on"
        yield Reject(reached, f"{reason}: {first_line(error)}", ends_file=True)


def _read(
    stream: IO[bytes], size: int, layout: Layout, options: ReadOptions, start: Position
) -> Iterator[Row | Reject]:
    if layout.format == "parquet":
        return read_parquet(stream, start, options)
    if layout.codec:
        stream = io.BufferedReader(_Decompressed(stream, size, layout.codec), 2**16)
    if layout.format in ("csv", "tsv"):
        return read_delimited(stream, start, options, "," if layout.format == "csv" else "\t")
    if start != START:
        stream.seek(start.offset)
    if layout.format == "jsonl":
        return read_jsonl(stream, start, options)
    if layout.is_one_document(options):
        return iter([read_whole_text(stream)])
    return read_text_lines(stream, start)


class _Decompressed(io.RawIOBase):
    def __init__(self, stream: IO[bytes], size: int, codec: str) -> None:
        self._source = pa.CompressedInputStream(stream, codec)
        self._allowance = max(_MAX_EXPANSION * size, _EXPANSION_FLOOR_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count: int = self._source.readinto(buffer)
        self._allowance -= count
        if self._allowance < 0:
            raise UnreadableError(f"expands past the limit of {_MAX_EXPANSION} times its size")
        return count
