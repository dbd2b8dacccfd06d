"""What was annotated for one predicate, as the model sees it."""

from collections.abc import Iterator
from typing import NamedTuple

from raysrl.core.annotation import GoldSentence, RatedPair
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.inputs import Place, Query, place_in, wanted_arguments


class Item(NamedTuple):
    """A predicate's targets. Without `has_roles`, `arguments` are its rated `pairs`' spans."""

    query: Query
    has_roles: bool
    arguments: dict[Place, str | None]
    pairs: list[tuple[Place, RatedPair]]


def items_of(gold: GoldSentence, config: MultitaskConfig) -> Iterator[Item]:
    frames = {frame.predicate: frame for frame in gold.sentence.frames}
    for predicate in dict.fromkeys([*frames, *(pair.predicate for pair in gold.rated_pairs)]):
        query = Query.of(gold.sentence, predicate, config.reach)
        arguments: dict[Place, str | None] = {
            place: argument.role
            for argument in wanted_arguments(frames.get(predicate), config)
            if (place := place_in(query, argument.start, argument.end, argument.head))
        }
        pairs = [
            (place, pair)
            for pair in gold.rated_pairs
            if pair.predicate == predicate and (place := _place_of(pair, query, arguments))
        ]
        if predicate not in frames:
            arguments = {place: None for place, _ in pairs}
        yield Item(query, predicate in frames, arguments, pairs)


def _place_of(pair: RatedPair, query: Query, arguments: dict[Place, str | None]) -> Place | None:
    """The pair's own span, or else that of the argument that holds its head, or the head alone."""
    if place := pair.span and place_in(query, *pair.span, pair.head):
        return place
    head = pair.head - query.words.start
    around = (Place(start, end, head) for start, end, _ in arguments if start <= head < end)
    return next(around, place_in(query, pair.head, pair.head + 1, pair.head))
