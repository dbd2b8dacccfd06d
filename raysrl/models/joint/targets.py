"""Gold sentences to training batches. What was not annotated is masked, never negative."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from raysrl.annotation import KINDS, Frame, GoldSentence, words_of
from raysrl.decoding.spans import PARTICLE
from raysrl.decoding.viterbi import OUTSIDE, begin_tag, inside_tag
from raysrl.models.contract import UNKNOWN, Arrays
from raysrl.models.joint.inputs import Query, query_for, role_inputs
from raysrl.models.joint.schema import JointSchema
from raysrl.models.partial_tags import loosen
from raysrl.models.pieces import stack_windows
from raysrl.models.senses import NO_SENSE, Candidate, held_out_features


@dataclass(frozen=True)
class SyntaxLabels:
    tags: dict[str, int]
    relations: dict[str, int]

    @classmethod
    def of(cls, training: Sequence[GoldSentence]) -> "SyntaxLabels":
        trees = [gold.syntax for gold in training if gold.syntax]
        tags = sorted({tag for tree in trees for tag in tree.tags})
        relations = sorted({relation for tree in trees for relation in tree.relations})
        return cls({t: i for i, t in enumerate(tags)}, {r: i for i, r in enumerate(relations)})


class BatchMaker:
    """Makes a group of arrays per part of the loss. A part with no labels has no group."""

    def __init__(self, schema: JointSchema, syntax: SyntaxLabels) -> None:
        self._schema, self._syntax = schema, syntax
        self._cutter = schema.piece_cutter()
        self._senses = schema.inventory.numbers
        self._roles = {role: number for number, role in enumerate(schema.labels.roles)}

    def items(self, golds: Sequence[GoldSentence]) -> Sequence[GoldSentence]:
        return golds

    def words_in(self, gold: GoldSentence) -> int:
        return len(gold.sentence.tokens)

    def pieces_in(self, gold: GoldSentence) -> int:
        return sum(len(window.ids) for window in self._cutter.windows(words_of(gold.sentence)))

    def __call__(
        self, golds: Sequence[GoldSentence], generator: random.Random
    ) -> dict[str, Arrays]:
        windows, trees = [], []
        kinds: list[int] = []
        choices: list[tuple[int, list[Candidate], Frame]] = []
        queries: list[Query] = []
        frames: list[tuple[Frame, int] | None] = []
        pairs: list[tuple[int, int, list[float]]] = []
        spanless: list[int] = []
        for gold in golds:
            words = words_of(gold.sentence)
            rows = range(len(kinds), len(kinds) + len(words))
            windows += self._cutter.windows(words)
            kinds += _kinds(gold)
            if gold.syntax:
                trees.append((rows, gold))
            by_predicate: dict[int, Frame | None] = {p.predicate: None for p in gold.rated_pairs}
            by_predicate |= {frame.predicate: frame for frame in gold.sentence.frames}
            for predicate, frame in by_predicate.items():
                sense = self._senses.get(frame.sense, NO_SENSE) if frame else NO_SENSE
                candidates = self._schema.inventory.candidates(words, predicate)
                match = next((each for each in candidates if each.sense == sense), None)
                if frame and match and len(candidates) > 1 and not _known_only_here(match, frame):
                    choices.append((rows[predicate], candidates, frame))
                # Hiding a sense now and then prepares the role stage for words outside the lexicon.
                shown = NO_SENSE if generator.random() < self._schema.config.dropout / 2 else sense
                particles = match.particles if match else ()
                query = query_for(rows, predicate, shown, particles, self._schema.config.reach)
                for pair in gold.rated_pairs:
                    if pair.predicate == predicate and query.start <= rows[pair.head] < query.end:
                        ratings = [pair.ratings.get(p, 0) for p in self._schema.labels.properties]
                        pairs.append((len(queries), rows[pair.head] - query.start, ratings))
                if frame and not gold.marks_spans and not self._schema.labels.heads_only:
                    spanless.append(len(queries))
                queries.append(query)
                frames.append((frame, rows.start - query.start) if frame else None)

        batch = {"words": stack_windows(windows), "kinds": {"kinds": np.array(kinds)}}
        if trees:
            batch["syntax"] = self._syntax_targets(trees)
        if choices:
            batch["senses"], batch["sense_targets"] = self._sense_arrays(choices)
        if queries:
            batch["roles"] = role_inputs(queries)
            batch["role_targets"] = self._role_targets(queries, frames)
        if spanless:
            tags, particle = batch["role_targets"]["tags"], begin_tag(self._roles[PARTICLE])
            batch["headed_only"] = loosen(tags, spanless, 1 + 2 * len(self._roles), [particle])
        if pairs:
            owners, heads, rated = zip(*pairs, strict=True)
            batch["proto_roles"] = {
                "queries": np.array(owners),
                "heads": np.array(heads),
                "ratings": np.array(rated, np.float32),
            }
        return batch

    def _syntax_targets(self, trees: list[tuple[range, GoldSentence]]) -> Arrays:
        shape = (len(trees), max(len(rows) for rows, _ in trees))
        arrays = {name: np.full(shape, UNKNOWN) for name in ("tags", "relations", "parents")}
        arrays["rows"] = np.zeros(shape, np.int64)
        for index, (rows, gold) in enumerate(trees):
            assert gold.syntax
            words = (index, slice(len(rows)))
            arrays["rows"][words] = rows
            arrays["tags"][words] = [self._syntax.tags[tag] for tag in gold.syntax.tags]
            arrays["relations"][words] = [self._syntax.relations[r] for r in gold.syntax.relations]
            # The root points at itself.
            arrays["parents"][words] = [
                i if p < 0 else p for i, p in enumerate(gold.syntax.parents)
            ]
        return arrays

    def _sense_arrays(
        self, choices: list[tuple[int, list[Candidate], Frame]]
    ) -> tuple[Arrays, Arrays]:
        owners, places, senses, features, answers = [], [], [], [], []
        for owner, (_, candidates, frame) in enumerate(choices):
            for place, candidate in enumerate(candidates):
                is_gold = candidate.sense == self._senses[frame.sense]
                owners.append(owner)
                places.append(place)
                senses.append(candidate.sense)
                features.append(held_out_features(candidate, is_gold, frame.kind))
                if is_gold:
                    answers.append(place)
        inputs = {
            "owners": np.array(owners),
            "senses": np.array(senses),
            "features": np.array(features, np.float32),
        }
        rows = np.array([row for row, _, _ in choices])
        return inputs, {"rows": rows, "places": np.array(places), "answers": np.array(answers)}

    def _role_targets(self, queries: list[Query], frames: list[tuple[Frame, int] | None]) -> Arrays:
        tags = np.full((len(queries), max(q.end - q.start for q in queries)), UNKNOWN)
        headed = []
        for index, (query, annotated) in enumerate(zip(queries, frames, strict=True)):
            if annotated is None:
                continue
            frame, shift = annotated
            row = tags[index, : query.end - query.start]
            row[:] = OUTSIDE
            for particle in frame.particles:
                if 0 <= particle + shift < len(row):
                    row[particle + shift] = begin_tag(self._roles[PARTICLE])
            for argument in frame.arguments:
                start, end = argument.start + shift, argument.end + shift
                role = self._roles.get(argument.role)
                if role is None or start < 0 or end > len(row):
                    row[max(start, 0) : max(end, 0)] = UNKNOWN
                    continue
                row[start], row[start + 1 : end] = begin_tag(role), inside_tag(role)
                if argument.head is not None and end - start > 1:
                    headed.append((index, start, end, argument.head + shift))
            row[query.predicate - query.start] = UNKNOWN
        return {"tags": tags, "headed": np.array(headed, np.int64).reshape(-1, 4)}


def _kinds(gold: GoldSentence) -> list[int]:
    kinds = [0 if gold.marks_every_predicate else UNKNOWN] * len(gold.sentence.tokens)
    for frame in gold.sentence.frames:
        kinds[frame.predicate] = 1 + KINDS.index(frame.kind) if frame.kind else UNKNOWN
    return kinds


def _known_only_here(candidate: Candidate, frame: Frame) -> bool:
    """Such a candidate would not exist without this sentence, so choosing it teaches nothing."""
    return bool(frame.kind) and not candidate.entry.classes and sum(candidate.entry.counts) <= 1
