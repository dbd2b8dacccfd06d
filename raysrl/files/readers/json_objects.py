"""The reader of JSON objects: one to a line, indented, run together, or in an array."""

import json
import re
from collections.abc import Iterator
from typing import IO

from raysrl.files.readers.fields import Fields
from raysrl.files.readers.rows import (
    MAX_DOCUMENT_BYTES,
    NOT_UTF8,
    START,
    TOO_DEEP,
    TOO_LONG,
    Position,
    Reject,
    Row,
    UnreadableError,
)

_WINDOW_BYTES, _CHUNK_BYTES = 2**12, 2**16
# No literal or escape is longer, so an earlier error is not due to where the window ends.
_LONGEST_LITERAL = 12
_DEEPEST_INDENT = 256
# BOMs come where files were joined, and RS before each object of a JSON text sequence.
_BETWEEN = re.compile(rb"(?:[\s,\x1e]|\xef\xbb\xbf)*+")
_ARRAY_OF_OBJECTS = re.compile(rb"\[\s*[{\]]")
_LINE_END = re.compile(rb"\r\n?|\n")
_INDENT = re.compile(rb"[ \t]*")
# Outside a string, this occurs only between two records. Inside one, its quotes would be escaped.
_NEXT_ON_LINE = re.compile(rb'\}[ \t]*(?=\{"[^"\\\r\n]{1,100}"[ \t]*:)')
_OPENING = re.compile(rb'\{\s*"[^"]{1,100}"')
_OVERLAP_BYTES = 256
_decode = json.JSONDecoder(strict=False).raw_decode


def read_json(stream: IO[bytes], start: Position, fields: Fields) -> Iterator[Row | Reject]:
    """An array's items are read one at a time, as if they stood alone."""
    source = _Source(stream, START)
    source.skip_between()
    in_array = False
    if start != START:
        in_array = bool(_ARRAY_OF_OBJECTS.match(source.peek(_WINDOW_BYTES)))
        source = _Source.resumed(stream, start)
    while head := source.skip_between():
        if head.startswith(b"]") or _ARRAY_OF_OBJECTS.match(head):
            in_array = head.startswith(b"[")
            source.skip(1)
            continue
        position, column = source.begin_record(), source.column
        try:
            value, size, is_utf8 = _next_value(source)
            if not isinstance(value, dict | list) and not in_array:
                is_encoded = isinstance(value, str) and value.startswith("{")
                raise UnreadableError("not a JSON object" + ", but one encoded twice" * is_encoded)
        except UnreadableError as error:
            records = _skip_broken_record(source, column)
            in_array = in_array and bool(source.peek(1))
            yield Reject(position, str(error), False, source.offset - position.offset, records)
            continue
        source.skip(size)
        if not is_utf8:
            yield Reject(position, NOT_UTF8, size=size)
        elif isinstance(value, dict):
            yield fields.row(position, value, size)
        else:
            yield Reject(position, 'not a JSON object, such as {"text": "..."}', size=size)
    if in_array:
        yield Reject(source.begin_record(), "the array has no `]`, so the file is cut short", True)


def _next_value(source: "_Source") -> tuple[object, int, bool]:
    """The value, its size and whether it is UTF-8, from a window that grows until it is whole."""
    wanted = _WINDOW_BYTES
    while True:
        window = source.peek(wanted)
        text = window.decode(errors="surrogateescape")
        try:
            value, end = _decode(text)
            break
        except json.JSONDecodeError as error:
            is_cut = (
                error.msg.startswith("Unterminated") or error.pos >= len(text) - _LONGEST_LITERAL
            )
            if not is_cut or len(window) < wanted:
                where = f"character {error.pos + 1} of the record"
                raise UnreadableError(
                    f"not valid JSON at {where} ({error.msg.removesuffix(' at')})"
                ) from None
        except RecursionError:
            raise UnreadableError(TOO_DEEP) from None
        except ValueError:
            raise UnreadableError("holds a number with too many digits") from None
        if wanted > MAX_DOCUMENT_BYTES:
            raise UnreadableError(TOO_LONG)
        wanted = min(4 * wanted, MAX_DOCUMENT_BYTES + 1)
    try:
        return value, len(text[:end].encode()), True
    except UnicodeEncodeError:
        return value, len(text[:end].encode(errors="surrogateescape")), False


def _skip_broken_record(source: "_Source", column: int) -> int:
    """Skip to where a record must start. Returns how many seem to have been skipped.

    Objects that are nested in the broken one are no documents, so they are skipped with it.
    """
    opening, records = _OPENING.match(source.peek(_WINDOW_BYTES)), 0
    while window := source.peek(_WINDOW_BYTES):
        line_end = _LINE_END.search(window)
        end = line_end.end() if line_end else len(window)
        if neighbour := _NEXT_ON_LINE.search(window, 0, end):
            end = neighbour.end()
        elif not line_end and end == _WINDOW_BYTES:
            end -= _OVERLAP_BYTES
        records += window.count(opening[0], 0, end) if opening else 0
        source.skip(end)
        if neighbour or (line_end and not _is_within(source, column)):
            break
    return max(1, records)


def _is_within(source: "_Source", column: int) -> bool:
    """Whether the next line goes on with the object or array that began at that column."""
    line = source.peek(_DEEPEST_INDENT + 2)
    indent = _matched(_INDENT, line)
    goes_on = indent > column or line[indent : indent + 1] in b'"}\r\n'
    return goes_on and not line.startswith(b'"{')


def _matched(pattern: re.Pattern[bytes], content: bytes) -> int:
    match = pattern.match(content)
    return match.end() if match else 0


class _Source:
    """A stream's next bytes, and where they are."""

    def __init__(self, stream: IO[bytes], start: Position) -> None:
        self._stream, self._buffer, self._after_cr = stream, bytearray(), False
        self.offset, self._line, self._item = start
        self.column = 0

    @classmethod
    def resumed(cls, stream: IO[bytes], start: Position) -> "_Source":
        before = min(start.offset, _DEEPEST_INDENT)
        stream.seek(start.offset - before)
        source = cls(stream, start)
        source.column = len(_LINE_END.split(stream.read(before))[-1])
        return source

    def peek(self, size: int) -> bytes:
        # One read at a time, so that a damaged file gives all that lies before the damage.
        while len(self._buffer) < size and (chunk := self._stream.read1(_CHUNK_BYTES)):  # type: ignore[attr-defined]
            self._buffer += chunk
        return bytes(self._buffer[:size])

    def begin_record(self) -> Position:
        self._item += 1
        return Position(self.offset, self._line, self._item - 1)

    def skip(self, size: int) -> None:
        skipped = self._buffer[:size]
        del self._buffer[:size]
        self.offset += size
        last = max(skipped.rfind(b"\n"), skipped.rfind(b"\r"))
        self.column = min(self.column + size if last < 0 else size - last - 1, _DEEPEST_INDENT)
        if last >= 0:
            self._line += skipped.count(b"\n") + skipped.count(b"\r") - skipped.count(b"\r\n")
            self._line -= self._after_cr and skipped.startswith(b"\n")
            self._item = 0
        self._after_cr = skipped.endswith(b"\r")

    def skip_between(self) -> bytes:
        """The bytes from the next bracket or value on."""
        while size := _matched(_BETWEEN, head := self.peek(_WINDOW_BYTES)):
            self.skip(size)
        return head
