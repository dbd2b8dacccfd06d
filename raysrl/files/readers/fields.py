"""From a record's fields to a document: which are its text, id and kept columns, as strings."""

import json
import math
import re
import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from decimal import Decimal

from raysrl.files.readers.rows import (
    MAX_DOCUMENT_BYTES,
    NOT_UTF8,
    TOO_DEEP,
    TOO_LONG,
    Position,
    ReadOptions,
    Reject,
    Row,
    UnreadableError,
)

_DEFAULT_ID_COLUMN = "id"
_ABSENT = object()
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\0-\b\x0e-\x1f]")
_UUID_BYTES = 16


def same_name(first: str, second: str) -> bool:
    return first.strip().casefold() == second.strip().casefold()


def find_name(names: Collection[str], wanted: str) -> str | None:
    """An exact name wins; otherwise letter case and surrounding spaces do not matter."""
    matches = [name for name in names if name == wanted] or [
        name for name in names if same_name(str(name), wanted)
    ]
    if len(matches) > 1:
        raise UnreadableError(f"{len(matches)} columns are called {wanted!r}")
    return matches[0] if matches else None


def first_step(names: Collection[str], path: str) -> tuple[str, str] | None:
    """The name that a dotted path starts with, and the rest. A name may itself hold dots."""
    steps = path.split(".")
    for count in range(len(steps), 0, -1):
        if (name := find_name(names, ".".join(steps[:count]))) is not None:
            return name, ".".join(steps[count:])
    return None


class Fields:
    """`partitions` are the columns that a file's folders give. The file's own come first."""

    def __init__(self, options: ReadOptions, partitions: Mapping[str, str | None]) -> None:
        self.options, self._partitions = options, partitions
        self._id = options.id_column or _DEFAULT_ID_COLUMN
        self.paths = (options.text_column, self._id, *options.keep_columns)
        self._needed = {options.text_column: "--text-column"}
        if options.id_column is not None and find_name(partitions, self._id) is None:
            self._needed[self._id] = "--id-column"
        self.kept_from_folders = tuple(map(self._from_folders, options.keep_columns))

    def columns_in(self, names: Collection[str]) -> dict[str, tuple[str, str]]:
        """The first step of each path that a table with these columns has."""
        steps = {path: step for path in self.paths if (step := first_step(names, path))}
        self._require(steps, names)
        return steps

    def row(self, position: Position, record: Mapping[str, object], size: int) -> Row | Reject:
        try:
            found = {path: _at(record, path) for path in self.paths}
            self._require([path for path in found if found[path] is not _ABSENT], record)
            text = self._text(found[self.options.text_column])
            id_ = found[self._id]
            if id_ is _ABSENT:
                id_ = self.options.id_column and self._from_folders(self._id)
            kept = tuple(
                otherwise if found[path] is _ABSENT else _as_text(found[path])
                for path, otherwise in zip(self.paths[2:], self.kept_from_folders, strict=True)
            )
            id_ = _as_text(_whole(id_))
            if (
                max(len(value.encode()) for value in (text, id_ or "", *filter(None, kept)))
                > MAX_DOCUMENT_BYTES
            ):
                raise UnreadableError(TOO_LONG)
        except UnreadableError as error:
            return Reject(position, str(error), size=size)
        except RecursionError:
            return Reject(position, TOO_DEEP, size=size)
        return Row(position, text, id_ or None, kept, size)

    def _from_folders(self, wanted: str) -> str | None:
        name = find_name(self._partitions, wanted)
        return None if name is None else _as_text(self._partitions[name])

    def _require(self, found: Collection[str], names: Collection[str]) -> None:
        for path, option in self._needed.items():
            if path not in found:
                listed = ", ".join(repr(name[:40]) for name in list(names)[:12]) or "none"
                hint = f"name another with {option}, and a nested one like meta.body"
                raise UnreadableError(f"no column {path!r}; the columns are {listed}; {hint}")

    def _text(self, value: object) -> str:
        if isinstance(value, str):
            return _mended(value)
        if isinstance(value, bytes):  # Older writers store strings as plain bytes.
            try:
                return _mended(value.decode(self.options.encoding or "utf-8"))
            except UnicodeError:
                raise UnreadableError(NOT_UTF8) from None
        found = "null" if value is None else f"of type {type(value).__name__}"
        if isinstance(value, dict | list):
            found += " (--text-column reaches into one with a dot)"
        raise UnreadableError(f"{self.options.text_column!r} is {found}, not a string")


def _at(value: object, path: str) -> object:
    while path and value is not None:
        index, _, rest = path.partition(".")
        if isinstance(value, dict) and path in value:
            return value[path]
        if isinstance(value, dict) and (step := first_step(value, path)):
            value, path = value[step[0]], step[1]
        elif isinstance(value, list) and index.isdecimal() and int(index) < len(value):
            value, path = value[int(index)], rest
        else:
            return _ABSENT
    return value


def _whole(value: object) -> object:
    """7 for 7.0. pandas turns a column of whole numbers into floats as soon as one is missing."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_text(value: object) -> str | None:
    """An id or kept value as a string, whatever its type, so that every shard has one schema."""
    if value is None or (isinstance(value, float | Decimal) and math.isnan(value)):
        return None
    if isinstance(value, bool | list | dict):
        return _mended(json.dumps(value, ensure_ascii=False, default=_as_text))
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            if not _CONTROL.search(text := value.decode()):
                return text
        return str(uuid.UUID(bytes=value)) if len(value) == _UUID_BYTES else value.hex()
    return _mended(str(value))


def _mended(text: str) -> str:
    """Replaces lone surrogates. Text that was cut to a length in UTF-16 may end in one."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
