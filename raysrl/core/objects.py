"""From a batch's columns to Sentences, and back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, repeat
from typing import Any, TypeVar

import numpy as np

from raysrl.core.annotation import FRAME_OUTPUTS, Argument, Frame, Sentence, Syntax, Token
from raysrl.core.columns import (
    Arguments,
    Coded,
    Frames,
    TokenItems,
    Tokens,
    Trees,
    bounds_of,
    owners_of,
)
from raysrl.core.document_outputs import DOCUMENT_OUTPUTS

_T = TypeVar("_T")


def sentences_of(
    tokens: Tokens,
    frames: Frames | None = None,
    document_outputs: Mapping[str, TokenItems] | None = None,
) -> list[Sentence]:
    outputs: dict[str, Iterable[tuple[object, ...]]] = dict.fromkeys(DOCUMENT_OUTPUTS, repeat(()))
    for name, items in (document_outputs or {}).items():
        columns = {field: values.tolist() for field, values in items.fields.items()}
        outputs[name] = _grouped(_instances(DOCUMENT_OUTPUTS[name], **columns), items.bounds)
    shifts = tokens.shifts[owners_of(tokens.bounds)]
    made = _instances(
        Token,
        text=_slices(tokens.text, tokens.starts, tokens.ends),
        start=(tokens.starts + shifts).tolist(),
        end=(tokens.ends + shifts).tolist(),
    )
    starts, ends = tokens.starts[tokens.bounds[:-1]], tokens.ends[tokens.bounds[1:] - 1]
    return _instances(
        Sentence,
        text=_slices(tokens.text, starts, ends),
        start=(starts + tokens.shifts).tolist(),
        end=(ends + tokens.shifts).tolist(),
        tokens=_grouped(made, tokens.bounds),
        frames=_grouped(_frames(tokens, frames), frames.bounds) if frames else repeat(()),
        english=tokens.english.tolist(),
        syntax=_parses(frames.trees, tokens.bounds) if frames and frames.trees else repeat(None),
        **outputs,
    )


def frames_in(sentences: Sequence[Sentence], properties: Sequence[str]) -> Frames:
    """The columns of predicted frames, with the proto-roles of those properties."""
    frames = [frame for sentence in sentences for frame in sentence.frames]
    arguments = [argument for frame in frames for argument in frame.arguments]
    rated = [argument for argument in arguments if argument.proto_roles and properties]

    def column(items: Sequence[Any], name: str, kind: type = int) -> np.ndarray:
        return np.array([getattr(item, name) for item in items], kind)

    def coded(items: Sequence[Any], name: str) -> Coded:
        return Coded.of([getattr(item, name) for item in items])

    def table(name: str) -> np.ndarray:
        rows = [[getattr(argument, name)[key] for key in properties] for argument in rated]
        return np.array(rows, float).reshape(len(rated), len(properties))

    return Frames(
        bounds_of(len(sentence.frames) for sentence in sentences),
        column(frames, "predicate"),
        bounds_of(len(frame.particles) for frame in frames),
        np.array([word for frame in frames for word in frame.particles], int),
        coded(frames, "lemma"),
        coded(frames, "sense"),
        coded(frames, "kind"),
        coded(frames, "definition"),
        scores=column(frames, "score", float),
        argument_bounds=bounds_of(len(frame.arguments) for frame in frames),
        arguments=Arguments(
            coded(arguments, "role"),
            coded(arguments, "definition"),
            column(arguments, "start"),
            column(arguments, "end"),
            column(arguments, "head"),
            column(arguments, "score", float),
            properties,
            np.array([bool(a.proto_roles and properties) for a in arguments], bool),
            table("proto_roles"),
            table("proto_ratings") if all(a.proto_ratings for a in rated) else None,
        ),
        outputs={name: column(frames, name, float) for name in FRAME_OUTPUTS},
    )


def _parses(trees: Trees, bounds: np.ndarray) -> list[Syntax | None]:
    parses = _instances(
        Syntax,
        tags=_grouped(trees.tags.tolist(), bounds),
        parents=_grouped(trees.parents.tolist(), bounds),
        relations=_grouped(trees.relations.tolist(), bounds),
    )
    flagged = zip(parses, trees.is_parsed.tolist(), strict=True)
    return [parse if is_parsed else None for parse, is_parsed in flagged]


def _frames(tokens: Tokens, frames: Frames) -> list[Frame]:
    outputs = {
        name: [None if value != value else value for value in frames.outputs[name].tolist()]
        if name in frames.outputs
        else repeat(None)
        for name in FRAME_OUTPUTS
    }
    return _instances(
        Frame,
        predicate=frames.predicates.tolist(),
        particles=_grouped(frames.particles.tolist(), frames.particle_bounds),
        lemma=frames.lemmas.tolist(),
        sense=frames.senses.tolist(),
        kind=frames.kinds.tolist(),
        definition=frames.definitions.tolist(),
        score=frames.scores.tolist(),
        arguments=_grouped(_arguments(tokens, frames), frames.argument_bounds),
        **outputs,
    )


def _arguments(tokens: Tokens, frames: Frames) -> list[Argument]:
    arguments = frames.arguments
    sentences = owners_of(frames.bounds)[owners_of(frames.argument_bounds)]
    firsts, shifts = tokens.bounds[sentences], tokens.shifts[sentences]
    starts = tokens.starts[firsts + arguments.starts]
    ends = tokens.ends[firsts + arguments.ends - 1]

    def by_property(table: np.ndarray | None) -> Iterator[dict[str, float] | None]:
        if table is None:
            return repeat(None)
        rows = map(dict, map(zip, repeat(arguments.properties), table.tolist()))
        return (next(rows) if is_rated else None for is_rated in arguments.is_rated.tolist())

    return _instances(
        Argument,
        role=arguments.roles.tolist(),
        definition=arguments.definitions.tolist(),
        start=arguments.starts.tolist(),
        end=arguments.ends.tolist(),
        head=arguments.heads.tolist(),
        text=_slices(tokens.text, starts, ends),
        char_start=(starts + shifts).tolist(),
        char_end=(ends + shifts).tolist(),
        score=arguments.scores.tolist(),
        proto_roles=by_property(arguments.proto_roles),
        proto_ratings=by_property(arguments.proto_ratings),
    )


def _instances(kind: type[_T], /, **columns: Any) -> list[_T]:
    """Makes an instance of a dataclass from each row of `columns`, whose first must be a list.

    It fills the slots directly, since a frozen dataclass's `__init__` is three times slower.
    """
    made = list(map(object.__new__, repeat(kind, len(next(iter(columns.values()))))))
    for name in kind.__dataclass_fields__:  # type: ignore[attr-defined]
        any(map(getattr(kind, name).__set__, made, columns[name]))
    return made


def _slices(text: str, starts: np.ndarray, ends: np.ndarray) -> list[str]:
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _grouped(items: Sequence[_T], bounds: np.ndarray) -> list[tuple[_T, ...]]:
    whole = tuple(items)
    return [whole[start:end] for start, end in pairwise(bounds.tolist())]
