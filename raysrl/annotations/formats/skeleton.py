"""PropBank's `gold_skel` files: senses and bracketed role spans, without the words."""

from collections.abc import Iterator
from dataclasses import dataclass

from raysrl.annotations.formats.columns import WordRow
from raysrl.annotations.formats.role_columns import read_brackets

_TAG, _SENSE, _FIRST_ROLE = 4, 7, 8


@dataclass(frozen=True, slots=True)
class Proposition:
    predicate: int
    sense: str
    spans: list[tuple[str, int, int]]


@dataclass(frozen=True, slots=True)
class Skeleton:
    tags: list[str]
    propositions: list[Proposition]


def read_skeletons(text: str) -> Iterator[Skeleton]:
    for block in text.strip().split("\n\n"):
        rows = [line.split() for line in block.split("\n")]
        predicates = [index for index, row in enumerate(rows) if row[_SENSE] != "-"]
        numbered = [WordRow(*numbered_row) for numbered_row in enumerate(rows, 1)]
        yield Skeleton(
            [row[_TAG] for row in rows],
            [
                Proposition(word, rows[word][_SENSE], read_brackets(numbered, column))
                for column, word in enumerate(predicates, _FIRST_ROLE)
            ],
        )
