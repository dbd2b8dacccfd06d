"""The tables of SPR1 and SPR2: a row for each rater's answer about one property of one argument."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from statistics import fmean
from typing import IO, NamedTuple

from raysrl.annotations.formats.columns import FormatError
from raysrl.files.readers.delimited import read_head
from raysrl.files.readers.header import find_header
from raysrl.files.readers.lines import read_lines
from raysrl.files.readers.records import Records
from raysrl.files.readers.rows import START, UnreadableError

_SHARED = ("split", "sentence.id", "pred.token", "property", "response", "applicable")
_OF_SPR1, _OF_SPR2 = ("arg.pos", "roleset", "arg"), ("arg.tokens.begin", "arg.tokens.end")
_APPLICABLE = {"yes": True, "true": True, "no": False, "false": False}
_MISSING = ("", "nan", "na")
_SPLITS = ("train", "dev", "test")
_Key = tuple[str, str, int, tuple[str, ...]]


class RatedArgument(NamedTuple):
    """`place` is SPR1's position, roleset and role number, or SPR2's first and last tokens."""

    line: int
    split: str
    sentence: str
    predicate: int
    place: tuple[str, ...]
    ratings: dict[str, float]

    @property
    def is_spr1(self) -> bool:
        return len(self.place) == len(_OF_SPR1)


def read_ratings(stream: IO[bytes]) -> list[RatedArgument]:
    """Each argument's mean ratings. "Not applicable" is 1, and a missing response is left out."""
    answers: dict[_Key, dict[str, list[float]]] = {}
    lines: dict[_Key, int] = {}
    for line, (split, sentence, predicate, name, response, applicable, *place) in _rows(stream):
        if split.lower() not in _SPLITS:
            raise FormatError(line, f"Split is {split[:40]!r}, and not train, dev or test")
        key = (split.lower(), sentence, whole_number(predicate, "Pred.Token", line), tuple(place))
        lines.setdefault(key, line)
        if (rating := _rating(response, applicable, line)) is not None:
            answers.setdefault(key, defaultdict(list))[name].append(rating)
    return [
        RatedArgument(
            lines[key], *key, {name: fmean(responses) for name, responses in given.items()}
        )
        for key, given in answers.items()
    ]


def whole_number(cell: str, column: str, line: int) -> int:
    if not (digits := cell.removesuffix(".0")).isdecimal() or len(digits) > 9:
        raise FormatError(line, f"{column} is {cell[:40]!r}, and not a whole number")
    return int(digits)


def _rating(response: str, applicable: str, line: int) -> float | None:
    if applicable.lower() not in (*_APPLICABLE, *_MISSING):
        raise FormatError(line, f"Applicable is {applicable[:40]!r}, and not yes or no")
    if _APPLICABLE.get(applicable.lower()) is False:
        return 1
    if response.lower() in _MISSING:
        return None
    if not 1 <= (rating := whole_number(response, "Response", line)) <= 5:
        raise FormatError(line, f"Response is {rating}, and not from 1 to 5")
    return rating


def _rows(stream: IO[bytes]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number, and its cells: those in `_SHARED`, then those of its version."""
    lines = read_lines(stream, START)
    head = read_head(lines)
    try:
        header = find_header(head, "Sentence.ID", "\t", None)
    except UnreadableError:
        fault = next((line.fault for line in head[:1]), None)
        raise FormatError(1, fault or "has no header with Sentence.ID") from None
    names = [name.strip().lower() for name in header.names]
    wanted = [*_SHARED, *(_OF_SPR1 if _OF_SPR1[0] in names else _OF_SPR2)]
    if missing := [name for name in wanted if name not in names]:
        raise FormatError(header.line, f"the header lacks {', '.join(missing)}")
    columns, width = list(map(names.index, wanted)), len(names)
    # The published tables have lone quotation marks in their phrases, and quote nothing.
    is_tabbed = header.dialect.separator == "\t"
    dialect = header.dialect._replace(quotings=("none",)) if is_tabbed else header.dialect
    body = chain((line for line in head if line.position.offset >= header.end), lines)
    for position, raw, _, fault, *_ in Records(body, dialect):
        cells = [_unquoted(cell.strip()) for cell in raw]
        if any(cells) and (len(cells) <= max(columns) or any(cells[width:])):
            fault = fault or f"has {len(cells)} cells, where the header has {width}"
        if fault:
            raise FormatError(position.line, fault)
        if any(cells):
            yield position.line, [cells[column] for column in columns]


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
