"""The readers of plain text, and the bounded lines that CSV and annotated files are read in."""

import io
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from raysrl.files.readers.rows import (
    MAX_DOCUMENT_BYTES,
    NOT_UTF8,
    START,
    TOO_LONG,
    Position,
    Reject,
    Row,
)

_NULS_BETWEEN = re.compile(rb"(?:[^\0]\0{1,3}){3}|^\0{0,3}[^\0]\0{1,3}[^\0]\0{0,3}$")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Line(NamedTuple):
    """A line of `size` bytes. `text` ends in a plain newline, if it has any.

    Bad bytes stay in `text`, as lone surrogates, so that the quotes around them still count.
    """

    position: Position
    text: str
    size: int
    fault: str | None


def read_lines(stream: IO[bytes], start: Position) -> Iterator[Line]:
    """The lines from `start`, where the stream must already be. Only LF, CRLF and CR end one."""
    # Latin-1 maps bytes to characters one to one, so that lengths are byte counts.
    source = io.TextIOWrapper(stream, encoding="latin-1", newline="")
    offset, number, _ = start
    try:
        while raw := source.readline(MAX_DOCUMENT_BYTES + 2):
            size, text, fault = len(raw), raw.rstrip("\r\n"), None
            if len(text) > MAX_DOCUMENT_BYTES:
                text, fault = "", TOO_LONG
                while not raw.endswith(("\r", "\n")) and (raw := source.readline(2**20)):
                    size += len(raw)
            else:
                text += "\n" * (len(text) < size)
                if not text.isascii():
                    text = text.encode("latin-1").decode("utf-8-sig", "surrogateescape")
                    fault = NOT_UTF8 if _UNDECODED.search(text) else None
            yield Line(Position(offset, number), text, size, fault)
            offset, number = offset + size, number + 1
    finally:
        if not stream.closed:
            source.detach()


def read_whole_text(stream: IO[bytes]) -> Row | Reject:
    content = stream.read(MAX_DOCUMENT_BYTES + 1)
    size = len(content)
    if size > MAX_DOCUMENT_BYTES:
        hint = "if each line is a document, use --text-unit line"
        return Reject(START, f"{TOO_LONG}; {hint}", size=size)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = 1 + error.object.count(b"\n", 0, error.start)
        return Reject(Position(0, line), NOT_UTF8, size=size)
    return Reject(START, NOT_UTF8, size=size) if is_wide(content) else Row(START, text, size=size)


def read_text_lines(stream: IO[bytes], start: Position) -> Iterator[Row | Reject]:
    for position, text, size, fault in read_lines(stream, start):
        if fault:
            yield Reject(position, fault, size=size)
        elif text.strip():
            yield Row(position, text.removesuffix("\n"), size=size)


def is_wide(content: bytes) -> bool:
    """Whether it seems UTF-16 or UTF-32, whose NULs between letters are also valid UTF-8."""
    return bool(_NULS_BETWEEN.search(content[:4096]))
