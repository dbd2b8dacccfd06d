"""From the lines of CSV or TSV to records, under each of the ways that programs quote cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from raysrl.files.readers.lines import Line
from raysrl.files.readers.rows import MAX_DOCUMENT_BYTES, TOO_LONG, Position, Quoting

MAX_RECORD_LINES = 2**18
_TOO_MANY_LINES = f"longer than the limit of {MAX_RECORD_LINES:,} lines in a row"
_UNQUOTED = ("none", "postgres")
_UNCLOSED = "a quote is never closed"
# PostgreSQL's text format, which MySQL and Hive write too.
NULL, _ESCAPE = "\\N", re.compile(r"\\(.)")
_CONTROLS = dict(zip("bfnrtv", "\b\f\n\r\t\v", strict=True))
_BACKSLASH = re.compile(r'\\(["\\])?')


def _unescaped(escape: re.Match[str]) -> str:
    return _CONTROLS.get(escape[1], escape[1])


class Record(NamedTuple):
    """`ends_file` says that there is no telling where the next record starts."""

    position: Position
    cells: list[str]
    size: int
    fault: str | None = None
    ends_file: bool = False
    lines: int = 1


class Dialect(NamedTuple):
    """`is_spaced` says that a space follows each separator. The file has one of the `quotings`."""

    separator: str
    is_spaced: bool = False
    width: int | None = None
    quotings: tuple[Quoting, ...] = ("double",)


class _Attempt(NamedTuple):
    lines: list[Line]
    cells: list[str]
    error: str | None = None
    ends_file: bool = False


class Records:
    """Reads each record in the way of quoting that fits the header. If two do, it is a fault."""

    def __init__(self, lines: Iterable[Line], dialect: Dialect) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_BYTES))
        self._lines, self._dialect = iter(lines), dialect
        self._unread: deque[Line] = deque()
        self._searched_to: dict[Quoting, int] = {"double": -1, "backslash": -1}

    def __iter__(self) -> Iterator[Record]:
        quotings = self._dialect.quotings
        while line := self._take():
            is_escaped = quotings == ("backslash",) and "\\" in line.text
            if quotings[0] in _UNQUOTED or ('"' not in line.text and not is_escaped):
                yield Record(line.position, self._split(line), line.size, line.fault)
                continue
            self._unread.appendleft(line)
            attempt = self._parse_any_way()
            yield self._consume(attempt)
            if attempt.ends_file:
                return

    def _take(self) -> Line | None:
        return self._unread.popleft() if self._unread else next(self._lines, None)

    def _split(self, line: Line) -> list[str]:
        cells = line.text.removesuffix("\n").split(self._dialect.separator)
        if "postgres" in self._dialect.quotings:
            return ["" if cell == NULL else _ESCAPE.sub(_unescaped, cell) for cell in cells]
        return [cell.lstrip(" ") for cell in cells] if self._dialect.is_spaced else cells

    def _fits(self, cells: list[str]) -> bool:
        return len(cells) == self._dialect.width

    def misfits(self) -> int:
        """How many records a program that quotes in the first way could not have written."""
        quoting, count = self._dialect.quotings[0], 0
        while line := self._take():
            self._unread.appendleft(line)
            attempt = self._parse(quoting)
            count += bool(line.text.strip()) and not self._is_regular(attempt, quoting)
            self._consume(attempt)
        return count

    def _is_regular(self, attempt: _Attempt, quoting: Quoting) -> bool:
        """Whether the cells fit the header, and every quote in them was written in that way."""
        raw = "".join(line.text for line in attempt.lines)
        quoted = [cell for cell in attempt.cells if '"' in cell]
        if quoting == "backslash":
            is_escaped = _BACKSLASH.findall(raw).count('"') == "".join(quoted).count('"')
            return is_escaped and self._fits(attempt.cells)
        # In CSV a lone quote within a cell is harmless. In TSV it shows that nothing is quoted.
        is_strict = quoting == "double" and self._dialect.separator == "\t"
        doubled = ('"' + cell.replace('"', '""') + '"' for cell in quoted if is_strict)
        return self._fits(attempt.cells) and all(cell in raw for cell in doubled)

    def _parse_any_way(self) -> _Attempt:
        first, *others = self._dialect.quotings
        usual = self._parse(first)
        if not any('\\"' in line.text for line in usual.lines):
            others = [quoting for quoting in others if quoting != "backslash"]
        attempts = {first: usual} | {quoting: self._parse(quoting) for quoting in others}
        fitting = {q: a for q, a in attempts.items() if others and self._is_regular(a, q)}
        # A quoted row is also a row of unquoted TSV, and a rival only if each of its lines is.
        if first in fitting and not (
            len(usual.lines) > 1 and self._share_of_rows(usual.lines) == 1
        ):
            fitting.pop("none", None)
        if len(fitting) < 2:
            return next(iter(fitting.values()), usual)
        one, other, *_ = fitting
        cause = f"ambiguous quotes; give --quoting {other} or --quoting {one}"
        ends_differ = "none" not in fitting and fitting[one].lines != fitting[other].lines
        return _Attempt(fitting[one].lines, [], cause, ends_differ)

    def _parse(self, quoting: Quoting) -> _Attempt:
        """The next record, which stays unread."""
        if quoting == "none":
            return _Attempt([self._unread[0]], self._split(self._unread[0]))
        taken: list[Line] = []
        reader = csv.reader(
            self._feed(quoting, taken),
            delimiter=self._dialect.separator,
            escapechar="\\" if quoting == "backslash" else None,
            skipinitialspace=self._dialect.is_spaced,
            strict=True,
        )
        try:
            attempt = _Attempt(taken, next(reader))
        except csv.Error as error:
            attempt = _Attempt(taken, [], str(error))
        self._searched_to[quoting] = max(self._searched_to[quoting], taken[-1].position.offset)
        self._unread.extendleft(reversed(taken))
        return attempt

    def _feed(self, quoting: Quoting, taken: list[Line]) -> Iterator[str]:
        size = 0
        while line := self._take():
            # An earlier record's open quote ran through this line, and so would this one's.
            if taken and line.position.offset < self._searched_to[quoting]:
                self._unread.appendleft(line)
                break
            taken.append(line)
            if (size := size + line.size) > MAX_DOCUMENT_BYTES + 2:
                raise csv.Error(TOO_LONG)
            if len(taken) > MAX_RECORD_LINES:
                raise csv.Error(_TOO_MANY_LINES)
            # Spark leaves a backslash alone unless it is before a quote or another.
            is_plain = quoting != "backslash"
            yield (
                line.text
                if is_plain
                else _BACKSLASH.sub(lambda m: m[0] if m[1] else 2 * m[0], line.text)
            )
        raise csv.Error(_UNCLOSED)

    def _consume(self, attempt: _Attempt) -> Record:
        lines, cells, error, ends_file = attempt
        is_too_long = error in (TOO_LONG, _TOO_MANY_LINES) and self._share_of_rows(lines) <= 0.9
        if error and not is_too_long and not error.startswith("ambiguous"):
            # A stray quote costs its own line, and not those after it.
            cause = _UNCLOSED if len(lines) > 1 else error
            hint = "double the quotes in a quoted cell, or give --quoting backslash or none"
            lines, error = lines[:1], f"unbalanced quotes ({cause}); {hint}"
        for _ in lines:
            self._unread.popleft()
        size = sum(line.size for line in lines)
        if is_too_long:
            quotes = sum(line.text.count('"') for line in lines)
            while quotes % 2 and (line := self._take()):
                quotes, size = quotes + line.text.count('"'), size + line.size
        fault = next((line.fault for line in lines if line.fault), error)
        return Record(lines[0].position, cells, size, fault, ends_file, len(lines))

    def _share_of_rows(self, lines: list[Line]) -> float:
        filled = [line for line in lines if line.text.strip()]
        return sum(self._fits(self._split(line)) for line in filled) / max(1, len(filled))
