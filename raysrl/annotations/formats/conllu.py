"""Universal Dependencies' CoNLL-U: words, lemmas and trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from raysrl.annotations.formats import columns
from raysrl.annotations.formats.columns import Block, FormatError, WordRow
from raysrl.core.annotation import GoldSyntax, Sentence, sentence_from_words

_WORD, LEMMA, UNIVERSAL_TAG, _TAG, _PARENT, _RELATION = 1, 2, 3, 4, 6, 7
_ENHANCED, _MISC, COLUMNS = 8, 9, 10


@dataclass(frozen=True, slots=True)
class Tree:
    id: str
    sentence: Sentence
    lemmas: tuple[str, ...]
    universal_tags: tuple[str, ...]
    syntax: GoldSyntax

    def head_of(self, start: int, end: int) -> int:
        """The span's word nearest the root: punctuation last, leftmost on ties."""
        return min(
            range(start, end), key=lambda i: (self.universal_tags[i] == "PUNCT", self._depth(i))
        )

    def _depth(self, word: int) -> int:
        depth = 0
        # A user's file may have a cycle.
        while (word := self.syntax.parents[word]) >= 0 and depth < len(self.lemmas):
            depth += 1
        return depth


def read_trees(stream: IO[bytes]) -> Iterator[Tree]:
    for block in columns.read_blocks(stream, tabbed=True, comments=True):
        rows = word_rows(block.rows)
        if (syntax := syntax_of(rows)) is None:
            raise FormatError(rows[0].line, "this sentence's HEAD column is not a tree")
        lemmas, tags = (
            tuple(row.cells[column] for row in rows) for column in (LEMMA, UNIVERSAL_TAG)
        )
        yield Tree(notes_in(block).get("sent_id", ""), sentence_of(rows), lemmas, tags, syntax)


def notes_in(block: Block) -> dict[str, str]:
    pairs = (comment.partition("=") for comment in block.comments)
    return {key.strip("# "): value.strip() for key, _, value in pairs}


def word_rows(rows: Sequence[WordRow]) -> Sequence[WordRow]:
    """The rows of words, without empty nodes (`8.1`) and multiword ranges (`3-4`)."""
    columns.check_at_least(rows, COLUMNS, "CoNLL-U")
    words = [row for row in rows if "." not in row.cells[0] and "-" not in row.cells[0]] or rows
    columns.check_numbering(words, 0, 1)
    return words


def sentence_of(rows: Sequence[WordRow]) -> Sentence:
    spaces = ["SpaceAfter=No" not in row.cells[_MISC] for row in rows]
    return sentence_from_words([row.cells[_WORD] or "_" for row in rows], spaces)


def syntax_of(rows: Sequence[WordRow]) -> GoldSyntax | None:
    places = {str(number): number - 1 for number in range(len(rows) + 1)}
    if not all(row.cells[_PARENT] in places for row in rows):
        return None
    return GoldSyntax(
        tuple(row.cells[_TAG] for row in rows),
        tuple(places[row.cells[_PARENT]] for row in rows),
        tuple(row.cells[_RELATION] for row in rows),
        _enhanced_dependents(rows, places, ("nsubj", "csubj")),
        _enhanced_dependents(rows, places, ("obj",)),
    )


def _enhanced_dependents(
    rows: Sequence[WordRow], places: dict[str, int], relations: tuple[str, ...]
) -> tuple[int, ...]:
    """Each word's first dependent by one of those relations, or -1. Empty if none is marked."""
    if all(row.cells[_ENHANCED] == "_" for row in rows):
        return ()
    dependents: dict[int | None, int] = {}
    for word, row in enumerate(rows):
        for arc in row.cells[_ENHANCED].split("|"):
            governor, _, relation = arc.partition(":")
            if relation.startswith(relations):
                dependents.setdefault(places.get(governor), word)
    return tuple(dependents.get(word, -1) for word in range(len(rows)))
