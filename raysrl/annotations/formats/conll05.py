"""CoNLL-2005 props: a column of target lemmas, then a column of bracketed spans for each.

Props alone have no words. Columns before the targets give them, as the task's own scripts paste
them together: the word first and, just before the target, any sense number.
"""

import re
from collections.abc import Iterator, Sequence
from typing import IO

from raysrl.annotations.formats import columns
from raysrl.annotations.formats.columns import FormatError, ReadSentence, WordRow
from raysrl.annotations.formats.role_columns import brackets_column, frame_of, read_brackets
from raysrl.annotations.formats.roles import short_role
from raysrl.core.annotation import GoldSentence, sentence_from_words, with_frames

_SENSE_NUMBER = re.compile(r"\d+|[A-Z]{2}")


def read(stream: IO[bytes], name: str) -> Iterator[ReadSentence]:
    for _, rows in columns.read_blocks(stream, tabbed=False, comments=False):
        target = _target_column(rows)
        predicates = [word for word, row in enumerate(rows) if row.cells[target] != "-"]
        columns.check_width(rows, target + 1, len(predicates))
        words = [row.cells[0] if target else "_" for row in rows]
        sentence = sentence_from_words([columns.TREEBANK_SPELLINGS.get(w, w) for w in words])
        frames = []
        for column, word in enumerate(predicates, target + 1):
            cells = rows[word].cells
            lemma, sense = columns.lemma_in(cells[target]), _sense(cells, target)
            frames.append(frame_of(read_brackets(rows, column), sentence, word, lemma, sense, None))
        gold = GoldSentence(
            document=f"{name}:{rows[0].line}", sentence=with_frames(sentence, frames)
        )
        yield ReadSentence(gold, [row.line for row in rows], has_words=target > 0)


def write(gold: GoldSentence) -> str:
    """The sentence's props, with no words, as the official scorer reads them."""
    size, frames = len(gold.sentence.tokens), columns.in_order(gold.sentence.frames)
    targets = ["-"] * size
    for word, frame in frames.items():
        targets[word] = "_" if frame.lemma == "-" else columns.one_cell(frame.lemma)
    roles = [brackets_column(frame, size, short_role) for frame in frames.values()]
    return columns.block_text([targets, *roles])


def _target_column(rows: Sequence[WordRow]) -> int:
    """The column of target lemmas: the last that is mostly not brackets, despite any bad cell."""
    width = len(rows[0].cells)
    for line, cells in rows:
        if len(cells) != width:
            first = f"the sentence's first line, {rows[0].line}, has {width}"
            raise FormatError(line, f"has {len(cells)} columns, where {first}")
    for column in range(width - 1, 0, -1):
        brackets = sum("*" in row.cells[column] or "(" in row.cells[column] for row in rows)
        if 2 * brackets < len(rows):
            return column
    return 0


def _sense(cells: Sequence[str], target: int) -> str | None:
    # In the task's layout, the word and its tag come before any sense.
    if target > 2 and _SENSE_NUMBER.fullmatch(cells[target - 1]):
        return columns.sense_in(f"{cells[target]}.{cells[target - 1]}")
    return None
