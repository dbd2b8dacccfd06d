"""Finds a table's header and separator, below any title."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from raysrl.files.readers.fields import same_name
from raysrl.files.readers.lines import Line
from raysrl.files.readers.records import Dialect, Record, Records
from raysrl.files.readers.rows import NOT_UTF8, Quoting, UnreadableError

HEADER_WITHIN_ROWS = 50
_QUOTINGS: tuple[Quoting, ...] = ("double", "backslash", "none")
_SEPARATORS = ",;\t|"
_COMPARED_ROWS, _TITLE_ROWS = 20, 5
# Up to five words, that are no number, date or sentence.
_NAME = re.compile(r"(?![-+$]?\d)(?:\S+\s+){0,4}\S*[^\s.!]")


class Header(NamedTuple):
    """`end` is the offset of the line after it."""

    names: list[str]
    dialect: Dialect
    line: int
    end: int


class _Candidate(NamedTuple):
    """A row that names the column at `place`.

    Each of the `signs` is true of a header, and often false of a title or of a row of data.
    """

    header: Header
    place: int
    below: list[Record]
    follows_a_table: bool
    signs: tuple[bool, ...]


def find_header(head: Sequence[Line], column: str, usual: str, line: int | None) -> Header:
    """The row that names `column`, among a file's first lines or at `line`."""
    if line:
        head = [raw for raw in head if raw.position.line >= line]
    candidates = [
        candidate
        for separator in dict.fromkeys(usual + _SEPARATORS)
        for candidate in _candidates(head, column, separator, separator == usual)
        if line in (None, candidate.header.line)
    ]
    if not candidates:
        raise UnreadableError(_no_column(head, column, line))
    best = max(candidates, key=lambda row: (not row.follows_a_table, row.signs, -row.header.line))
    if best.follows_a_table:
        doubt = f"line {best.header.line} has it, but reads as a row of the table above"
        hint = f"if it is the header, give --header-line {best.header.line}"
        raise UnreadableError(f"{_no_column(head, column, line)}; {doubt}: {hint}")
    if rival := next((other for other in candidates if _is_rival(other, best)), None):
        lines = f"lines {best.header.line} and {rival.header.line} could each be the header"
        raise UnreadableError(f"{lines}; say which with --header-line")
    return best.header


def _candidates(
    head: Sequence[Line], column: str, separator: str, is_usual: bool
) -> Iterator[_Candidate]:
    spaced = {line.position.line: _is_spaced(line.text, separator) for line in head[:200]}
    records = Records(head, Dialect(separator, is_spaced=True))
    filled = (row for row in records if "".join(row.cells).strip())
    rows = list(islice(filled, HEADER_WITHIN_ROWS + _COMPARED_ROWS))
    for index, (position, cells, size, fault, *_) in enumerate(rows[:HEADER_WITHIN_ROWS]):
        places = [place for place, cell in enumerate(cells) if same_name(cell, column)]
        if not places or (len(cells) == 1 and not is_usual):
            continue
        if fault and index == 0:
            raise UnreadableError(fault)
        below = rows[index + 1 : index + 1 + _COMPARED_ROWS]
        is_spaced, width = spaced.get(position.line, False), len(cells)
        widths = Counter(len(row.cells) for row in below)
        signs = (
            # Rows that are quoted in another way, or broken, may outnumber the others.
            not below or widths[width] >= (1 if index == 0 and width > 1 else max(widths.values())),
            _are_names(cells),
            not is_spaced or all(spaced.get(row.position.line) for row in below[:1]),
            _is_row(rows[index], width),
        )
        above = [
            row
            for row in rows[:index]
            if _is_row(row, width) and (is_spaced or not spaced.get(row.position.line))
        ]
        follows_a_table = bool(above) and (
            not signs[1] or not (_is_set_apart(rows[index - 1 : index + 2]) or _is_title(above))
        )
        is_spaced = is_spaced or (separator != "\t" and _has_spaced_quotes(head, separator))
        is_quoted = any(line.position == position and '"' in line.text for line in head)
        may_be_unquoted = separator == "\t" and not is_quoted
        dialect = Dialect(separator, is_spaced, width, _QUOTINGS[: 2 + may_be_unquoted])
        header = Header(cells, dialect, position.line, position.offset + size)
        yield _Candidate(header, places[0], below, follows_a_table, signs)


def _is_spaced(text: str, separator: str) -> bool:
    return 0 < text.count(separator) == text.count(f"{separator} ")


def _has_spaced_quotes(head: Sequence[Line], separator: str) -> bool:
    """Whether a space comes before some quoted cell, as in `1, "Hello, you"`, typed by hand."""
    typed = re.compile(rf'[^"]*[{separator}] +"[^"]')
    records = Records(head[:_COMPARED_ROWS], Dialect(separator))
    starts = {row.position for row in records if not row.fault}
    return any(typed.match(line.text) for line in head[:_COMPARED_ROWS] if line.position in starts)


def _are_names(cells: Sequence[str]) -> bool:
    return all(_NAME.fullmatch(cell.strip()) for cell in cells if cell.strip())


def _is_row(record: Record, width: int) -> bool:
    """Whether it fills a row of that width, unlike a title that is padded with empty cells."""
    return len(record.cells) == width and sum(map(bool, record.cells)) >= min(2, width)


def _is_title(above: Sequence[Record]) -> bool:
    """Whether the rows above are one title: a phrase, a date, or labels over groups of columns."""
    cells = above[0].cells
    is_phrase = len(cells) == 1 and " " in cells[0]
    return len(above) == 1 and (is_phrase or not _are_names(cells) or not all(cells[1:]))


def _is_set_apart(rows: Sequence[Record]) -> bool:
    """Whether the middle row has a blank line above it, and none below."""
    gaps = [
        second.position.line - first.position.line - 1 - "".join(first.cells).count("\n")
        for first, second in pairwise(rows)
    ]
    return gaps[0] > 0 and not any(gaps[1:])


def _is_rival(other: _Candidate, best: _Candidate) -> bool:
    """Whether `other` may be the true header: it is just below `best`, over longer texts."""

    def length(place: int) -> int:
        return sum(len("".join(row.cells[place : place + 1])) for row in other.below)

    is_next = any(row.position.line == other.header.line for row in best.below[:_TITLE_ROWS])
    is_alike = other.header.dialect.separator == best.header.dialect.separator
    return is_next and is_alike and all(other.signs) and length(other.place) > length(best.place)


def _no_column(head: Sequence[Line], column: str, line: int | None) -> str:
    first = next((raw for raw in head if raw.fault or raw.text.strip()), None)
    if first and first.fault == NOT_UTF8:
        return NOT_UTF8
    shown = first.fault or first.text.strip()[:80] if first else "nothing"
    where = f"line {line}" if line else f"the first {HEADER_WITHIN_ROWS} rows"
    return (
        f"no column {column!r} in a header in {where}; "
        f"name the column with --text-column (the first line: {shown})"
    )
