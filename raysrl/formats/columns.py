"""What the CoNLL formats share: a word on each row, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

from raysrl.annotation import Frame, GoldSentence, Kind
from raysrl.formats.roles import long_role
from raysrl.readers.lines import read_lines
from raysrl.readers.rows import START, UnreadableError

MAX_SENTENCE_ROWS = 5000
UNKNOWN_SENSE = "XX"
TREEBANK_SPELLINGS = {
    **{"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"},
    **{"``": '"', "''": '"'},
}
_UNIVERSAL_TAGS: dict[Kind | None, str] = {
    "verb": "VERB",
    "auxiliary": "AUX",
    "noun": "NOUN",
    "adjective": "ADJ",
}
_LABEL = re.compile(r"[A-Z][A-Z0-9-]*")


class FormatError(Exception):
    """What is wrong at one line. Whoever opened the file adds its name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Row(NamedTuple):
    line: int
    cells: list[str]


class Block(NamedTuple):
    comments: list[str]
    rows: list[Row]


class ReadSentence(NamedTuple):
    """A sentence, and the line that each word was on. Without `has_words`, its words are `_`."""

    gold: GoldSentence
    lines: Sequence[int]
    has_words: bool = True


def read_blocks(stream: IO[bytes], *, tabbed: bool, comments: bool) -> Iterator[Block]:
    """Cells are separated by white space, or by tabs alone if `tabbed` and the row has any."""
    block = Block([], [])
    try:
        for (_, line, _), text, fault in read_lines(stream, START):
            if fault:
                raise FormatError(line, fault)
            if not (text := text.strip()):
                if block.rows:
                    yield block
                    block = Block([], [])
            elif comments and text.startswith("#"):
                block.comments.append(text)
            elif len(block.rows) == MAX_SENTENCE_ROWS:
                cause = f"a sentence may have {MAX_SENTENCE_ROWS:,} rows; a blank line ends each"
                raise FormatError(line, cause)
            else:
                cells = text.split("\t" if tabbed and "\t" in text else None)
                block.rows.append(Row(line, [cell.strip() for cell in cells]))
    except UnreadableError as error:
        raise FormatError(1, str(error)) from None
    if block.rows:
        yield block


def check_at_least(rows: Sequence[Row], fewest: int, format_name: str) -> None:
    for line, cells in rows:
        if len(cells) < fewest:
            cause = f"{format_name} has {fewest} or more columns, separated by tabs or spaces"
            raise FormatError(line, f"{cause}, and this line has {len(cells)}")


def check_width(rows: Sequence[Row], fixed: int, predicates: int) -> None:
    for line, cells in rows:
        if len(cells) != fixed + predicates:
            wanted = f"{fixed} and one for each of the sentence's {predicates} predicates"
            raise FormatError(line, f"has {len(cells)} columns, where there should be {wanted}")


def check_numbering(rows: Sequence[Row], column: int, first: int) -> None:
    for number, (line, cells) in enumerate(rows, first):
        if cells[column] != str(number):
            hint = "a blank line belongs between sentences, and nowhere else"
            raise FormatError(line, f"word {number} is numbered {cells[column][:20]!r}; {hint}")


def role_in(label: str, line: int) -> str:
    if not _LABEL.fullmatch(role := long_role(label)):
        raise FormatError(line, f"{label[:40]!r} is not a role")
    return role


def kind_of_tag(tag: str) -> Kind | None:
    """From a Penn Treebank or a universal tag."""
    tag = tag.upper()
    if tag.startswith(("NN", "NOUN", "PROPN")):
        return "noun"
    if tag.startswith(("JJ", "ADJ")):
        return "adjective"
    return None if tag in ("_", "-") else "auxiliary" if tag == "AUX" else "verb"


def sense_in(roleset: str) -> str | None:
    return None if roleset.upper().endswith(f".{UNKNOWN_SENSE}") else roleset


def roleset_of(frame: Frame) -> str:
    return one_cell(frame.sense or f"{frame.lemma}.{UNKNOWN_SENSE}")


def one_cell(text: str) -> str:
    return "_".join(text.split()) or "_"


def in_order(frames: Iterable[Frame]) -> dict[int, Frame]:
    return {frame.predicate: frame for frame in sorted(frames, key=lambda each: each.predicate)}


def block_text(columns: Sequence[Sequence[str]]) -> str:
    return "".join("\t".join(row) + "\n" for row in zip(*columns, strict=True)) + "\n"


def tag_of(frame: Frame) -> str:
    return _UNIVERSAL_TAGS.get(frame.kind, "_")
