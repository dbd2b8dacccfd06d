"""Documents from a file of any supported format, streamed."""

import re
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

import pyarrow as pa

from raysrl.core.errors import first_line
from raysrl.files.readers.columnar import read_arrow, read_parquet
from raysrl.files.readers.delimited import read_delimited
from raysrl.files.readers.encoding import as_utf8, is_utf8, with_advice
from raysrl.files.readers.fields import Fields
from raysrl.files.readers.folders import partitions_of
from raysrl.files.readers.json_objects import read_json
from raysrl.files.readers.lines import read_text_lines, read_whole_text
from raysrl.files.readers.rows import (
    START,
    Format,
    Position,
    ReadOptions,
    Reject,
    Row,
    UnreadableError,
)
from raysrl.files.readers.wet import read_wet
from raysrl.files.storage.compression import Codec, DecompressionError, decompressed, split_codec

_ENDINGS: dict[Format, str] = {
    "text": "txt text md markdown",
    "jsonl": "jsonl ndjson jsonlines json",
    "csv": "csv",
    "tsv": "tsv tab",
    "parquet": "parquet pq",
    "arrow": "arrow arrows feather",
    "wet": "wet",
}
_CONVERSIONS = {
    "xlsx xlsm xls ods numbers": "save the sheet as .csv",
    "pdf": "extract the text to .txt, as pdftotext does",
    "html htm xhtml": "extract the text to .txt, as trafilatura does",
    "doc docx odt rtf epub": "save the text as .txt, as pandoc does",
    "srt vtt": "save the spoken lines as .txt, without their numbers and times",
    "mbox eml msg": "write each message's body to .jsonl, under the key text",
    "xml avro orc db sqlite": "export the texts to .jsonl or .parquet",
    "warc wat": "extract each page's text to .jsonl, or take the crawl's .wet files",
    "zip tar tgz 7z rar": "unpack the archive",
}
# What logrotate and Python's logging add to a name: a number, or a date and perhaps a time.
_ROTATION = re.compile(r"(?:\.\d{1,4}|[-.]\d{4}-?\d\d-?\d\d(?:[-_t]\d\d[-\d]*)?)$")
FORMATS = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
_COLUMNAR = {"parquet": read_parquet, "arrow": read_arrow}


class Layout(NamedTuple):
    """`partitions` are the columns that the file's folders give."""

    format: Format
    codec: Codec | None
    partitions: Mapping[str, str | None]

    def is_one_document(self, options: ReadOptions) -> bool:
        return self.format == "text" and options.text_unit == "file"

    def is_splittable(self, options: ReadOptions) -> bool:
        """Whether reading can start at any row, without going through those before it."""
        is_direct = self.codec is None and is_utf8(options.encoding)
        return self.format in _COLUMNAR or (
            is_direct and self.can_grow(options) and self.format != "wet"
        )

    def can_grow(self, options: ReadOptions) -> bool:
        """Whether records can be appended to such a file."""
        return self.format not in _COLUMNAR and not self.is_one_document(options)


def layout_of(address: str, options: ReadOptions) -> Layout | None:
    """What the file's name says it holds, if anything that we read."""
    ending, codec = _ending(address)
    if (found := options.format or FORMATS.get(ending)) is None:
        return None
    # In `x.parquet.gzip`, the ending names the codec inside the file.
    return Layout(found, None if found in _COLUMNAR else codec, partitions_of(address))


def conversion_for(address: str) -> str | None:
    """What to do with a file whose name shows a well-known format that we do not read."""
    ending = _ending(address)[0]
    hints = (hint for endings, hint in _CONVERSIONS.items() if ending in endings.split())
    return next((f"raysrl does not read .{ending}, so convert it: {hint}" for hint in hints), None)


def _ending(address: str) -> tuple[str, Codec | None]:
    """`jsonl` and gzip, for `app.jsonl.gz`, `app.jsonl.1.gz` and `app.jsonl.gz.1`."""
    name, codec = split_codec(_ROTATION.sub("", address.rpartition("/")[2].lower()))
    _, dot, ending = _ROTATION.sub("", name).rpartition(".")
    return ending if dot else "", codec


def read_documents(
    stream: IO[bytes], size: int, layout: Layout, options: ReadOptions, start: Position = START
) -> Iterator[Row | Reject]:
    """Every row from `start`, which is the position of a row that an earlier reading gave."""
    first = start if layout.is_splittable(options) else START
    reached = start
    try:
        for row in _read(stream, size, layout, options, first):
            if row.position.offset >= start.offset:
                yield row if isinstance(row, Row) else _completed(row, size, options)
                reached = Position(row.position.offset + 1, row.position.line + 1)
    except (UnreadableError, DecompressionError) as error:
        reason = str(error)
    except (OSError, UnicodeDecodeError, pa.ArrowException) as error:
        reason = f"not readable as {layout.format} from here on: {first_line(error)}"
    else:
        return
    yield _completed(Reject(reached, reason, ends_file=True), size, options)


def _completed(reject: Reject, size: int, options: ReadOptions) -> Reject:
    rest = size - reject.position.offset if reject.ends_file else 0
    reason = with_advice(reject.reason, options.encoding)
    return reject._replace(reason=reason, size=max(reject.size, rest))


def _read(
    stream: IO[bytes], size: int, layout: Layout, options: ReadOptions, start: Position
) -> Iterator[Row | Reject]:
    fields = Fields(options, layout.partitions)
    if layout.format in _COLUMNAR:
        return _COLUMNAR[layout.format](stream, start, fields) if size else iter(())
    if layout.codec and size:
        stream = decompressed(stream, size, layout.codec)
    if layout.format == "wet":
        return read_wet(stream, fields)
    if start == START:
        stream = as_utf8(stream, options.encoding)
    if layout.format in ("csv", "tsv"):
        return read_delimited(stream, start, fields, "," if layout.format == "csv" else "\t")
    if layout.format != "text":
        return read_json(stream, start, fields)
    if layout.is_one_document(options):
        row = read_whole_text(stream)
        rows = iter([row._replace(size=max(size, row.size))])
    else:
        if start != START:
            stream.seek(start.offset)
        rows = read_text_lines(stream, start)
    kept = fields.kept_from_folders
    return (row._replace(kept=kept) if isinstance(row, Row) else row for row in rows)
