"""CoNLL-2009: senses, and a role beside each argument's head."""

from collections.abc import Iterator
from typing import IO

from raysrl.annotations.formats import columns
from raysrl.annotations.formats.columns import ReadSentence
from raysrl.annotations.formats.role_columns import arguments_among, heads_column, read_heads
from raysrl.annotations.formats.roles import short_role
from raysrl.core.annotation import Frame, GoldSentence, sentence_from_words, with_frames, words_of

_WORD, _LEMMA, _TAG, _FEATURES, _RELATION, _SENSE, _FIRST_ROLE = 1, 2, 4, 6, 10, 13, 14
_AUXILIARY_RELATIONS = ("aux", "aux:pass", "cop")


def read(stream: IO[bytes], name: str) -> Iterator[ReadSentence]:
    for _, rows in columns.read_blocks(stream, tabbed=True, comments=True):
        columns.check_at_least(rows, _FIRST_ROLE, "CoNLL-2009")
        columns.check_numbering(rows, 0, 1)
        predicates = [word for word, row in enumerate(rows) if row.cells[_SENSE] not in ("_", "-")]
        columns.check_width(rows, _FIRST_ROLE, len(predicates))
        words = [row.cells[_WORD] or "_" for row in rows]
        sentence = sentence_from_words([columns.TREEBANK_SPELLINGS.get(w, w) for w in words])
        frames = [
            Frame(
                predicate=word,
                lemma=columns.lemma_in(cells[_LEMMA]),
                sense=columns.sense_in(cells[_SENSE]),
                kind=columns.kind_of_tag(
                    "AUX" if cells[_RELATION] in _AUXILIARY_RELATIONS else cells[_TAG],
                    cells[_SENSE],
                ),
                arguments=arguments_among(read_heads(rows, column), sentence, are_heads=True),
            )
            for column, word in enumerate(predicates, _FIRST_ROLE)
            for cells in [rows[word].cells]
        ]
        gold = GoldSentence(
            document=f"{name}:{rows[0].line}",
            sentence=with_frames(sentence, frames),
            marks_spans=False,
        )
        gold = columns.with_notes(gold, [rows[0].cells[_FEATURES]])
        yield ReadSentence(gold, [row.line for row in rows])


def write(gold: GoldSentence) -> str:
    """The sentence's rows. Every word hangs from the root, as the official scorer needs a tree."""
    words, frames = words_of(gold.sentence), columns.in_order(gold.sentence.frames)
    lemmas, tags, marks, senses, blank = (["_"] * len(words) for _ in range(5))
    for word, frame in frames.items():
        lemmas[word], tags[word] = columns.one_cell(frame.lemma), columns.tag_of(frame)
        marks[word], senses[word] = "Y", columns.roleset_of(frame)
    roots = ["0"] * len(words)
    # The official scorer takes no comments, and does not read the features.
    features = [columns.unmarked_note(gold, spans=False) or "_", *blank[1:]]
    numbers, forms = [str(n) for n in range(1, len(words) + 1)], list(map(columns.one_cell, words))
    morphology = [lemmas, lemmas, tags, tags, features, blank]
    syntax = [roots, roots, blank, blank]
    roles = [heads_column(frame, len(words), short_role) for frame in frames.values()]
    return columns.block_text([numbers, forms, *morphology, *syntax, marks, senses, *roles])
