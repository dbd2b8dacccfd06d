"""Runs the locator, the role tagger and the proto-role classifiers, and builds frames."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raysrl.annotations.metrics.counts import Counts
from raysrl.core.annotation import (
    NUMBERED_ROLES,
    Frame,
    GoldSentence,
    RatedPair,
    Sentence,
    argument_over,
    base_role,
    with_frames,
    words_of,
)
from raysrl.core.lexicon import Lexicon, find_roleset, role_definition
from raysrl.models.assisted import with_arguments
from raysrl.models.contract import Arrays, ProtoRoles
from raysrl.models.decoding.best_path import decode_best_path
from raysrl.models.decoding.spans import RoleRules, Span, closed_words
from raysrl.models.engine import Engine, length_sorted_batches
from raysrl.models.multitask.diagnostics import count_located
from raysrl.models.multitask.inputs import Place, Query, nameless_marks, pair_inputs, word_inputs
from raysrl.models.multitask.items import Item, items_of
from raysrl.models.multitask.located import Located, decode_located
from raysrl.models.multitask.spec import MultitaskSpec


class _Batch(NamedTuple):
    indices: list[int]
    queries: list[Query]
    words: Arrays
    gold: Arrays
    located: Located | None

    def inputs(self) -> Arrays:
        return {"words": self.words["words"], "mirror": self.words["mirror"]}


class MultitaskCompleter:
    """Gives predicates their arguments and proto-roles. The lexicon only supplies definitions."""

    def __init__(self, spec: MultitaskSpec, engine: Engine, lexicon: Lexicon | None) -> None:
        self.spec, self.engine, self._lexicon = spec, engine, lexicon or {}
        self._config = spec.config

    def complete(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        frames = [frame for sentence in sentences for frame in sentence.frames]
        items = [self._item(sentence, frame) for sentence in sentences for frame in sentence.frames]
        done = [replace(frame, arguments=()) for frame in frames]
        for batch in self._batches(items) if self._config.tags_roles else ():
            (states,) = self.engine.run("reader", **batch.inputs())
            decoded = self._spans(batch, states)
            pairs = [
                (row, Place(span.start, span.end, span.head))
                for row, spans in enumerate(decoded)
                for span in spans
                if self._config.rates and base_role(span.role) in NUMBERED_ROLES
            ]
            rated = dict(zip(pairs, self._chances(batch, states, pairs), strict=True))
            for row, (index, spans) in enumerate(zip(batch.indices, decoded, strict=True)):
                chances = [rated.get((row, Place(*span[1:4]))) for span in spans]
                done[index] = self._frame(frames[index], batch.queries[row], spans, chances)
        in_order = iter(done)
        return [with_frames(s, [next(in_order) for _ in s.frames]) for s in sentences]

    def rate(self, golds: Sequence[GoldSentence]) -> list[list[ProtoRoles]]:
        """The proto-roles of each gold pair. With predicted heads, the nearest is rated."""
        in_golds = [
            (owner, item)
            for owner, gold in enumerate(golds)
            for item in items_of(gold, self._config)
        ]
        in_golds = [(owner, item) for owner, item in in_golds if item.pairs]
        answers: dict[tuple[int, int, int], dict[str, float]] = {}
        for batch in self._batches([item for _, item in in_golds]):
            keys, pairs = [], []
            for row, index in enumerate(batch.indices):
                owner, item = in_golds[index]
                for place, pair in item.pairs:
                    if found := self._argument_for(batch, row, place, pair):
                        keys.append((owner, pair.predicate, pair.head))
                        pairs.append((row, found))
            (states,) = self.engine.run("reader", **batch.inputs())
            answers.update(zip(keys, self._chances(batch, states, pairs), strict=True))
        return [
            [
                ProtoRoles(answers.get((owner, p.predicate, p.head), {}), {})
                for p in gold.rated_pairs
            ]
            for owner, gold in enumerate(golds)
        ]

    def diagnose(self, golds: Sequence[GoldSentence]) -> Counts:
        counts: Counts = Counter()
        items = [item for gold in golds for item in items_of(gold, self._config) if item.has_roles]
        for batch in self._batches(items) if self._config.locates else ():
            assert batch.located, "a model that locates has a locator"
            scores = self.engine.run("locator", **batch.inputs(), spans=batch.gold["spans"])
            given = decode_located(batch.queries, scores, one_head_per_span=False)
            heads = given.heads if self._config.locates_heads else None
            count_located(counts, batch.queries, batch.gold, batch.located, heads)
        return counts

    def _item(self, sentence: Sentence, frame: Frame) -> Item:
        alone = GoldSentence(document="", sentence=with_frames(sentence, [frame]))
        return next(items_of(alone, self._config))

    def _batches(self, items: Sequence[Item]) -> Iterator[_Batch]:
        embeddings, device = self.spec.embeddings, self.engine.device
        if embeddings.cache:
            embeddings.of([tuple(words_of(item.query.sentence)) for item in items], device)
        lengths = [len(item.query.words) for item in items]
        for indices in length_sorted_batches(lengths, self.engine.role_rows):
            queries = [items[index].query for index in indices]
            gold = nameless_marks(queries, [list(items[index].arguments) for index in indices])
            batch = _Batch(indices, queries, word_inputs(queries, embeddings, device), gold, None)
            if self._config.locates:
                scores = self.engine.run("locator", **batch.inputs())
                located = decode_located(queries, scores, self._config.one_head_per_span)
                batch = batch._replace(located=located)
            yield batch

    def _spans(self, batch: _Batch, states: np.ndarray) -> list[list[Span]]:
        config, nothing = self._config, np.zeros_like(batch.gold["spans"])
        sources = {"gold": batch.gold, "predicted": batch.located.marks() if batch.located else {}}
        marks = {
            name: sources.get(source, {}).get(name, nothing)
            for name, source in (("spans", config.spans), ("heads", config.heads))
        }
        (tags,) = self.engine.run("roles", states=states, words=batch.words["words"], **marks)
        is_predicted = config.locates_heads and config.heads != "gold"
        head_scores = batch.located.odds if batch.located and is_predicted else marks["heads"]
        lengths = np.array([len(query.words) for query in batch.queries])
        predicates = np.array([query.predicate - query.words.start for query in batch.queries])
        closed, roles = closed_words(tags.shape[1], lengths, predicates), self.spec.roles
        spans = decode_best_path(tags, head_scores, closed, RoleRules(roles))
        return spans.listed(len(tags), roles)

    def _argument_for(self, batch: _Batch, row: int, gold: Place, pair: RatedPair) -> Place | None:
        if batch.located and self._config.pair_heads == "predicted":
            return batch.located.argument_for(row, pair.head - batch.queries[row].words.start)
        return gold

    def _chances(
        self, batch: _Batch, states: np.ndarray, pairs: Sequence[tuple[int, Place]]
    ) -> list[dict[str, float]]:
        if not pairs:
            return []
        inputs = pair_inputs(batch.queries, batch.words, pairs, self._config)
        (logits,) = self.engine.run("proto_roles", states=states, **inputs)
        chances = (0.5 + 0.5 * np.tanh(logits / 2)).tolist()
        return [dict(zip(self.spec.properties, row, strict=True)) for row in chances]

    def _frame(
        self,
        frame: Frame,
        query: Query,
        spans: Sequence[Span],
        chances: Sequence[dict[str, float] | None],
    ) -> Frame:
        roleset, shift = find_roleset(self._lexicon, frame.sense, frame.kind), query.words.start
        arguments = [
            argument_over(
                query.sentence,
                role,
                *(start + shift, end + shift, head + shift),
                definition=role_definition(roleset, role) if self._lexicon else None,
                score=score,
                proto_roles=proto_roles,
            )
            for (role, start, end, head, score), proto_roles in zip(spans, chances, strict=True)
        ]
        return with_arguments(frame, arguments, self.spec.confidence)
