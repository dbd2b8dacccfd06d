"""Frames as a flat table, with a row for each argument."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from raysrl.annotation import Sentence

COLUMNS: dict[str, type] = {
    **dict.fromkeys(["sentence", "predicate"], str),
    "predicate_index": int,
    **dict.fromkeys(["lemma", "sense", "kind", "sense_definition"], str),
    "frame_score": float,
    **dict.fromkeys(["role", "role_definition", "argument", "head"], str),
    **dict.fromkeys(["start", "end", "head_index", "char_start", "char_end"], int),
    "score": float,
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def flat_columns(properties: Sequence[str]) -> dict[str, type]:
    added = [f"{measure}_{name}" for measure in ("proto", "rating") for name in properties]
    return COLUMNS | dict.fromkeys(added, float)


def properties_in(sentences: Iterable[Sentence]) -> list[str]:
    """A model gives every rated argument the same properties, so the first has them all."""
    rated = (
        a.proto_roles for s in sentences for f in s.frames for a in f.arguments if a.proto_roles
    )
    return list(next(rated, ()))


def flat_rows(sentence: Sentence, properties: Sequence[str]) -> Iterator[list[Any]]:
    for frame in sentence.frames:
        predicate = " ".join(sentence.tokens[i].text for i in (frame.predicate, *frame.particles))
        shared = [sentence.text, predicate, frame.predicate, frame.lemma, frame.sense, frame.kind]
        for each in frame.arguments:
            head = None if each.head is None else sentence.tokens[each.head].text
            yield [
                *(
                    *shared,
                    frame.definition,
                    frame.score,
                    each.role,
                    each.definition,
                    each.text,
                    head,
                ),
                *(each.start, each.end, each.head, each.char_start, each.char_end, each.score),
                *map((each.proto_roles or {}).get, properties),
                *map((each.proto_ratings or {}).get, properties),
            ]


def spreadsheet_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, str):
        is_formula = value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)
        return f"'{value}" if is_formula else value
    return round(value, 6) if isinstance(value, float) else value
