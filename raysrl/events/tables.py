"""Frames as a flat table, with a row for each argument or for each event."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

from raysrl.core.annotation import Sentence, corrected_kind
from raysrl.core.lexicon import Lexicon, find_roleset, role_name, role_of
from raysrl.events import Event

COLUMNS: dict[str, type] = {
    **dict.fromkeys(["sentence", "predicate"], str),
    "predicate_index": int,
    **dict.fromkeys(["lemma", "sense", "kind", "sense_definition"], str),
    "frame_score": float,
    **dict.fromkeys(["role", "role_definition", "argument", "head"], str),
    **dict.fromkeys(["start", "end", "head_index", "char_start", "char_end"], int),
    "score": float,
}
# These follow the proto-roles' columns.
_LAST_COLUMNS: dict[str, type] = {
    **dict.fromkeys(["role_name", "verbnet_role", "framenet_role"], str),
    "factuality": float,
}
EVENT_COLUMNS: dict[str, type] = {
    "sentence": str,
    "frame": int,
    **dict.fromkeys(["sense", "predicate", "agent", "patient", "agent_head", "patient_head"], str),
    "others": dict,
    **dict.fromkeys(["time", "place"], str),
    "negated": bool,
    "modal": str,
    "factuality": float,
    "under": str,
    "kind": str,
    "predicate_index": int,
    "frame_score": float,
}
_event_fields = attrgetter(*(each.name for each in fields(Event)[2:]))


def flat_columns(properties: Sequence[str]) -> dict[str, type]:
    added = [f"{measure}_{name}" for measure in ("proto", "rating") for name in properties]
    return COLUMNS | dict.fromkeys(added, float) | _LAST_COLUMNS


def properties_in(sentences: Iterable[Sentence]) -> list[str]:
    """A model gives every rated argument the same properties, so the first has them all."""
    rated = (
        a.proto_roles for s in sentences for f in s.frames for a in f.arguments if a.proto_roles
    )
    return list(next(rated, ()))


def flat_rows(
    sentence: Sentence, properties: Sequence[str], lexicon: Lexicon
) -> Iterator[tuple[Any, ...]]:
    for frame in sentence.frames:
        predicate = " ".join(sentence.tokens[i].text for i in (frame.predicate, *frame.particles))
        shared = (sentence.text, predicate, frame.predicate, frame.lemma, frame.sense, frame.kind)
        roleset = find_roleset(lexicon, frame.sense, frame.kind)
        for each in frame.arguments:
            head = None if each.head is None else sentence.tokens[each.head].text
            role = role_of(roleset, each)
            yield (
                *shared,
                *(frame.definition, frame.score, each.role, each.definition, each.text, head),
                *(each.start, each.end, each.head, each.char_start, each.char_end, each.score),
                *map((each.proto_roles or {}).get, properties),
                *map((each.proto_ratings or {}).get, properties),
                role_name(roleset, each),
                *((role.verbnet or None, role.framenet or None) if role else (None, None)),
                frame.factuality,
            )


def event_rows(sentence: Sentence, events: Iterable[Event]) -> Iterator[tuple[Any, ...]]:
    """The column `frame` holds the frame's place among its sentence's."""
    places = {frame.predicate: place for place, frame in enumerate(sentence.frames)}
    for event in events:
        frame = event.frame
        kind = corrected_kind(frame.kind, frame.sense)
        yield (
            *(sentence.text, places[frame.predicate], *_event_fields(event)),
            *(kind, frame.predicate, frame.score),
        )
