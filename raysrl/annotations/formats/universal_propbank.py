"""Universal PropBank 1.0: CoNLL-U with a column of senses, and one of heads' roles for each."""

from collections.abc import Iterator
from itertools import pairwise
from typing import IO

from raysrl.annotations.formats import columns, conllu
from raysrl.annotations.formats.columns import ReadSentence
from raysrl.annotations.formats.role_columns import frame_of, heads_column, read_heads
from raysrl.core.annotation import GoldSentence, with_frames

_SENSE, _FIRST_ROLE = conllu.COLUMNS, conllu.COLUMNS + 1


def read(stream: IO[bytes], name: str) -> Iterator[ReadSentence]:
    document = None
    for block in columns.read_blocks(stream, tabbed=True, comments=True):
        notes, rows = conllu.notes_in(block), conllu.word_rows(block.rows)
        document = notes.get("newdoc id", document)
        # The corpus says so where PropBank's annotation could not be matched to the sentence.
        is_annotated = "propbank" not in notes
        if is_annotated and all(len(row.cells) == conllu.COLUMNS for row in rows):
            cause = "is plain CoNLL-U, with no senses or roles after its ten columns"
            raise columns.FormatError(rows[0].line, f"{cause}, as Universal PropBank 1.0 has")
        if is_annotated:
            columns.check_at_least(rows, _FIRST_ROLE, "Universal PropBank")
        predicates = [w for w, row in enumerate(rows) if is_annotated and row.cells[_SENSE] != "_"]
        if predicates or any(set(row.cells[_FIRST_ROLE:]) - {"_"} for row in rows):
            columns.check_width(rows, _FIRST_ROLE, len(predicates))
        sentence = conllu.sentence_of(rows)
        frames = []
        for column, word in enumerate(predicates, _FIRST_ROLE):
            cells, heads = rows[word].cells, read_heads(rows, column)
            lemma = columns.lemma_in(cells[conllu.LEMMA].lower())
            sense = columns.sense_in(cells[_SENSE])
            kind = columns.kind_of_tag(cells[conllu.UNIVERSAL_TAG])
            frames.append(frame_of(heads, sentence, word, lemma, sense, kind, are_heads=True))
        gold = GoldSentence(
            document=document or f"{name}:{rows[0].line}",
            sentence=with_frames(sentence, frames),
            marks_every_predicate=is_annotated,
            marks_spans=False,
            syntax=conllu.syntax_of(rows),
        )
        yield ReadSentence(columns.with_notes(gold, block.comments), [row.line for row in rows])


def begin(document: str) -> str:
    return f"# newdoc id = {' '.join(document.split())}\n"


def write(gold: GoldSentence) -> str:
    tokens, frames = gold.sentence.tokens, columns.in_order(gold.sentence.frames)
    lemmas, tags, senses, blank = (["_"] * len(tokens) for _ in range(4))
    roles = []
    for word, frame in frames.items():
        lemmas[word], tags[word] = columns.one_cell(frame.lemma), columns.tag_of(frame)
        senses[word] = columns.roleset_of(frame)
        roles.append(column := heads_column(frame, len(tokens), str))
        for position, mark in [(word, "V"), *((particle, "C-V") for particle in frame.particles)]:
            column[position] = mark if column[position] == "_" else column[position]
    misc = ["SpaceAfter=No" if a.end == b.start else "_" for a, b in pairwise(tokens)] + ["_"]
    numbers = [str(number) for number in range(1, len(tokens) + 1)]
    words = [" ".join(token.text.split()) or "_" for token in tokens]
    table = [numbers, words, lemmas, tags, *[blank] * 5, misc, senses, *roles]
    notes = (
        f"text = {' '.join(gold.sentence.text.split())}",
        columns.unmarked_note(gold, spans=False),
    )
    return "".join(f"# {note}\n" for note in notes if note) + columns.block_text(table)
