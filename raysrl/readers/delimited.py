"""The reader of CSV and TSV."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import IO

from raysrl.readers.lines import Line, read_lines
from raysrl.readers.rows import (
    MAX_DOCUMENT_BYTES,
    START,
    TOO_LONG,
    Position,
    ReadOptions,
    Reject,
    Row,
    UnreadableError,
    find_columns,
    row_from,
    same_name,
)

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50


def read_delimited(
    stream: IO[bytes], start: Position, options: ReadOptions, usual_separator: str
) -> Iterator[Row | Reject]:
    """The header is the first line that names the text column, and it shows the separator."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_BYTES))
    with closing(read_lines(stream, START)) as lines:  # type: ignore[type-var]
        header = _find_header(lines, options.text_column, usual_separator)
        if header is None:
            return
        if start == START:
            yield from _rows(lines, *header, options)
            return
    stream.seek(start.offset)
    yield from _rows(read_lines(stream, start), *header, options)


def _find_header(lines: Iterator[Line], column: str, usual: str) -> tuple[list[str], str] | None:
    first = None
    for line in islice(lines, _HEADER_WITHIN_LINES):
        for separator in usual + _SEPARATORS:
            with suppress(csv.Error):
                names = next(
                    csv.reader([line.text], delimiter=separator, skipinitialspace=True), []
                )
                if any(same_name(name, column) for name in names):
                    return names, separator
        first = first or line.fault or line.text.strip()[:80]
    if not first and not any(line.fault or line.text.strip() for line in lines):
        return None
    raise UnreadableError(
        f"no header in the first {_HEADER_WITHIN_LINES} lines has a column {column!r}; "
        f"name the column with --text-column (the first line: {first})"
    )


def _rows(
    lines: Iterator[Line], names: list[str], separator: str, options: ReadOptions
) -> Iterator[Row | Reject]:
    columns = find_columns(names, options, need_kept=True)
    while not names[-1].strip():
        names = names[:-1]
    for position, cells in _records(lines, separator):
        if isinstance(cells, str):
            yield Reject(position, cells)
        elif not "".join(cells).strip() or cells[: len(names)] == names:
            continue  # A blank row, or the header again where files were joined.
        elif "".join(cells[len(names) :]).strip() or len(cells) <= names.index(columns.text):
            counts = f"{len(cells)} cells where the header has {len(names)}"
            yield Reject(position, f"{counts}; put text that holds {separator!r} in quotes")
        else:
            values = dict(zip(names, cells, strict=False))
            if columns.id in values:
                values[columns.id] = values[columns.id].strip()
            yield row_from(position, values, columns)


def _records(lines: Iterator[Line], separator: str) -> Iterator[tuple[Position, list[str] | str]]:
    """Each record's cells, or its fault. A stray quote costs its own line, not those after it."""
    unread: deque[Line] = deque()
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := unread.popleft() if unread else next(lines, None):
            taken.append(line)
            if (size := size + len(line.text)) > MAX_DOCUMENT_BYTES + 1:
                raise csv.Error(TOO_LONG)
            yield line.text

    while True:
        taken.clear()
        reader = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True)
        try:
            cells = next(reader, None)
        except csv.Error as error:
            unread.extendleft(reversed(taken[1:]))
            # Many programs write TSV with no quoting at all.
            plain = taken[0].text.removesuffix("\n").split("\t")
            yield taken[0].position, plain if separator == "\t" else f"unbalanced quotes ({error})"
            continue
        if cells is None:
            return
        yield taken[0].position, next((line.fault for line in taken if line.fault), cells)
