"""Gold sentences to training batches. What was not annotated is masked, never negative."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from raysrl.annotation import KINDS, Frame, GoldSentence, RatedPair, words_of
from raysrl.decoding.spans import PARTICLE
from raysrl.decoding.viterbi import OUTSIDE, begin_tag, inside_tag
from raysrl.models.batching.partial_tags import loosen
from raysrl.models.batching.pieces import stack_windows
from raysrl.models.contract import UNKNOWN, Arrays
from raysrl.models.joint.inputs import Query, query_for, role_inputs
from raysrl.models.joint.particle_shift import with_particle_shifted
from raysrl.models.joint.spec import JointSpec
from raysrl.models.senses.inventory import NO_SENSE, Candidate, held_out_features

# A teacher rates ten times as many pairs as people did, which would crowd out the roles.
_SILVER_PAIR_WEIGHT = 0.4


class _Choice(NamedTuple):
    row: int
    candidates: list[Candidate]
    frame: Frame
    is_silver: bool


class _Placed(NamedTuple):
    """A frame, and what to add to its words' indices to count from the start of its query."""

    frame: Frame
    shift: int
    is_silver: bool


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

    def __init__(self, spec: JointSpec, syntax: SyntaxLabels) -> None:
        self._spec, self._syntax = spec, syntax
        self._cutter = spec.piece_cutter()
        self._senses = spec.inventory.numbers
        self._roles = {role: number for number, role in enumerate(spec.labels.roles)}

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
        choices: list[_Choice] = []
        queries: list[Query] = []
        frames: list[_Placed | None] = []
        pairs: list[tuple[int, int, RatedPair, bool]] = []
        spanless: list[int] = []
        for original in golds:
            gold = with_particle_shifted(original, self._spec.config.particle_shift, generator)
            words = words_of(gold.sentence)
            rows = range(len(kinds), len(kinds) + len(words))
            windows += self._cutter.windows(words)
            kinds += _kinds(gold)
            if gold.syntax:
                trees.append((rows, gold))
            by_predicate: dict[int, Frame | None] = {p.predicate: None for p in gold.rated_pairs}
            by_predicate |= {frame.predicate: frame for frame in _trusted(gold)}
            for predicate, frame in by_predicate.items():
                sense = self._senses.get(frame.sense, NO_SENSE) if frame else NO_SENSE
                candidates = self._spec.inventory.candidates(words, predicate)
                match = next((each for each in candidates if each.sense == sense), None)
                if frame and match and len(candidates) > 1:
                    choice = _Choice(rows[predicate], candidates, frame, gold.is_silver)
                    if gold.is_silver or not _known_only_here(match, frame):
                        choices.append(choice)
                if frame and frame.sense in self._spec.labels.bare_senses:
                    continue
                # Hiding a sense now and then prepares the role stage for words outside the lexicon.
                shown = NO_SENSE if generator.random() < self._spec.config.dropout / 2 else sense
                particles = match.particles if match else ()
                query = query_for(rows, predicate, shown, particles, self._spec.config.reach)
                for pair in gold.rated_pairs:
                    if pair.predicate == predicate and query.start <= rows[pair.head] < query.end:
                        head = rows[pair.head] - query.start
                        pairs.append((len(queries), head, pair, gold.is_silver))
                if frame and not gold.marks_spans and not self._spec.labels.heads_only:
                    spanless.append(len(queries))
                queries.append(query)
                shift = rows.start - query.start
                frames.append(_Placed(frame, shift, gold.is_silver) if frame else None)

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
            batch["proto_roles"] = self._proto_role_targets(pairs)
        return batch

    def _proto_role_targets(self, pairs: list[tuple[int, int, RatedPair, bool]]) -> Arrays:
        owners, heads, rated, are_silver = zip(*pairs, strict=True)
        names, threshold = self._spec.labels.properties, self._spec.config.rating_threshold
        ratings = np.array([[p.ratings.get(n, 0) for n in names] for p in rated], np.float32)
        chances = (ratings >= threshold).astype(np.float32)
        for row, pair in zip(chances, rated, strict=True):
            if pair.probabilities:
                row[:] = [pair.probabilities.get(name, 0) for name in names]
        # A rating of 0 stands for a property that the pair was not rated on.
        weights = (ratings > 0) * np.where(are_silver, _SILVER_PAIR_WEIGHT, 1)[:, None]
        return {
            "queries": np.array(owners),
            "heads": np.array(heads),
            "ratings": ratings,
            "chances": chances,
            "weights": weights.astype(np.float32),
        }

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

    def _sense_arrays(self, choices: list[_Choice]) -> tuple[Arrays, Arrays]:
        owners, places, senses, features, answers = [], [], [], [], []
        for owner, (_, candidates, frame, is_silver) in enumerate(choices):
            for place, candidate in enumerate(candidates):
                is_gold = candidate.sense == self._senses[frame.sense]
                owners.append(owner)
                places.append(place)
                senses.append(candidate.sense)
                features.append(held_out_features(candidate, is_gold and not is_silver, frame.kind))
                if is_gold:
                    answers.append(place)
        inputs = {
            "owners": np.array(owners),
            "senses": np.array(senses),
            "features": np.array(features, np.float32),
        }
        return inputs, {
            "rows": np.array([choice.row for choice in choices]),
            "places": np.array(places),
            "answers": np.array(answers),
            "weights": np.array([c.frame.score if c.is_silver else 1 for c in choices], np.float32),
        }

    def _role_targets(self, queries: list[Query], frames: list[_Placed | None]) -> Arrays:
        tags = np.full((len(queries), max(q.end - q.start for q in queries)), UNKNOWN)
        weights, headed = np.ones(tags.shape, np.float32), []
        for index, (query, annotated) in enumerate(zip(queries, frames, strict=True)):
            if annotated is None:
                continue
            frame, shift, is_silver = annotated
            row = tags[index, : query.end - query.start]
            row[:] = OUTSIDE
            for particle in frame.particles:
                if 0 <= particle + shift < len(row):
                    row[particle + shift] = begin_tag(self._roles[PARTICLE])
            for argument in frame.arguments:
                start, end = argument.start + shift, argument.end + shift
                role = self._roles.get(argument.role)
                weight = argument.score if is_silver else 1
                if role is None or not weight or start < 0 or end > len(row):
                    row[max(start, 0) : max(end, 0)] = UNKNOWN
                    continue
                row[start], row[start + 1 : end] = begin_tag(role), inside_tag(role)
                weights[index, start:end] = weight
                if argument.head is not None and end - start > 1:
                    headed.append((index, start, end, argument.head + shift))
            row[query.predicate - query.start] = UNKNOWN
        spans = np.array(headed, np.int64).reshape(-1, 4)
        return {"tags": tags, "weights": weights, "headed": spans}


def _trusted(gold: GoldSentence) -> list[Frame]:
    return [frame for frame in gold.sentence.frames if frame.score or not gold.is_silver]


def _kinds(gold: GoldSentence) -> list[int]:
    kinds = [0 if gold.marks_every_predicate else UNKNOWN] * len(gold.sentence.tokens)
    for frame in gold.sentence.frames:
        kinds[frame.predicate] = UNKNOWN
    for frame in _trusted(gold):
        kinds[frame.predicate] = 1 + KINDS.index(frame.kind) if frame.kind else UNKNOWN
    return kinds


def _known_only_here(candidate: Candidate, frame: Frame) -> bool:
    """Such a candidate would not exist without this sentence, so choosing it teaches nothing."""
    return bool(frame.kind) and not candidate.entry.classes and sum(candidate.entry.counts) <= 1
