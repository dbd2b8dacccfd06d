"""The reader of CSV and TSV."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from raysrl.files.readers.fields import Fields
from raysrl.files.readers.header import Header, find_header
from raysrl.files.readers.lines import Line, read_lines
from raysrl.files.readers.records import NULL, Dialect, Record, Records
from raysrl.files.readers.rows import START, Position, Quoting, Reject, Row, UnreadableError

# The header and the way of quoting are looked for in this much of a file.
_HEAD_LINES, _HEAD_BYTES = 1000, 2**20
_NULL_CELL = re.compile(r"(?:^|\t)\\N(?:\t|$)")
_IS_POSTGRES = (
    "a cell is \\N, as in PostgreSQL's text format; if it is that, give the file a header, "
    "and add --quoting postgres"
)
_ANOTHER_HEADER = "a header with other columns, as if unlike files were joined; keep them apart"
_ANY_SEPARATOR = re.compile(r"[,;\t|]")


def read_head(lines: Iterator[Line], from_line: int = 1) -> list[Line]:
    """The first lines from the first that is not blank, or none if all are."""
    head: list[Line] = []
    size = 0
    for line in lines:
        if head or (line.position.line >= from_line and (line.fault or line.text.strip())):
            head.append(line)
            if (size := size + line.size) >= _HEAD_BYTES or len(head) == _HEAD_LINES:
                break
    return head


def read_delimited(
    stream: IO[bytes], start: Position, fields: Fields, usual_separator: str
) -> Iterator[Row | Reject]:
    options = fields.options
    lines = read_lines(stream, START)
    head = read_head(lines, options.header_line or 1)
    if not head and (options.header_line or 1) == 1:
        return
    if not options.quoting and any(_NULL_CELL.search(line.text) for line in head):
        raise UnreadableError(_IS_POSTGRES)
    header = find_header(head, options.text_column, usual_separator, options.header_line)
    body = [line for line in head if line.position.offset >= header.end]
    quotings = (options.quoting,) if options.quoting else _likeliest(body, header.dialect)
    dialect = header.dialect._replace(quotings=quotings)
    if start != START:
        stream.seek(start.offset)
        body, lines = [], read_lines(stream, start)
    yield from _rows(Records(chain(body, lines), dialect), header, fields)


def _likeliest(lines: list[Line], dialect: Dialect) -> tuple[Quoting, ...]:
    """The ways of quoting under which the fewest of these lines' records are broken."""
    if not any('"' in line.text for line in lines):
        return dialect.quotings
    misfits = {
        q: Records(lines, dialect._replace(quotings=(q,))).misfits() for q in dialect.quotings
    }
    return tuple(quoting for quoting in misfits if misfits[quoting] == min(misfits.values()))


def _rows(records: Iterable[Record], header: Header, fields: Fields) -> Iterator[Row | Reject]:
    names, separator = header.names, header.dialect.separator
    steps = fields.columns_in(names)
    places = {name: names.index(name) for name, _ in steps.values()}
    text_place = places[steps[fields.options.text_column][0]]
    id_name = steps.get(fields.paths[1], (None,))[0]
    named = max(place for place, name in enumerate(names) if name.strip()) + 1
    # Empty cells past the header are padding, unless a separator in the text pushed them there.
    most = None if text_place == named - 1 else len(names)
    for position, cells, size, fault, ends_file, lines in _joined(_filled(records, names), named):
        if fault:
            yield Reject(position, fault, ends_file, size, lines)
            if ends_file:
                return
        elif cells[text_place : text_place + 1] == [NULL] and not fields.options.quoting:
            yield Reject(position, _IS_POSTGRES, size=size)
        elif "".join(cells[named:]).strip() or not text_place < len(cells) <= (most or len(cells)):
            counts = f"{len(cells)} cells where the header has {named}"
            hint = f"put text that holds {separator!r} or a line break in quotes"
            yield Reject(position, f"{counts}; {hint}", size=size)
        else:
            cells += [""] * (named - len(cells))
            values = {name: cells[place] for name, place in places.items()}
            if id_name and places[id_name] != text_place:
                values[id_name] = values[id_name].strip()
            yield fields.row(position, values, size)


def _filled(records: Iterable[Record], names: list[str]) -> Iterator[Record]:
    """Leave out blank rows, and the header where it is repeated. Another header ends the file."""
    folded = [name.strip().casefold() for name in names]
    known, longest = set(filter(None, folded)), len("".join(names)) + 4 * len(names)
    for record in records:
        cells = record.cells
        # In a lone column, `""` is an empty document, and the column's name may be a text.
        is_empty_text = len(names) == 1 and cells == [""] and record.size > 2
        if not (record.fault or is_empty_text or "".join(cells).strip()):
            continue
        if len(known) > 1 and not record.fault:
            words = _ANY_SEPARATOR.split(cells[0]) if len(cells) == 1 else cells
            words = [word.strip().casefold() if len(word) <= longest else "" for word in words]
            if words == folded and len(cells) > 1:
                continue
            if len(known.intersection(words)) > 1:
                record = record._replace(fault=_ANOTHER_HEADER, ends_file=True)
        yield record


def _joined(records: Iterable[Record], width: int) -> Iterator[Record]:
    """Joins short rows that add up to one, as a fault. Any other short row is left as it is."""
    short: Record | None = None
    for record in records:
        if short and _continues(short, record, width):
            cause = "a row is broken across lines, or lacks cells"
            hint = "put text that holds a line break in quotes, and give each row every cell"
            cells = short.cells + record.cells[1:]
            size, lines = short.size + record.size, short.lines + record.lines
            short = Record(short.position, cells, size, f"{cause}; {hint}", lines=lines)
            continue
        if short:
            yield short
        short = record if not record.fault and len(record.cells) < width else None
        if not short:
            yield record
    if short:
        yield short


def _continues(first: Record, second: Record, width: int) -> bool:
    are_numbered = all(len(row.cells) > 1 and row.cells[0].isdecimal() for row in (first, second))
    is_short = not second.fault and len(second.cells) < width
    return is_short and len(first.cells) + len(second.cells) - 1 <= width and not are_numbered
