"""Sentences as plain dictionaries and lists, and back."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from raysrl.core.annotation import Argument, Frame, Sentence, Syntax, Token
from raysrl.core.document_outputs import DOCUMENT_OUTPUTS


def as_plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(as_plain, value))
    if is_dataclass(value):
        return {each.name: as_plain(getattr(value, each.name)) for each in fields(value)}
    return dict(value) if isinstance(value, dict) else value


def sentence_from_dict(row: Mapping[str, Any]) -> Sentence:
    """Other keys, such as those of a row of silver data, are ignored."""
    tokens = tuple(Token(**token) for token in row["tokens"])
    frames = tuple(map(frame_from_dict, row["frames"]))
    english = row.get("english") is not False
    outputs = {
        name: tuple(item(**fields) for fields in row.get(name) or ())
        for name, item in DOCUMENT_OUTPUTS.items()
    }
    stored = row.get("syntax")
    syntax = Syntax(**{name: tuple(values) for name, values in stored.items()}) if stored else None
    return Sentence(
        row["text"], row["start"], row["end"], tokens, frames, english, syntax, **outputs
    )


def frame_from_dict(frame: Mapping[str, Any]) -> Frame:
    arguments = tuple(map(_argument, frame["arguments"]))
    return Frame(**{**frame, "particles": tuple(frame["particles"]), "arguments": arguments})


def _argument(argument: Mapping[str, Any]) -> Argument:
    # Arrow gives the maps of version 1 as lists of pairs.
    names = ("proto_roles", "proto_ratings")
    maps: dict[str, Any] = {n: dict(argument[n]) for n in names if argument.get(n) is not None}
    return Argument(**{**argument, **maps})
