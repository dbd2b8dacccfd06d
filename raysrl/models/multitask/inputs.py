"""The arrays that the network reads, the same in training and in use."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import NUMBERED_ROLES, Argument, Frame, Sentence, base_role, words_of
from raysrl.models.contract import Arrays
from raysrl.models.engine import mirror_of
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.embeddings import Embeddings

# The tags of nameless spans.
OUTSIDE, BEGINS, CONTINUES, PREDICATE = range(4)
NAMELESS_TAGS: tuple[str, ...] = ("O", "B-A", "I-A", "B-V")

_WORDS_PER_UNIT = 10
# Prepositions and pronouns say much about a role, so they are not here (footnote 4).
_STOP_WORDS = frozenset(
    "a an the this that these those all any both each few more most other own same some such no "
    "nor not n't only so than too very just again further once here there now then when where why "
    "how and but if or because as while am is are was were be been being have has had having do "
    "does did doing can will should 's 're 've 'll 'd 'm".split()
)


class Query(NamedTuple):
    """A predicate, and the `words` of its sentence that are read for it."""

    sentence: Sentence
    predicate: int
    words: range

    @classmethod
    def of(cls, sentence: Sentence, predicate: int, reach: int) -> "Query":
        end = min(len(sentence.tokens), predicate + reach + 1)
        return cls(sentence, predicate, range(max(0, predicate - reach), end))


class Place(NamedTuple):
    """Where an argument lies, counted from the start of its query."""

    start: int
    end: int
    head: int | None


def wanted_arguments(frame: Frame | None, config: MultitaskConfig) -> list[Argument]:
    arguments = frame.arguments if frame else ()
    return [a for a in arguments if config.modifiers or base_role(a.role) in NUMBERED_ROLES]


def place_in(query: Query, start: int, end: int, head: int | None) -> Place | None:
    first = query.words.start
    if start not in query.words or end - 1 not in query.words:
        return None
    return Place(start - first, end - first, None if head is None else head - first)


def word_inputs(queries: Sequence[Query], embeddings: Embeddings, device: str) -> Arrays:
    """`words` is [words, queries, width + 2]: a vector, the predicate's mark, a position."""
    sentences = [tuple(words_of(query.sentence)) for query in queries]
    distinct = list(dict.fromkeys(sentences))
    vectors = dict(zip(distinct, embeddings.of(distinct, device), strict=True))
    lengths = np.array([len(query.words) for query in queries])
    words = np.zeros((lengths.max(), len(queries), embeddings.width + 2), np.float32)
    for column, (query, sentence) in enumerate(zip(queries, sentences, strict=True)):
        values, offsets = words[: len(query.words), column], np.array(query.words) - query.predicate
        values[:, :-2] = vectors[sentence][1 + query.words.start : 1 + query.words.stop]
        values[:, -2], values[:, -1] = offsets == 0, offsets / _WORDS_PER_UNIT
    firsts = np.array([vectors[sentence][0] for sentence in sentences], np.float32)
    return {"words": words, "mirror": mirror_of(lengths), "firsts": firsts}


def nameless_marks(queries: Sequence[Query], places: Sequence[Sequence[Place]]) -> Arrays:
    """[queries, words]: each word's nameless tag, and whether it is a head."""
    shape = (len(queries), max(len(query.words) for query in queries))
    spans, heads = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    for row, (query, query_places) in enumerate(zip(queries, places, strict=True)):
        for start, end, head in query_places:
            spans[row, start], spans[row, start + 1 : end] = BEGINS, CONTINUES
            if head is not None:
                heads[row, head] = 1
        spans[row, query.predicate - query.words.start] = PREDICATE
    return {"spans": spans, "heads": heads}


def pair_inputs(
    queries: Sequence[Query],
    words: Arrays,
    pairs: Sequence[tuple[int, Place]],
    config: MultitaskConfig,
) -> Arrays:
    """For each (query's index, argument): where its two words are, and its frozen extras."""
    extras = []
    for row, (start, end, _) in pairs:
        query, parts = queries[row], [np.zeros(0, np.float32)]
        vectors = words["words"][: len(query.words), row, :-2]
        if config.span_vector:
            tokens = query.sentence.tokens[query.words.start :]
            span = range(start, end)
            kept = [word for word in span if tokens[word].text.lower() not in _STOP_WORDS]
            parts.append(vectors[kept or list(span)].mean(0))
        if config.sentence_vector != "none":
            parts.append(
                words["firsts"][row] if config.sentence_vector == "cls" else vectors.mean(0)
            )
        extras.append(np.concatenate(parts))
    return {
        "rows": np.array([row for row, _ in pairs]),
        "predicates": np.array([queries[r].predicate - queries[r].words.start for r, _ in pairs]),
        "heads": np.array([place.head for _, place in pairs]),
        "extras": np.stack(extras),
    }
