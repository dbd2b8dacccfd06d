"""CoNLL-2012, as OntoNotes comes: words, senses and bracketed spans among other columns."""

from collections.abc import Iterator
from typing import IO

from raysrl.annotation import Frame, GoldSentence, sentence_from_words, with_frames, words_of
from raysrl.formats import columns
from raysrl.formats.columns import ReadSentence
from raysrl.formats.role_columns import (
    arguments_among,
    brackets_column,
    particles_among,
    read_brackets,
)

_DOCUMENT, _NUMBER, _WORD, _TAG, _LEMMA, _SENSE, _FIRST_ROLE = 0, 2, 3, 4, 6, 7, 11
# The last column, after the roles, is coreference.
_FIXED = _FIRST_ROLE + 1
_SPELLINGS = columns.TREEBANK_SPELLINGS | {"/.": ".", "/?": "?", "/-": "-"}
_MASKED_WORD = "[WORD]"


def read(stream: IO[bytes], name: str) -> Iterator[ReadSentence]:
    for _, rows in columns.read_blocks(stream, tabbed=False, comments=True):
        columns.check_at_least(rows, _FIXED, "CoNLL-2012")
        columns.check_numbering(rows, _NUMBER, 0)
        predicates = [word for word, row in enumerate(rows) if row.cells[_SENSE] != "-"]
        columns.check_width(rows, _FIXED, len(predicates))
        words = [row.cells[_WORD] for row in rows]
        sentence = sentence_from_words([_SPELLINGS.get(word, word) for word in words])
        frames = [
            Frame(
                predicate=word,
                particles=particles_among(spans, word),
                lemma=lemma,
                sense=columns.sense_in(sense if "." in sense else f"{lemma}.{sense}"),
                kind=columns.kind_of_tag(rows[word].cells[_TAG]),
                arguments=arguments_among(spans, sentence, are_heads=False),
            )
            for column, word in enumerate(predicates, _FIRST_ROLE)
            for lemma, sense in [rows[word].cells[_LEMMA : _SENSE + 1]]
            for spans in [read_brackets(rows, column)]
        ]
        gold = GoldSentence(
            document=rows[0].cells[_DOCUMENT], sentence=with_frames(sentence, frames)
        )
        yield ReadSentence(gold, [row.line for row in rows], set(words) != {_MASKED_WORD})


def begin(document: str) -> str:
    return f"#begin document ({_name(document)}); part 000\n"


def write(gold: GoldSentence) -> str:
    words, frames = words_of(gold.sentence), columns.in_order(gold.sentence.frames)
    size = len(words)
    tags, lemmas, senses, blank = (["-"] * size for _ in range(4))
    for word, frame in frames.items():
        tags[word] = columns.tag_of(frame)
        lemmas[word], _, senses[word] = columns.roleset_of(frame).rpartition(".")
    return columns.block_text(
        [
            *([_name(gold.document)] * size, ["0"] * size, list(map(str, range(size)))),
            *(list(map(columns.one_cell, words)), tags, ["*"] * size, lemmas, senses),
            *(blank, blank, ["*"] * size),
            *(brackets_column(frame, size, str) for frame in frames.values()),
            blank,
        ]
    )


def _name(document: str) -> str:
    return columns.one_cell(document.lstrip("#"))
