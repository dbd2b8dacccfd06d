"""PropBank's `gold_skel` files: senses and bracketed role spans, without the words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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


def bracketed_spans(column: Sequence[str]) -> list[tuple[str, int, int]]:
    """Read a column such as `(ARG0*`, `*)`, `(V*)` as (role, start, end)."""
    spans, role, start = [], "", 0
    for index, cell in enumerate(column):
        if cell.startswith("("):
            role, start = cell.strip("(*)"), index
        if cell.endswith(")"):
            spans.append((role, start, index + 1))
    return spans


def read_skeletons(text: str) -> Iterator[Skeleton]:
    for block in text.strip().split("\n\n"):
        rows = [line.split() for line in block.split("\n")]
        predicates = [index for index, row in enumerate(rows) if row[_SENSE] != "-"]
        yield Skeleton(
            [row[_TAG] for row in rows],
            [
                Proposition(word, rows[word][_SENSE], bracketed_spans([r[column] for r in rows]))
                for column, word in enumerate(predicates, _FIRST_ROLE)
            ],
        )
