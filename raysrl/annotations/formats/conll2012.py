"""CoNLL-2012, as OntoNotes and PropBank's release come: words, senses and bracketed spans."""

from collections.abc import Iterator
from typing import IO, NamedTuple

from raysrl.annotations.formats import columns
from raysrl.annotations.formats.columns import ReadSentence
from raysrl.annotations.formats.role_columns import brackets_column, frame_of, read_brackets
from raysrl.core.annotation import GoldSentence, sentence_from_words, with_frames, words_of

SPELLINGS = columns.TREEBANK_SPELLINGS | {"/.": ".", "/?": "?", "/-": "-"}

_DOCUMENT, _NUMBER, _WORD, _TAG, _LEMMA, _SENSE = 0, 2, 3, 4, 6, 7
_MASKED_WORD = "[WORD]"


class Layout(NamedTuple):
    """A variant's extra columns, as their empty cells, and whether senses are `eat.01` or `01`."""

    name: str
    before_roles: tuple[str, ...]
    after_roles: tuple[str, ...]
    whole_senses: bool


# Word senses, speakers and names come before the roles, and coreference after them.
_ONTONOTES = Layout("CoNLL-2012", ("-", "-", "*"), ("-",), whole_senses=False)
# PropBank's own release has none of those columns.
PROPBANK = Layout("PropBank's release", before_roles=(), after_roles=(), whole_senses=True)


def read(stream: IO[bytes], name: str, layout: Layout = _ONTONOTES) -> Iterator[ReadSentence]:
    first_role = _SENSE + 1 + len(layout.before_roles)
    fixed = first_role + len(layout.after_roles)
    for notes, rows in columns.read_blocks(stream, tabbed=False, comments=True):
        columns.check_at_least(rows, fixed, layout.name)
        columns.check_numbering(rows, _NUMBER, 0)
        predicates = [word for word, row in enumerate(rows) if row.cells[_SENSE] != "-"]
        columns.check_width(rows, fixed, len(predicates))
        words = [row.cells[_WORD] for row in rows]
        sentence = sentence_from_words([SPELLINGS.get(word, word) for word in words])
        frames = []
        for column, word in enumerate(predicates, first_role):
            cells = rows[word].cells
            roleset = cells[_SENSE] if "." in cells[_SENSE] else f"{cells[_LEMMA]}.{cells[_SENSE]}"
            lemma, sense = columns.lemma_in(cells[_LEMMA]), columns.sense_in(roleset)
            kind = columns.kind_of_tag(cells[_TAG], sense)
            frames.append(frame_of(read_brackets(rows, column), sentence, word, lemma, sense, kind))
        gold = GoldSentence(
            document=rows[0].cells[_DOCUMENT], sentence=with_frames(sentence, frames)
        )
        has_words = set(words) != {_MASKED_WORD}
        yield ReadSentence(columns.with_notes(gold, notes), [row.line for row in rows], has_words)


def begin(document: str) -> str:
    return f"#begin document ({_name(document)}); part 000\n"


def write(gold: GoldSentence, layout: Layout = _ONTONOTES) -> str:
    words, frames = words_of(gold.sentence), columns.in_order(gold.sentence.frames)
    size = len(words)
    tags, lemmas, senses = (["-"] * size for _ in range(3))
    for word, frame in frames.items():
        tags[word], roleset = columns.tag_of(frame), columns.roleset_of(frame)
        if layout.whole_senses:
            lemmas[word], senses[word] = columns.one_cell(frame.lemma), roleset
        else:
            lemmas[word], _, senses[word] = roleset.rpartition(".")
    note = columns.unmarked_note(gold, spans=True)
    return (note and f"# {note}\n") + columns.block_text(
        [
            *([_name(gold.document)] * size, ["0"] * size, list(map(str, range(size)))),
            *(list(map(columns.one_cell, words)), tags, ["*"] * size, lemmas, senses),
            *([empty] * size for empty in layout.before_roles),
            *(brackets_column(frame, size, str) for frame in frames.values()),
            *([empty] * size for empty in layout.after_roles),
        ]
    )


def _name(document: str) -> str:
    return columns.one_cell(document.lstrip("#"))
