"""What the readers of input files share: their options, results and limits."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

MAX_DOCUMENT_BYTES = 32 * 2**20
TOO_LONG = f"longer than the limit of {MAX_DOCUMENT_BYTES // 2**20} MiB"
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"

Format = Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"]
Quoting = Literal["double", "backslash", "none"]
_DEFAULT_ID_COLUMN = "id"


@dataclass(frozen=True)
class ReadOptions:
    """With no `id_column`, a column called `id` is used where there is one."""

    format: Format | None = None
    text_column: str = "text"
    id_column: str | None = None
    keep_columns: tuple[str, ...] = ()
    text_unit: Literal["file", "line"] = "file"
    encoding: str | None = None
    quoting: Quoting | None = None
    header_line: int | None = None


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
    position: Position
    text: str
    id: str | None = None
    kept: tuple[str | None, ...] = ()
    size: int = 0


class Reject(NamedTuple):
    """`ends_file` says that nothing from here on could be read."""

    position: Position
    reason: str
    ends_file: bool = False
    size: int = 0


class UnreadableError(Exception):
    """The cause for which a row, or the rest of a file, cannot be read."""


class Columns(NamedTuple):
    """The wanted columns, as one file or row spells them."""

    text: str
    id: str | None
    kept: tuple[str | None, ...]


def find_columns(names: Iterable[str], options: ReadOptions, *, need_kept: bool) -> Columns:
    """An exact name wins; otherwise letter case and surrounding spaces do not matter."""
    names = list(names)

    def find(wanted: str, needed: bool) -> str | None:
        matches = [name for name in names if name == wanted] or [
            name for name in names if same_name(name, wanted)
        ]
        if len(matches) > 1:
            raise UnreadableError(f"{len(matches)} columns are called {wanted!r}")
        if needed and not matches:
            found = ", ".join(repr(name[:40]) for name in names[:12]) or "none"
            raise UnreadableError(f"no column {wanted!r}; the columns are {found}")
        return matches[0] if matches else None

    return Columns(
        find(options.text_column, True) or "",
        find(options.id_column or _DEFAULT_ID_COLUMN, options.id_column is not None),
        tuple(find(name, need_kept) for name in options.keep_columns),
    )


def same_name(first: str, second: str) -> bool:
    return first.strip().casefold() == second.strip().casefold()


def row_from(position: Position, values: Mapping[str, Any], columns: Columns) -> Row | Reject:
    text = values.get(columns.text)
    if not isinstance(text, str):
        found = "null" if text is None else f"of type {type(text).__name__}"
        return Reject(position, f"{columns.text!r} is {found}, not a string")
    id_, *kept = (
        _as_text(values.get(name)) if name else None for name in (columns.id, *columns.kept)
    )
    try:
        size = max(len(each.encode()) for each in (text, id_, *kept) if each is not None)
    except UnicodeEncodeError:
        return Reject(position, "holds half of a surrogate pair, which is not Unicode text")
    if size > MAX_DOCUMENT_BYTES:
        return Reject(position, TOO_LONG)
    return Row(position, text, id_ or None, tuple(kept))


def _as_text(value: Any) -> str | None:
    """Ids and kept columns are strings whatever the input, so every shard has one schema."""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)
