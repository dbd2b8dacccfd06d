"""What the readers of input files share: their options, results and limits."""

import io
from dataclasses import dataclass
from typing import Literal, NamedTuple

from raysrl.core.errors import RaysrlError

MAX_DOCUMENT_BYTES = 32 * 2**20
TOO_LONG = f"longer than the limit of {MAX_DOCUMENT_BYTES // 2**20} MiB"
TOO_DEEP = "nested past the limit of about 900 levels"
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"

Format = Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "wet"]
Quoting = Literal["double", "backslash", "none", "postgres"]


@dataclass(frozen=True)
class ReadOptions:
    """With no `id_column`, a column called `id` is used where there is one.

    With no `quoting` or `header_line`, the start of each CSV or TSV file shows them.
    """

    format: Format | None = None
    text_column: str = "text"
    id_column: str | None = None
    keep_columns: tuple[str, ...] = ()
    text_unit: Literal["file", "line"] = "file"
    encoding: str | None = None
    quoting: Quoting | None = None
    header_line: int | None = None

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, ValueError):
            known = "not an encoding that Python knows, such as cp1252 or utf-16"
            raise RaysrlError(f"--encoding {self.encoding}: {known}") from None


class Position(NamedTuple):
    """Where a row starts. `offset` grows with each row, and is its byte in a file of lines.

    `line` counts from 1, and counts rows in Parquet and Arrow. `item` is how many rows start
    before this one on its line, as in a JSON array.
    """

    offset: int
    line: int
    item: int = 0

    @property
    def place(self) -> str:
        """`7` for the first row on line 7, and `7#2` for the second."""
        return f"{self.line}#{self.item + 1}" if self.item else str(self.line)


START = Position(0, 1)


class Row(NamedTuple):
    """A document, whose text may be empty. `size` is the bytes that its record takes."""

    position: Position
    text: str
    id: str | None = None
    kept: tuple[str | None, ...] = ()
    size: int = 0


class Reject(NamedTuple):
    """Input that gave no document: `size` bytes of it, which seem to hold this many `records`.

    `ends_file` says that nothing from here on could be read, however much is left.
    """

    position: Position
    reason: str
    ends_file: bool = False
    size: int = 0
    records: int = 1


class UnreadableError(Exception):
    """The cause for which a row, or the rest of a file, cannot be read."""
