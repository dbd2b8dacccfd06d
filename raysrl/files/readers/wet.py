"""The reader of WET files, in which Common Crawl gives the text of each page."""

from collections.abc import Iterator
from typing import IO

from raysrl.core.errors import first_line
from raysrl.files.readers.fields import Fields
from raysrl.files.readers.rows import (
    MAX_DOCUMENT_BYTES,
    TOO_LONG,
    Position,
    Reject,
    Row,
    UnreadableError,
)


def read_wet(stream: IO[bytes], fields: Fields) -> Iterator[Row | Reject]:
    """A row for each page. Its columns are `text`, its URL as `id`, and its WARC headers."""
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    try:
        for index, record in enumerate(WARCIterator(stream, no_record_parse=True)):
            position, headers, size = Position(index, index + 1), record.rec_headers, record.length
            content = record.raw_stream.read(MAX_DOCUMENT_BYTES + 1) if size else b""
            if not headers.get_header("Content-Length") or len(content) < min(
                size, MAX_DOCUMENT_BYTES + 1
            ):
                raise UnreadableError("a record is cut short, so this is not a whole WET file")
            if record.rec_type == "response":
                raise UnreadableError("a WARC file of raw pages; take the crawl's .wet files")
            if size > MAX_DOCUMENT_BYTES:
                yield Reject(position, TOO_LONG, size=size)
            elif record.rec_type == "conversion":
                page = {"text": content, "id": headers.get_header("WARC-Target-URI")}
                yield fields.row(position, dict(headers.headers) | page, size)
    except ArchiveLoadFailed as error:
        raise UnreadableError(f"not a WET file from here on: {first_line(error)[:200]}") from None
