"""JSONL: on each line a Sentence, a Document as `raysrl parse` prints it, or a row of the Hub's."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import pairwise
from typing import IO, Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, StrictStr, ValidationError

from raysrl.annotations.formats import hub_rows
from raysrl.annotations.formats.columns import FormatError, ReadSentence, first_fault, text_lines
from raysrl.annotations.formats.roles import long_role
from raysrl.core.annotation import (
    Frame,
    GoldSentence,
    Kind,
    RatedPair,
    Sentence,
    argument_over,
    sentence_from_words,
)
from raysrl.files.readers.rows import UnreadableError

_FLAGS = ("marks_every_predicate", "marks_every_argument", "marks_spans")
_Word = Annotated[StrictStr, BeforeValidator(lambda x: x.get("text") if isinstance(x, dict) else x)]
_Ratings = dict[str, Annotated[float, Field(ge=1, le=5)]]
_Role = Annotated[
    str,
    BeforeValidator(lambda x: long_role(x) if isinstance(x, str) else x),
    Field(pattern=r"^([RC]-)*ARG([0-9AM])(-[A-Z]+)?$"),
]


class _Argument(BaseModel):
    role: _Role
    start: StrictInt
    end: StrictInt
    head: StrictInt | None = None
    proto_ratings: _Ratings | None = None


class _Frame(BaseModel):
    predicate: StrictInt
    particles: tuple[StrictInt, ...] = ()
    lemma: str | None = None
    sense: str | None = None
    kind: Kind | None = None
    factuality: float | None = Field(None, ge=-1, le=1)
    arguments: list[_Argument]


class _Pair(BaseModel):
    predicate: StrictInt
    head: StrictInt
    span: tuple[StrictInt, StrictInt] | None = None
    ratings: _Ratings


class _Sentence(BaseModel):
    doc_id: str | int | None = None
    doc_key: str | None = None
    tokens: list[_Word] = Field(min_length=1)
    frames: list[_Frame]
    rated_pairs: list[_Pair] = []
    marks_every_predicate: bool = True
    marks_every_argument: bool = True
    marks_spans: bool = True


class _Document(BaseModel):
    sentences: list[_Sentence]


def read(stream: IO[bytes], name: str) -> Iterator[ReadSentence]:
    first_keys: dict[str, str] = {}
    for line, text in text_lines(stream):
        if not text:
            continue
        try:
            if hub_rows.is_hub_row(values := _object(text)):
                yield from hub_rows.read_row(values, name, line)
                continue
            for row in _rows(values):
                document = f"{name}:{line}" if row.doc_id is None else str(row.doc_id)
                # Documents that share an id stay apart, the later ones under their keys too.
                if row.doc_key and first_keys.setdefault(document, row.doc_key) != row.doc_key:
                    document += f" ({row.doc_key})"
                gold = _gold(row, document)
                yield ReadSentence(gold, [line] * len(row.tokens))
        except UnreadableError as error:
            raise FormatError(line, str(error)) from None


def write(gold: GoldSentence) -> str:
    """One line: the Sentence's fields, any rated pairs, and a flag for each partial layer."""
    flags = {key: False for key in _FLAGS if not getattr(gold, key)}
    pairs = {"rated_pairs": list(map(asdict, gold.rated_pairs))} if gold.rated_pairs else {}
    return json.dumps({"doc_id": gold.document, **asdict(gold.sentence), **pairs, **flags}) + "\n"


def _object(line: str) -> dict[str, Any]:
    try:
        values = json.loads(line)
    except RecursionError:
        raise UnreadableError("JSON nested past the limit of about 900 levels") from None
    except ValueError as error:
        cause = getattr(error, "msg", error)
        raise UnreadableError(f"not one whole JSON object, as JSONL has ({cause})") from None
    if not isinstance(values, dict):
        raise UnreadableError("not a JSON object; JSONL has one object on each line")
    return values


def _rows(values: dict[str, Any]) -> list[_Sentence]:
    try:
        if "sentences" in values:
            return _Document.model_validate(values).sentences
        return [_Sentence.model_validate(values)]
    except ValidationError as error:
        raise UnreadableError(first_fault(error)) from None


def _gold(row: _Sentence, document: str) -> GoldSentence:
    sentence = sentence_from_words(row.tokens)
    if len({frame.predicate for frame in row.frames}) < len(row.frames):
        raise UnreadableError("frames: two have the same predicate")
    frames = tuple(_frame(sentence, frame, f"frames.{i}") for i, frame in enumerate(row.frames))
    arguments = [argument for frame in frames for argument in frame.arguments]
    if not row.marks_spans and any((a.head, a.end) != (a.start, a.start + 1) for a in arguments):
        raise UnreadableError("marks_spans is false, so each argument must cover its head alone")
    size = len(row.tokens)
    for index, pair in enumerate(row.rated_pairs):
        start, end = pair.span or (0, size)
        if not (0 <= pair.predicate < size and 0 <= start <= pair.head < end <= size):
            raise UnreadableError(f"rated_pairs.{index}: outside its span or the sentence")
    pairs = tuple(
        RatedPair(frame.predicate, argument.head, argument.proto_ratings)
        for frame in row.frames
        for argument in frame.arguments
        if argument.proto_ratings and argument.head is not None
    )
    return GoldSentence(
        document=document,
        sentence=replace(sentence, frames=frames),
        marks_every_predicate=row.marks_every_predicate,
        marks_every_argument=row.marks_every_argument,
        marks_spans=row.marks_spans,
        rated_pairs=(*pairs, *(RatedPair(**pair.model_dump()) for pair in row.rated_pairs)),
    )


def _frame(sentence: Sentence, frame: _Frame, key: str) -> Frame:
    size = len(sentence.tokens)
    for word in (frame.predicate, *frame.particles):
        if not 0 <= word < size:
            raise UnreadableError(f"{key}: token {word} is outside the sentence's {size}")
    for index, argument in enumerate(frame.arguments):
        place = f"{key}.arguments.{index}"
        if not 0 <= argument.start < argument.end <= size:
            raise UnreadableError(
                f"{place}: [{argument.start}, {argument.end}) is no span of {size} tokens"
            )
        if argument.head is not None and not argument.start <= argument.head < argument.end:
            raise UnreadableError(f"{place}: the head is outside the span")
        if argument.head is None and argument.proto_ratings:
            raise UnreadableError(f"{place}: proto_ratings need a head")
    ordered = sorted(frame.arguments, key=lambda argument: argument.start)
    if any(first.end > second.start for first, second in pairwise(ordered)):
        raise UnreadableError(f"{key}: its arguments overlap")
    return Frame(
        predicate=frame.predicate,
        particles=frame.particles,
        lemma=frame.lemma or "",
        sense=frame.sense,
        kind=frame.kind,
        factuality=frame.factuality,
        arguments=tuple(argument_over(sentence, a.role, a.start, a.end, a.head) for a in ordered),
    )
