"""A batch of sentences as arrays, which is how it goes from text, through a model, to Arrow.

An array called `bounds` has one value more than there are groups: group `i` holds the items from
`bounds[i]` up to `bounds[i + 1]`, as in an Arrow list.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import Distributions

# In `form_ids`: a token that the model does not see, and the rest of a word that a line break cut.
MARKUP, CONTINUATION = -1, -2


class Coded(NamedTuple):
    """Strings, each as its place among the distinct `values`."""

    values: Sequence[str | None]
    codes: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str | None]) -> "Coded":
        places = {value: place for place, value in enumerate(dict.fromkeys(strings))}
        return cls(list(places), np.fromiter(map(places.__getitem__, strings), int, len(strings)))

    def tolist(self) -> list[str | None]:
        return list(np.array(self.values, object)[self.codes].tolist())


@dataclass(frozen=True)
class Words:
    """What a model reads: each word as its place among the distinct `forms`, by sentence."""

    forms: Sequence[str]
    form_ids: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "Words":
        forms, form_ids = Coded.of([word for words in sentences for word in words])
        return cls([form or "" for form in forms], form_ids, bounds_of(map(len, sentences)))


@dataclass(frozen=True)
class Tokens:
    """Sentences from stretches of one or more documents, which lie end to end in `text`.

    Per token: its `starts` and `ends` in `text`, and its cleaned form's place among `forms`, or
    `MARKUP` or `CONTINUATION`. Per sentence: its tokens' `bounds`, which of the `documents` it is
    in, its `indices` there, the `shifts` that turn its offsets in `text` into its document's, and
    whether it is `english`. No sentence is empty, and they are in their documents' order.
    """

    text: str
    starts: np.ndarray
    ends: np.ndarray
    forms: Sequence[str]
    form_ids: np.ndarray
    bounds: np.ndarray
    documents: np.ndarray
    indices: np.ndarray
    shifts: np.ndarray
    english: np.ndarray


@dataclass(frozen=True)
class Arguments:
    """`starts`, `ends` and `heads` count tokens from the start of the sentence.

    `proto_roles` and `proto_ratings` are [rated arguments, properties], with a row for each
    argument that `is_rated`, in order. A model that gives no ratings has None for them.
    """

    roles: Coded
    definitions: Coded
    starts: np.ndarray
    ends: np.ndarray
    heads: np.ndarray
    scores: np.ndarray
    properties: Sequence[str]
    is_rated: np.ndarray
    proto_roles: np.ndarray
    proto_ratings: np.ndarray | None


class Trees(NamedTuple):
    """The `Syntax` of a batch, with a value for each token. `parents` count within the sentence.

    `is_parsed` has a value for each sentence. The tokens of the others hold nothing of use.
    """

    tags: Coded
    parents: np.ndarray
    relations: Coded
    is_parsed: np.ndarray


@dataclass(frozen=True)
class Frames:
    """`bounds` are by sentence. `predicates` and `particles` count tokens from its start.

    `outputs` has a model's further numbers for each frame, such as `factuality`, with NaN for
    none. `distributions` has an item for each sentence, if they were asked for. `word_features`
    has what each of the model's document steps needs, with a row for each word that it read.
    """

    bounds: np.ndarray
    predicates: np.ndarray
    particle_bounds: np.ndarray
    particles: np.ndarray
    lemmas: Coded
    senses: Coded
    kinds: Coded
    definitions: Coded
    scores: np.ndarray
    argument_bounds: np.ndarray
    arguments: Arguments
    outputs: Mapping[str, np.ndarray] = field(default_factory=dict)
    distributions: Sequence[Distributions] | None = None
    trees: Trees | None = None
    word_features: Mapping[str, np.ndarray] = field(default_factory=dict)


class TokenItems(NamedTuple):
    """A document output's items: their `bounds` by sentence, and an array for each field."""

    bounds: np.ndarray
    fields: Mapping[str, np.ndarray]


class Labelled(NamedTuple):
    """A batch with its labels. `document_outputs` has those that the model gives, by name."""

    tokens: Tokens
    frames: Frames
    document_outputs: Mapping[str, TokenItems] = {}


def bounds_of(sizes: Iterable[int] | np.ndarray) -> np.ndarray:
    counts = sizes if isinstance(sizes, np.ndarray) else np.fromiter(sizes, int)
    bounds = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=bounds[1:])
    return bounds


def owners_of(bounds: np.ndarray) -> np.ndarray:
    """The group of each item."""
    return np.repeat(np.arange(len(bounds) - 1), bounds[1:] - bounds[:-1])


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The numbers from each start, `sizes` of them, end to end."""
    ends = np.cumsum(sizes)
    return np.repeat(starts - ends + sizes, sizes) + np.arange(ends[-1] if len(ends) else 0)
