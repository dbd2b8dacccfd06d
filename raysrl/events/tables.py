"""Frames as a flat table, with a row for each argument, event or triple."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

from raysrl.core.annotation import Sentence, corrected_kind
from raysrl.core.lexicon import Lexicon, find_roleset, role_name, role_of
from raysrl.events.event import Event
from raysrl.events.triples.triple import Triple

Row = tuple[object, ...]

_FIRST_ARGUMENT_COLUMNS: dict[str, type] = {
    **dict.fromkeys(["sentence", "predicate"], str),
    "predicate_index": int,
    **dict.fromkeys(["lemma", "sense", "kind", "sense_definition"], str),
    "frame_score": float,
    **dict.fromkeys(["role", "role_definition", "argument", "head"], str),
    **dict.fromkeys(["start", "end", "head_index", "char_start", "char_end"], int),
    "score": float,
}
# These follow the proto-roles' columns.
_ROLE_NAME_COLUMNS = dict.fromkeys(["role_name", "verbnet_role", "framenet_role"], str)
# The fields of its event that an argument's row has.
_STATUS_FIELDS: dict[str, type] = {
    "factuality": float,
    "status": str,
    "negated": bool,
    **dict.fromkeys(["attributed_to", "cue", "condition"], str),
}
# The fields that an event's row has before its frame's columns, and after them.
_FIRST_EVENT_FIELDS: dict[str, type] = {
    **dict.fromkeys(["sense", "predicate", "agent", "patient", "agent_head", "patient_head"], str),
    "others": dict,
    **dict.fromkeys(["time", "place"], str),
    "negated": bool,
    "modal": str,
    "factuality": float,
    "under": str,
}
_LAST_EVENT_FIELDS: dict[str, type] = {
    **dict.fromkeys(["status", "attributed_to", "cue", "condition"], str),
    "parent": int,
}
EVENT_COLUMNS: dict[str, type] = {
    "sentence": str,
    "frame": int,
    **_FIRST_EVENT_FIELDS,
    **{"kind": str, "predicate_index": int, "frame_score": float},
    **_LAST_EVENT_FIELDS,
    **dict.fromkeys(["event_index", "char_start", "char_end"], int),
}
_TRIPLE_FIELDS: dict[str, type] = {
    **dict.fromkeys(["subject", "relation", "object"], str),
    "modifiers": tuple,
    **dict.fromkeys(["subject_name", "object_name", "status"], str),
    "negated": bool,
    "score": float,
}
# The fields of its event that a triple's row has. An apposition has none.
_TRIPLE_EVENT_FIELDS = dict.fromkeys(["predicate", "sense", "attributed_to"], str)
TRIPLE_COLUMNS: dict[str, type] = {
    "sentence": str,
    **_TRIPLE_FIELDS,
    **_TRIPLE_EVENT_FIELDS,
    "predicate_index": int,
}
TRIPLE_RECORD: dict[str, type] = {"sentence_index": int, **_TRIPLE_FIELDS}
_triple_fields = attrgetter(*_TRIPLE_FIELDS)
_triple_event_fields = attrgetter(*_TRIPLE_EVENT_FIELDS, "frame.predicate")
_NO_EVENT = (None,) * (len(_TRIPLE_EVENT_FIELDS) + 1)
_status_fields, _NO_STATUS = attrgetter(*_STATUS_FIELDS), (None,) * len(_STATUS_FIELDS)
_first_fields, _last_fields = attrgetter(*_FIRST_EVENT_FIELDS), attrgetter(*_LAST_EVENT_FIELDS)


def argument_columns(properties: Sequence[str]) -> dict[str, type]:
    rated = [f"{measure}_{name}" for measure in ("proto", "rating") for name in properties]
    proto_role_columns: dict[str, type] = dict.fromkeys(rated, float)
    return _FIRST_ARGUMENT_COLUMNS | proto_role_columns | _ROLE_NAME_COLUMNS | _STATUS_FIELDS


def properties_in(sentences: Iterable[Sentence]) -> list[str]:
    """The names of the proto-role properties, which every rated argument has in full."""
    rated = (
        a.proto_roles for s in sentences for f in s.frames for a in f.arguments if a.proto_roles
    )
    return list(next(rated, ()))


def argument_rows(
    sentence: Sentence, events: Mapping[int, Event], properties: Sequence[str], lexicon: Lexicon
) -> Iterator[Row]:
    """`events` is from `events_by_predicate`, on the sentence as it was before any filter."""
    for frame in sentence.frames:
        predicate = " ".join(sentence.tokens[i].text for i in (frame.predicate, *frame.particles))
        shared = (sentence.text, predicate, frame.predicate, frame.lemma, frame.sense, frame.kind)
        roleset = find_roleset(lexicon, frame.sense, frame.kind)
        event = events.get(frame.predicate)
        status = _status_fields(event) if event else _NO_STATUS
        for span in frame.arguments:
            head = None if span.head is None else sentence.tokens[span.head].text
            role = role_of(roleset, span)
            yield (
                *shared,
                *(frame.definition, frame.score, span.role, span.definition, span.text, head),
                *(span.start, span.end, span.head, span.char_start, span.char_end, span.score),
                *map((span.proto_roles or {}).get, properties),
                *map((span.proto_ratings or {}).get, properties),
                role_name(roleset, span),
                *((role.verbnet or None, role.framenet or None) if role else (None, None)),
                *status,
            )


def event_rows(sentence: Sentence, events: Iterable[tuple[int, Event]]) -> Iterator[Row]:
    """Each event comes with its index in the document, by which `parent` names it."""
    places = {frame.predicate: place for place, frame in enumerate(sentence.frames)}
    for index, event in events:
        frame = event.frame
        word = sentence.tokens[frame.predicate]
        yield (
            *(sentence.text, places[frame.predicate], *_first_fields(event)),
            *(corrected_kind(frame.kind, frame.sense), frame.predicate, frame.score),
            *(*_last_fields(event), index, word.start, word.end),
        )


def triple_record(triple: Triple) -> dict[str, object]:
    """Its `TRIPLE_RECORD` fields, ready for JSON."""
    values = (triple.sentence_index, *_triple_fields(triple))
    return dict(zip(TRIPLE_RECORD, values, strict=True))


def triple_rows(sentence: Sentence, triples: Iterable[Triple]) -> Iterator[Row]:
    for triple in triples:
        of_event = _triple_event_fields(triple.event) if triple.event else _NO_EVENT
        yield (sentence.text, *_triple_fields(triple), *of_event)
