"""What the CoNLL formats share: a word on each row, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO, Any, NamedTuple

from pydantic import ValidationError

from raysrl.annotations.formats.roles import long_role
from raysrl.core.annotation import HELPER_SENSES, Frame, GoldSentence, Kind
from raysrl.files.readers.lines import read_lines
from raysrl.files.readers.rows import START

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
# The layers that a sentence may mark only in part, and the field of GoldSentence that says so.
_FLAGS = {
    "predicates": "marks_every_predicate",
    "arguments": "marks_every_argument",
    "spans": "marks_spans",
}
_UNMARKED = re.compile(r"(?:# )?unmarked=([a-z,]+)")
_LABEL = re.compile(r"[A-Z][A-Z0-9-]*")


class FormatError(Exception):
    """What is wrong at one line. Whoever opened the file adds its name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class WordRow(NamedTuple):
    line: int
    cells: list[str]


class Block(NamedTuple):
    comments: list[str]
    rows: list[WordRow]


class ReadSentence(NamedTuple):
    """A sentence, and the line that each word was on. Without `has_words`, its words are `_`."""

    gold: GoldSentence
    lines: Sequence[int]
    has_words: bool = True


def text_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Each line's number and its text, stripped."""
    for position, text, _, fault in read_lines(stream, START):
        if fault:
            raise FormatError(position.line, fault)
        yield position.line, text.strip()


def read_blocks(stream: IO[bytes], *, tabbed: bool, comments: bool) -> Iterator[Block]:
    """Each sentence's comments and rows. If `tabbed`, a row with tabs is split at those alone."""
    block = Block([], [])
    for line, text in text_lines(stream):
        if not text:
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
            block.rows.append(WordRow(line, [cell.strip() for cell in cells]))
    if block.rows:
        yield block


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"


def check_at_least(rows: Sequence[WordRow], fewest: int, format_name: str) -> None:
    for line, cells in rows:
        if len(cells) < fewest:
            cause = f"{format_name} has {fewest} or more columns, separated by tabs or spaces"
            raise FormatError(line, f"{cause}, and this line has {len(cells)}")


def check_width(rows: Sequence[WordRow], fixed: int, predicates: int) -> None:
    for line, cells in rows:
        if len(cells) != fixed + predicates:
            wanted = f"{fixed} and one for each of the sentence's {predicates} predicates"
            raise FormatError(line, f"has {len(cells)} columns, where there should be {wanted}")


def check_numbering(rows: Sequence[WordRow], column: int, first: int) -> None:
    for number, (line, cells) in enumerate(rows, first):
        if cells[column] != str(number):
            hint = "a blank line belongs between sentences, and nowhere else"
            raise FormatError(line, f"word {number} is numbered {cells[column][:20]!r}; {hint}")


def role_in(label: str, line: int) -> str:
    if not _LABEL.fullmatch(role := long_role(label)):
        raise FormatError(line, f"{label[:40]!r} is not a role")
    return role


def kind_of_tag(tag: str, sense: str | None = None) -> Kind | None:
    """The kind of predicate for a universal or Penn tag. A Penn auxiliary is known by its sense."""
    tag = tag.upper()
    if tag.startswith(("NN", "NOUN", "PROPN")):
        return "noun"
    if tag.startswith(("JJ", "ADJ")):
        return "adjective"
    if tag == "AUX" or (tag.startswith("VB") and sense in HELPER_SENSES):
        return "auxiliary"
    return None if tag in ("_", "-", "X", "XX") else "verb"


def lemma_in(cell: str) -> str:
    return "" if cell in ("_", "-") else cell


def sense_in(roleset: str) -> str | None:
    return None if roleset.upper().endswith(f".{UNKNOWN_SENSE}") else roleset


def roleset_of(frame: Frame) -> str:
    return one_cell(frame.sense or f"{one_cell(frame.lemma)}.{UNKNOWN_SENSE}")


def unmarked_note(gold: GoldSentence, *, spans: bool) -> str:
    """A note, such as `unmarked=predicates`, of the layers that the sentence marks only in part."""
    layers = [
        k for k, flag in _FLAGS.items() if not getattr(gold, flag) and (spans or k != "spans")
    ]
    return f"unmarked={','.join(layers)}" if layers else ""


def with_notes(gold: GoldSentence, notes: Iterable[str]) -> GoldSentence:
    layers = [layer for n in notes if (m := _UNMARKED.fullmatch(n)) for layer in m[1].split(",")]
    flags: dict[str, Any] = {flag: False for layer, flag in _FLAGS.items() if layer in layers}
    return replace(gold, **flags) if flags else gold


def one_cell(text: str) -> str:
    return "_".join(text.split()) or "_"


def in_order(frames: Iterable[Frame]) -> dict[int, Frame]:
    return {frame.predicate: frame for frame in sorted(frames, key=lambda frame: frame.predicate)}


def block_text(columns: Sequence[Sequence[str]]) -> str:
    return "".join("\t".join(row) + "\n" for row in zip(*columns, strict=True)) + "\n"


def tag_of(frame: Frame) -> str:
    return _UNIVERSAL_TAGS.get(frame.kind, "_")
