"""One predicate's column: a role beside each head, or brackets round each span."""

import re
from collections.abc import Callable, Sequence

from raysrl.annotations.formats.columns import FormatError, WordRow, role_in
from raysrl.annotations.formats.roles import PREDICATE_SPANS
from raysrl.core.annotation import Argument, Frame, Kind, Sentence, argument_over

LabelledSpan = tuple[str, int, int]

# Some writers leave the `*` out of a one-word span.
_BRACKETS = re.compile(r"((?:\([^()*]+)*)\*?(?:[^()*]*(?=\)))?(\)*)")


def read_heads(rows: Sequence[WordRow], column: int) -> list[LabelledSpan]:
    return [
        (role_in(label, line), word, word + 1)
        for word, (line, cells) in enumerate(rows)
        if cells[column] not in ("_", "-", "")
        for label in dict.fromkeys(cells[column].split("|"))
    ]


def read_brackets(rows: Sequence[WordRow], column: int) -> list[LabelledSpan]:
    spans, opened = [], list[tuple[str, int]]()
    for word, (line, cells) in enumerate(rows):
        if (cell := cells[column]) == "*":
            continue
        if not cell.startswith(("(", "*")) or not (match := _BRACKETS.fullmatch(cell)):
            raise FormatError(line, f"{cell[:40]!r} is not like (A0*, *, *) or (V*)")
        opened += [(role_in(label, line), word) for label in match[1].split("(")[1:]]
        if len(match[2]) > len(opened):
            raise FormatError(line, f"column {column + 1} closes a span that is not open")
        spans += [(*opened.pop(), word + 1) for _ in match[2]]
    if opened:
        role, word = opened[0]
        raise FormatError(rows[word].line, f"{role} in column {column + 1} is never closed")
    return sorted(spans, key=lambda span: span[1:])


def frame_of(
    spans: Sequence[LabelledSpan],
    sentence: Sentence,
    predicate: int,
    lemma: str,
    sense: str | None,
    kind: Kind | None,
    *,
    are_heads: bool = False,
) -> Frame:
    """The frame that a column's spans mark. The other words of its V spans are particles."""
    marked = [w for role, start, end in spans if role in PREDICATE_SPANS for w in range(start, end)]
    return Frame(
        predicate=predicate,
        particles=tuple(word for word in marked if word != predicate),
        lemma=lemma,
        sense=sense,
        kind=kind,
        arguments=arguments_among(spans, sentence, are_heads=are_heads),
    )


def arguments_among(
    spans: Sequence[LabelledSpan], sentence: Sentence, *, are_heads: bool
) -> tuple[Argument, ...]:
    return tuple(
        argument_over(sentence, role, start, end, start if are_heads else None)
        for role, start, end in spans
        if role not in PREDICATE_SPANS
    )


def heads_column(frame: Frame, words: int, spell: Callable[[str], str]) -> list[str]:
    labels: list[list[str]] = [[] for _ in range(words)]
    for argument in frame.arguments:
        assert argument.head is not None, "only frames with heads are written by their heads"
        labels[argument.head].append(spell(argument.role))
    return ["|".join(roles) or "_" for roles in labels]


def brackets_column(frame: Frame, words: int, spell: Callable[[str], str]) -> list[str]:
    cells = ["*"] * words
    spans = [("V", frame.predicate, frame.predicate + 1)]
    spans += [("C-V", word, word + 1) for word in frame.particles]
    for role, start, end in spans + [(a.role, a.start, a.end) for a in frame.arguments]:
        cells[start] = f"({spell(role)}{cells[start]}"
        cells[end - 1] += ")"
    return cells
