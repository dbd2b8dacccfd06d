"""From the lines of CSV or TSV to records, under each of the ways that programs quote cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from raysrl.files.readers.lines import RawLine
from raysrl.files.readers.rows import MAX_DOCUMENT_BYTES, TOO_LONG, Position, Quoting

MAX_RECORD_LINES = 2**18
_TOO_MANY_LINES = f"longer than the limit of {MAX_RECORD_LINES:,} lines in a row"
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
    """What the header shows. `is_spaced` says that a space follows each separator."""

    separator: str
    is_spaced: bool = False
    width: int | None = None
    quoting: Quoting | None = None
    has_quotes: bool = False


class _Attempt(NamedTuple):
    lines: list[RawLine]
    cells: list[str]
    error: str | None = None
    ends_file: bool = False


class Records:
    """With no `quoting`, a record is read in the one way that fits the header, or is a fault.

    `proved` gathers the ways of quoting that some record could not be read without.
    """

    def __init__(self, lines: Iterable[RawLine], dialect: Dialect) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_BYTES))
        self._lines, self._dialect = iter(lines), dialect
        self._unread: deque[RawLine] = deque()
        self._searched_to: dict[Quoting, int] = {"double": -1, "backslash": -1}
        self.proved: set[Quoting] = set()

    def __iter__(self) -> Iterator[Record]:
        while line := self._take():
            quoting = self._dialect.quoting
            is_escaped = quoting == "backslash" and "\\" in line.text
            if quoting in ("none", "postgres") or ('"' not in line.text and not is_escaped):
                yield Record(line.position, self._split(line), line.size, line.fault)
                continue
            self._unread.appendleft(line)
            attempt = self._parse(quoting) if quoting else self._parse_any_way()
            yield self._consume(attempt)
            if attempt.ends_file:
                return

    def _take(self) -> RawLine | None:
        return self._unread.popleft() if self._unread else next(self._lines, None)

    def _split(self, line: RawLine) -> list[str]:
        cells = line.text.removesuffix("\n").split(self._dialect.separator)
        if self._dialect.quoting == "postgres":
            return ["" if cell == NULL else _ESCAPE.sub(_unescaped, cell) for cell in cells]
        return [cell.lstrip(" ") for cell in cells] if self._dialect.is_spaced else cells

    def _fits(self, cells: list[str]) -> bool:
        return len(cells) == self._dialect.width

    def _parse_any_way(self) -> _Attempt:
        double = self._parse("double")
        raw = "".join(line.text for line in double.lines)
        fits = self._fits(double.cells)
        # A program that doubles quotes leaves none in an unquoted cell.
        quoted = ('"' + cell.replace('"', '""') + '"' for cell in double.cells if '"' in cell)
        is_regular = fits and all(each in raw for each in quoted)
        if '\\"' in raw and (escaped := self._parse_escaped()):
            if not fits:
                self.proved.add("backslash")
                return escaped
            hint = "give --quoting backslash if it stands for a quote, or else --quoting double"
            cause = f'ambiguous quotes: it holds \\"; {hint}'
            return _Attempt(double.lines, [], cause, double.lines != escaped.lines)
        if self._dialect.separator != "\t" or self._dialect.has_quotes:
            if is_regular and any('"' in cell for cell in double.cells):
                self.proved.add("double")
            return double
        # Many programs write TSV with no quoting at all.
        plain = _Attempt(double.lines[:1], self._split(double.lines[0]))
        if not is_regular and self._fits(plain.cells):
            if double.error != _UNCLOSED:
                self.proved.add("none")
            return plain
        if not all(self._fits(self._split(line)) for line in double.lines if line.text.strip()):
            if is_regular:
                self.proved.add("double")
        elif len(double.lines) > 1:
            hint = "give --quoting none if they are rows, or else --quoting double"
            lines = f"{len(double.lines)} lines are a row each, or one quoted row"
            return _Attempt(double.lines, [], f"ambiguous quotes: {lines}; {hint}")
        return double

    def _parse_escaped(self) -> _Attempt | None:
        """The next record, if it fits with a backslash before each quote in its cells."""
        attempt = self._parse("backslash")
        escapes = sum(_BACKSLASH.findall(line.text).count('"') for line in attempt.lines)
        is_whole = escapes == sum(cell.count('"') for cell in attempt.cells)
        return attempt if is_whole and self._fits(attempt.cells) else None

    def _parse(self, quoting: Quoting) -> _Attempt:
        """The next record, which stays unread."""
        taken: list[RawLine] = []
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

    def _feed(self, quoting: Quoting, taken: list[RawLine]) -> Iterator[str]:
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
        is_too_long = error in (TOO_LONG, _TOO_MANY_LINES) and not self._are_rows(lines)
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

    def _are_rows(self, lines: list[RawLine]) -> bool:
        filled = [line for line in lines if line.text.strip()]
        return 10 * sum(self._fits(self._split(line)) for line in filled) > 9 * len(filled)
