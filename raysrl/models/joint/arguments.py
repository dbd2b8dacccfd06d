"""Finds and rates the arguments of a batch's predicates. Needs no torch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import KINDS
from raysrl.core.columns import Words
from raysrl.models.decoding.best_path import decode_best_path
from raysrl.models.decoding.marginals import span_marginals, well_formed_spans
from raysrl.models.decoding.quotations import likely_spans, punctuation_of
from raysrl.models.decoding.spans import PARTICLE, RoleRules, Spans, closed_words
from raysrl.models.decoding.viterbi import forbid_long_spans
from raysrl.models.engine import Engine, length_sorted_batches
from raysrl.models.joint.inputs import Queries
from raysrl.models.joint.predicates import Predicates, WordTable
from raysrl.models.joint.spec import JointSpec

# The lowest probability that is stored in a teacher's distributions.
LEAST_STORED = 0.02


class FoundArguments(NamedTuple):
    """A batch's arguments, in order. In `spans`, rows index its predicates, and offsets its words.

    The `ratings` are [rated spans, 2, properties]: each one's probability, and its rating.
    `alternatives` has the spans of the model's distribution, if that was asked for.
    """

    spans: Spans
    is_rated: np.ndarray
    ratings: np.ndarray
    alternatives: Spans


class RoleScores(NamedTuple):
    """What the role stage gives, for each query and word."""

    tags: np.ndarray
    heads: np.ndarray
    states: np.ndarray


class ArgumentFinder:
    def __init__(self, spec: JointSpec, engine: Engine) -> None:
        self._spec, self._engine, labels = spec, engine, spec.labels
        self.rules, self.particle = RoleRules(labels.roles), labels.roles.index(PARTICLE)
        self._is_bare = np.array([sense in labels.bare_senses for sense in spec.inventory.senses])
        self._is_rated = np.array([[labels.is_rated(k, r) for r in labels.roles] for k in KINDS])

    def find(
        self,
        words: Words,
        table: WordTable,
        found: Predicates,
        *,
        proto_roles: bool,
        distributions: bool,
    ) -> FoundArguments:
        asked = np.flatnonzero(~self._is_bare[found.queries.senses])
        kinds = np.fromiter(map(KINDS.index, found.kinds), int, len(found.kinds))
        parts, alternatives, rated = [], [], [self._no_ratings(0)]
        punctuation = punctuation_of(words.forms)[words.form_ids]
        for chosen, queries, (tags, heads, states) in self._scored(table, found.queries, asked):
            predicates = queries.predicates - queries.starts
            closed = closed_words(tags.shape[1], queries.ends - queries.starts, predicates)
            for row in np.flatnonzero(found.prefixes[chosen]):
                closed[row, predicates[row] - found.prefixes[chosen[row]] : predicates[row]] = True
            if self._spec.labels.heads_only:
                forbid_long_spans(tags)
            if distributions:
                stored = span_marginals(tags, heads, closed, LEAST_STORED)
                alternatives.append(_placed(stored, chosen, queries))
            marks = punctuation.take(
                queries.starts[:, None] + np.arange(tags.shape[1]), mode="clip"
            )
            spans = self._kept(self._decode(tags, heads, closed, marks), found.scores[chosen])
            parts.append(_placed(spans, chosen, queries))
            if proto_roles:
                ratable = spans.take(self._is_rated[kinds[chosen][spans.rows], spans.roles])
                rated.append(self._rate(table, queries, states, ratable.rows, ratable.heads))

        spans = Spans.joined(parts)
        is_rated = self._is_rated[kinds[spans.rows], spans.roles] & proto_roles
        order = spans.order()
        ratings = np.concatenate(rated)[(np.cumsum(is_rated) - 1)[order][is_rated[order]]]
        return FoundArguments(
            spans.take(order), is_rated[order], ratings, Spans.joined(alternatives)
        )

    def rate(self, table: WordTable, queries: Queries, heads: np.ndarray) -> np.ndarray:
        """The ratings of one word for each query, whether or not it heads an argument."""
        heads = heads.clip(queries.starts, queries.ends - 1)
        ratings = self._no_ratings(len(heads))
        for chosen, batch, (_, _, states) in self._scored(table, queries, np.arange(len(heads))):
            rows = np.arange(len(chosen))
            ratings[chosen] = self._rate(table, batch, states, rows, heads[chosen] - batch.starts)
        return ratings

    def _scored(
        self, table: WordTable, queries: Queries, asked: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Queries, RoleScores]]:
        """Runs the role stage on batches of the `asked` queries, giving each batch's indices."""
        lengths = (queries.ends - queries.starts)[asked].tolist()
        for batch in length_sorted_batches(lengths, self._engine.role_rows):
            selected = queries.take(chosen := asked[batch])
            inputs = selected.inputs(self._spec.constants.max_offset)
            inputs |= {"vectors": table.vectors, "features": table.features}
            yield chosen, selected, RoleScores(*self._engine.run("roles", **inputs))

    def _decode(
        self, tags: np.ndarray, heads: np.ndarray, closed: np.ndarray, punctuation: np.ndarray
    ) -> Spans:
        config = self._spec.config
        if config.decoding == "viterbi":
            return decode_best_path(np.asarray(tags), heads, closed, self.rules)
        likely = likely_spans(tags, heads, closed, punctuation, config.span_threshold)
        return well_formed_spans(likely, self.rules)

    def _kept(self, spans: Spans, frame_scores: np.ndarray) -> Spans:
        """Calibrates the scores, then drops spans under the floor, and their continuations."""
        if (confidence := self._spec.confidence) is None:
            return spans
        sizes = spans.ends - spans.starts
        scores = confidence.arguments(spans.scores, sizes, frame_scores[spans.rows])
        is_kept = (scores >= self._spec.config.argument_floor) | (spans.roles == self.particle)
        spans = spans._replace(scores=scores).take(is_kept)
        return spans.take(~self.rules.are_orphans(spans))

    def _rate(
        self,
        table: WordTable,
        queries: Queries,
        states: np.ndarray,
        rows: np.ndarray,
        heads: np.ndarray,
    ) -> np.ndarray:
        """Rates the `heads`, which count from the start of the queries at `rows`."""
        if not len(heads):
            return self._no_ratings(0)
        logits, ratings = self._engine.run(
            "proto_roles",
            predicates=table.vectors[queries.predicates[rows]],
            heads=table.vectors[queries.starts[rows] + heads],
            states=states[rows, heads],
        )
        count = len(self._spec.labels.properties)
        return np.stack([0.5 + 0.5 * np.tanh(logits / 2), ratings], 1)[..., :count]

    def _no_ratings(self, count: int) -> np.ndarray:
        return np.zeros((count, 2, len(self._spec.labels.properties)), np.float32)


def _placed(spans: Spans, chosen: np.ndarray, queries: Queries) -> Spans:
    """Renumbers spans from the `chosen` queries to the whole batch's predicates and words."""
    shifts = queries.starts[spans.rows]
    places = (spans.starts + shifts, spans.ends + shifts, spans.heads + shifts)
    return Spans(chosen[spans.rows], spans.roles, *places, spans.scores)
