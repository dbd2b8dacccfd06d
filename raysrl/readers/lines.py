"""Readers of plain text and JSONL, and the bounded lines that they and CSV are read in."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import IO, NamedTuple

from raysrl.readers.rows import (
    MAX_DOCUMENT_BYTES,
    NOT_UTF8,
    START,
    TOO_LONG,
    Position,
    ReadOptions,
    Reject,
    Row,
    UnreadableError,
    find_columns,
    row_from,
)


class Line(NamedTuple):
    """`text` ends in a plain newline, if any. It is empty when there is a `fault`."""

    position: Position
    text: str
    fault: str | None = None


def read_lines(stream: IO[bytes], start: Position) -> Iterator[Line]:
    """Only LF, CRLF and CR end a line. The stream must already be at `start`."""
    # Latin-1 maps bytes to characters one to one, so that lengths are byte counts and a bad byte
    # spoils only its own line.
    source = io.TextIOWrapper(stream, encoding="latin-1", newline="")
    offset, number, _ = start
    try:
        while raw := source.readline(MAX_DOCUMENT_BYTES + 2):
            position = Position(offset, number)
            offset, number = offset + len(raw), number + 1
            body = raw.rstrip("\r\n")
            if len(body) > MAX_DOCUMENT_BYTES:
                yield Line(position, "", TOO_LONG)
                while not raw.endswith(("\r", "\n")) and (raw := source.readline(2**20)):
                    offset += len(raw)
                continue
            content = body.encode("latin-1")
            if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and number == 2:
                raise UnreadableError(NOT_UTF8)
            try:
                yield Line(position, content.decode("utf-8-sig") + "\n" * (body != raw))
            except UnicodeDecodeError:
                yield Line(position, "", NOT_UTF8)
    finally:
        if not stream.closed:
            source.detach()


def read_whole_text(stream: IO[bytes]) -> Row | Reject:
    content = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        hint = "if each line is a document, use --text-unit line"
        return Reject(START, f"{TOO_LONG}; {hint}")
    try:
        return Row(START, io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read())
    except UnicodeDecodeError as error:
        return Reject(Position(0, 1 + error.object.count(b"\n", 0, error.start)), NOT_UTF8)


def read_text_lines(stream: IO[bytes], start: Position) -> Iterator[Row | Reject]:
    for position, text, fault in read_lines(stream, start):
        if fault:
            yield Reject(position, fault)
        elif text.strip():
            yield Row(position, text.removesuffix("\n"))


def read_jsonl(stream: IO[bytes], start: Position, options: ReadOptions) -> Iterator[Row | Reject]:
    for line in read_text_lines(stream, start):
        yield line if isinstance(line, Reject) else _json_row(line, options)


def _json_row(line: Row, options: ReadOptions) -> Row | Reject:
    try:
        values = json.loads(line.text, strict=False)
        if not isinstance(values, dict):
            raise UnreadableError("not a JSON object; JSONL has one object on each line")
        return row_from(line.position, values, find_columns(values, options, need_kept=False))
    except json.JSONDecodeError as error:
        reason = f"not valid JSON at column {error.colno} ({error.msg})"
        return Reject(line.position, f"{reason}; JSONL has one whole object on each line")
    except RecursionError:
        return Reject(line.position, "JSON nested past the limit of about 900 levels")
    except (UnreadableError, ValueError) as error:
        return Reject(line.position, str(error))
