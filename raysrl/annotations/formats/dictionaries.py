"""Sentences as plain dictionaries and lists, and back."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import repeat
from operator import attrgetter
from types import UnionType
from typing import Any, get_args, get_type_hints

from raysrl.core.annotation import Argument, Frame, Sentence, Syntax, Token
from raysrl.core.document_outputs import DOCUMENT_OUTPUTS

_SCALARS = {str, int, float, bool, type(None)}


def as_plain(value: Any, sequence: type = list) -> Any:
    """The value with a dictionary for each dataclass, and a `sequence` for each tuple."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, tuple):
        if len(kinds := set(map(type, value))) == 1 and is_dataclass(value[0]):
            return sequence(_rows(value, sequence))
        return sequence(value if kinds <= _SCALARS else [as_plain(v, sequence) for v in value])
    if isinstance(value, dict):
        return dict(value)
    return _rows((value,), sequence)[0] if is_dataclass(value) else value


def _rows(items: tuple[Any, ...], sequence: type) -> list[dict[str, Any]]:
    """A dictionary for each of some instances of one dataclass."""
    names, values_of, nested = _layout(type(items[0]))  # type: ignore[arg-type]
    rows = list(map(dict, map(zip, repeat(names), map(values_of, items))))
    for name in nested:
        for row in rows:
            row[name] = as_plain(row[name], sequence)
    return rows


@cache
def _layout(kind: type) -> tuple[list[str], Callable[[Any], tuple[Any, ...]], list[str]]:
    """A dataclass's fields, what reads them all, and those that may hold more than a scalar."""
    names, hints = [field.name for field in fields(kind)], get_type_hints(kind)
    unions = {n: get_args(h) if isinstance(h, UnionType) else (h,) for n, h in hints.items()}
    nested = [name for name in names if not _SCALARS.issuperset(unions[name])]
    # With a spare name, the getter gives a tuple even for one field.
    return names, attrgetter(*names, names[0]), nested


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
