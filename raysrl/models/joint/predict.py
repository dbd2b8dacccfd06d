"""Runs `joint`'s stages in turn. Needs no torch."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from raysrl.annotation import (
    KINDS,
    Frame,
    GoldSentence,
    Sentence,
    with_frames,
    words_of,
)
from raysrl.decoding.spans import decode_spans
from raysrl.decoding.viterbi import forbid_long_spans
from raysrl.lexicon import Lexicon
from raysrl.models.batching.pieces import Window, stack_windows
from raysrl.models.contract import ProtoRoles
from raysrl.models.engine import Engine, length_sorted_batches
from raysrl.models.joint.frames import Predicate, frame_of
from raysrl.models.joint.inputs import query_for, role_inputs
from raysrl.models.joint.spec import JointSpec
from raysrl.models.senses.inventory import NO_SENSE
from raysrl.scoring.counts import Counts

_SPECIAL_PIECES = 2


class _Words(NamedTuple):
    """A chunk's word table, and the rows of it that each sentence has."""

    vectors: np.ndarray
    features: np.ndarray
    kinds: np.ndarray
    rows: list[range]


class JointPredictor:
    """The lexicon only supplies the text of definitions: labels are the same without it."""

    def __init__(self, spec: JointSpec, engine: Engine, lexicon: Lexicon | None = None) -> None:
        self.spec, self.engine, self._lexicon = spec, engine, lexicon
        self._cutter = spec.piece_cutter()

    def predict(
        self, sentences: Sequence[Sentence], predicates: Sequence[Sequence[int]] | None = None
    ) -> list[Sentence]:
        return self._label(sentences, predicates, keep_senses=False)

    def complete(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        predicates = [[frame.predicate for frame in each.frames] for each in sentences]
        return self._label(sentences, predicates, keep_senses=True)

    def _label(
        self,
        sentences: Sequence[Sentence],
        predicates: Sequence[Sequence[int]] | None,
        keep_senses: bool,
    ) -> list[Sentence]:
        labelled = list(sentences)

        def label(indices: list[int], windows: list[list[Window]]) -> None:
            chunk = [sentences[index] for index in indices]
            words = self._encode(windows)
            given = None if predicates is None else [predicates[index] for index in indices]
            found = self._find_predicates(chunk, words, given)
            if keep_senses:
                self._keep_senses(chunk, words, found)
            self._find_arguments(words, found)
            frames: list[list[Frame]] = [[] for _ in chunk]
            for each in found:
                shift = each.query.start - words.rows[each.sentence].start
                frame = frame_of(each, chunk[each.sentence], shift, self.spec, self._lexicon)
                frames[each.sentence].append(frame)
            for index, old, new in zip(indices, chunk, frames, strict=True):
                labelled[index] = with_frames(old, new)

        self._in_chunks(sentences, label)
        return labelled

    def rate(self, golds: Sequence[GoldSentence]) -> list[list[ProtoRoles]]:
        sentences = [gold.sentence for gold in golds]
        pairs = [[(pair.predicate, pair.head) for pair in gold.rated_pairs] for gold in golds]
        rated: list[list[ProtoRoles]] = [[] for _ in sentences]

        def rate(indices: list[int], windows: list[list[Window]]) -> None:
            words = self._encode(windows)
            given = [[predicate for predicate, _ in pairs[index]] for index in indices]
            found = self._find_predicates([sentences[index] for index in indices], words, given)
            heads = [
                rows[head]
                for index, rows in zip(indices, words.rows, strict=True)
                for _, head in pairs[index]
            ]
            for each, head in zip(found, heads, strict=True):
                query = each.query
                inputs = role_inputs([query])
                states = self._role_scores(words, inputs)[2]
                place = min(max(head, query.start), query.end - 1) - query.start
                rated[indices[each.sentence]] += self._proto_roles(
                    words, inputs, states, [0], [place]
                )

        self._in_chunks(sentences, rate)
        return rated

    def diagnose(self, golds: Sequence[GoldSentence]) -> Counts:
        return Counter()

    def _in_chunks(
        self, sentences: Sequence[Sentence], work: Callable[[list[int], list[list[Window]]], None]
    ) -> None:
        """Sentences of like length go through every stage together, a chunk to a thread."""
        indices = [index for index, sentence in enumerate(sentences) if sentence.tokens]
        sizes = [len(sentences[index].tokens) + _SPECIAL_PIECES for index in indices]
        share = max(sum(sizes) // (2 * self.engine.threads), self.engine.chunk_pieces // 4)
        budget = min(share, self.engine.chunk_pieces)
        chunks = [[indices[i] for i in chunk] for chunk in length_sorted_batches(sizes, budget)]

        def run(chunk: list[int]) -> None:
            work(chunk, [self._cutter.windows(words_of(sentences[index])) for index in chunk])

        if min(self.engine.threads, len(chunks)) <= 1:
            list(map(run, chunks))
        else:
            # Longest first, so that the threads end together.
            with ThreadPoolExecutor(self.engine.threads) as pool:
                list(pool.map(run, reversed(chunks)))

    def _encode(self, sentences: list[list[Window]]) -> _Words:
        windows = [window for sentence in sentences for window in sentence]
        starts = [0, *accumulate(len(window.first_pieces) for window in windows)]
        tables: list[np.ndarray] = []
        lengths = [len(window.ids) for window in windows]
        for batch in length_sorted_batches(
            lengths, self.engine.batch_pieces, pads=self.engine.pads
        ):
            outputs = self.engine.run("words", **stack_windows([windows[i] for i in batch]))
            tables = tables or [np.empty((starts[-1], o.shape[1]), np.float32) for o in outputs]
            rows = [row for index in batch for row in range(starts[index], starts[index + 1])]
            for table, output in zip(tables, outputs, strict=True):
                table[rows] = output
        ends = [starts[count] for count in accumulate(map(len, sentences))]
        vectors, features, kinds = tables
        return _Words(vectors, features, kinds, list(map(range, [0, *ends], ends)))

    def _find_predicates(
        self, chunk: list[Sentence], words: _Words, given: Sequence[Sequence[int]] | None
    ) -> list[Predicate]:
        """Each predicate with its kind and sense, sentence by sentence."""
        chances = (1 - np.exp(words.kinds[:, 0])).tolist()
        kinds = words.kinds[:, 1:].argmax(1).tolist()
        places, options = [], []
        for index, (sentence, rows) in enumerate(zip(chunk, words.rows, strict=True)):
            texts = words_of(sentence)
            if given is None:
                chosen: Sequence[int] = [row - rows.start for row in rows if chances[row] > 0.5]
            else:
                chosen = given[index]
            for word in chosen:
                places.append((index, word))
                options.append(self.spec.inventory.candidates(texts, word))

        ambiguous = [index for index, candidates in enumerate(options) if len(candidates) > 1]
        scores: list[float] = []
        if ambiguous:
            flat = [candidate for index in ambiguous for candidate in options[index]]
            sizes = [len(options[index]) for index in ambiguous]
            scores = self.engine.run(
                "senses",
                vectors=words.vectors[[words.rows[places[i][0]][places[i][1]] for i in ambiguous]],
                owners=np.repeat(np.arange(len(sizes)), sizes),
                senses=np.array([candidate.sense for candidate in flat]),
                features=np.array([candidate.features for candidate in flat], np.float32),
            )[0].tolist()

        found, used = [], 0
        for (index, word), candidates in zip(places, options, strict=True):
            rows = words.rows[index]
            score = chances[rows[word]] if given is None else 1.0
            best = candidates[0] if candidates else None
            if len(candidates) > 1:
                own = scores[used : used + len(candidates)]
                used += len(candidates)
                top = max(own)
                best = candidates[own.index(top)]
                score /= sum([math.exp(each - top) for each in own])
            sense, particles = (best.sense, best.particles) if best else (NO_SENSE, ())
            query = query_for(rows, word, sense, particles, self.spec.config.reach)
            found.append(Predicate(index, word, KINDS[kinds[rows[word]]], score, query))
        return found

    def _keep_senses(self, chunk: list[Sentence], words: _Words, found: list[Predicate]) -> None:
        inventory = self.spec.inventory
        given = [frame for sentence in chunk for frame in sentence.frames]
        for each, frame in zip(found, given, strict=True):
            sense = inventory.numbers.get(frame.sense, NO_SENSE)
            candidates = inventory.candidates(words_of(chunk[each.sentence]), each.word)
            particles = next((c.particles for c in candidates if c.sense == sense), ())
            rows, reach = words.rows[each.sentence], self.spec.config.reach
            each.query, each.score = query_for(rows, each.word, sense, particles, reach), 1.0

    def _find_arguments(self, words: _Words, found: list[Predicate]) -> None:
        labels, senses = self.spec.labels, self.spec.inventory.senses
        found = [each for each in found if senses[each.query.sense] not in labels.bare_senses]
        lengths = [each.query.end - each.query.start for each in found]
        for indices in length_sorted_batches(lengths, self.engine.role_rows):
            batch = [found[index] for index in indices]
            inputs = role_inputs([each.query for each in batch])
            tags, heads, states = self._role_scores(words, inputs)
            if labels.heads_only:
                forbid_long_spans(tags)
            sizes = np.array([lengths[index] for index in indices])
            predicates = inputs["predicates"] - inputs["rows"][:, 0]
            owners, places = [], []
            for row, spans in enumerate(decode_spans(tags, heads, sizes, predicates, labels.roles)):
                batch[row].spans = spans
                for span in spans:
                    if labels.is_rated(batch[row].kind, span.role):
                        owners.append(row)
                        places.append(span.head)
            if owners:
                rated = self._proto_roles(words, inputs, states, owners, places)
                for row, place, proto_roles in zip(owners, places, rated, strict=True):
                    batch[row].proto_roles[place] = proto_roles

    def _role_scores(self, words: _Words, inputs: dict[str, np.ndarray]) -> Sequence[np.ndarray]:
        return self.engine.run("roles", vectors=words.vectors, features=words.features, **inputs)

    def _proto_roles(
        self,
        words: _Words,
        inputs: dict[str, np.ndarray],
        states: np.ndarray,
        queries: list[int],
        places: list[int],
    ) -> list[ProtoRoles]:
        logits, ratings = self.engine.run(
            "proto_roles",
            predicates=words.vectors[inputs["predicates"][queries]],
            heads=words.vectors[inputs["rows"][queries, places]],
            states=states[queries, places],
        )
        chances = 0.5 + 0.5 * np.tanh(logits / 2)
        names = self.spec.labels.properties
        return [
            ProtoRoles(
                dict(zip(names, chance, strict=False)), dict(zip(names, rating, strict=False))
            )
            for chance, rating in zip(chances.tolist(), ratings.tolist(), strict=True)
        ]
