"""Gold sentences to training batches. What was not annotated is masked, never negative."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import KINDS, Frame, GoldSentence, RatedPair, with_frames, words_of
from raysrl.core.columns import Words
from raysrl.events.ratings import frames_rated_by_status
from raysrl.models.contract import Arrays
from raysrl.models.joint.augmentation import augmented
from raysrl.models.joint.inputs import Query, particle_rows, query_for, role_inputs, sense_inputs
from raysrl.models.joint.later_stages import Item, LaterTargets, sentences_in
from raysrl.models.joint.outputs import OUTPUTS
from raysrl.models.joint.references.targets import Excerpt
from raysrl.models.joint.role_targets import Labelled, role_targets
from raysrl.models.joint.spec import JointSpec
from raysrl.models.joint.syntax.arcs import capitals_of
from raysrl.models.joint.syntax.side_task import SyntaxLabels
from raysrl.models.senses.inventory import NO_SENSE, Candidate, held_out
from raysrl.text.cleaning import cleaned

# A teacher rates ten times as many pairs as people did, which would crowd out the roles.
_SILVER_PAIR_WEIGHT = 0.4
# Where only some predicates are marked, nothing balances them with words that are none.
_LONE_PREDICATE_WEIGHT = 0.3
# One more pass of the encoder costs about as much as this many pieces of padding.
_PIECES_WORTH_A_PASS = 300
PASS = "pass "


class _Choice(NamedTuple):
    """A predicate's candidate senses. The model's choice is shown to `query`, unless it is -1."""

    first_row: int
    frame: Frame
    candidates: list[Candidate]
    chances: list[float]
    query: int


@dataclass
class _Batch:
    choices: list[_Choice] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)
    frames: list[Labelled | None] = field(default_factory=list)
    pairs: list[tuple[int, int, RatedPair, bool]] = field(default_factory=list)


class BatchMaker:
    """Makes a group of arrays per part of the loss. A part with no labels has no group."""

    def __init__(self, spec: JointSpec, syntax: SyntaxLabels) -> None:
        self._spec, self._syntax, self._cutter = spec, syntax, spec.piece_cutter()
        self._roles = {role: number for number, role in enumerate(spec.labels.roles)}
        self._later = LaterTargets(spec, spec.config.later_layers)

    def items(self, golds: Sequence[GoldSentence]) -> Sequence[Item]:
        return self._later.items(golds)

    def words_in(self, item: Item) -> int:
        return sum(len(gold.sentence.tokens) for gold in sentences_in([item]))

    def pieces_in(self, item: Item) -> int:
        texts = [words_of(gold.sentence) for gold in sentences_in([item])]
        return sum(2 + sum(map(len, self._cutter.pieces_of(words))) for words in texts)

    def __call__(self, items: Sequence[Item], generator: random.Random) -> dict[str, Arrays]:
        # An excerpt is shown as it is, since its mentions tie its sentences together.
        single = [_rated_by_status(item) for item in items if not isinstance(item, Excerpt)]
        excerpts = [item for item in items if isinstance(item, Excerpt)]
        items = [*(single and augmented(single, self._spec.config, generator)), *excerpts]
        golds = sentences_in(items)
        texts = [list(map(cleaned, words_of(gold.sentence))) for gold in golds]
        words, parts = Words.of(texts), _Batch()
        spans = list(map(range, words.bounds, words.bounds[1:]))
        placed = list(zip(spans, golds, strict=True))
        for text, (rows, gold) in zip(texts, placed, strict=True):
            self._add_predicates(parts, gold, text, rows, generator)

        batch = {
            **self._encoder_inputs(words),
            "kinds": {"chances": np.concatenate(list(map(_kinds, golds)))},
            **self._output_targets(placed),
            **self._later(items, capitals_of(words)),
        }
        if trees := [(rows, gold.syntax) for rows, gold in placed if gold.syntax]:
            batch["syntax"] = self._syntax.targets(trees)
        if parts.choices:
            batch["senses"], batch["sense_targets"] = self._sense_arrays(parts)
        if parts.queries:
            batch["roles"] = role_inputs(parts.queries, self._spec.constants.max_offset)
            batch["role_targets"] = role_targets(
                parts.queries, parts.frames, self._roles, self._spec.labels.heads_only
            )
        if parts.pairs:
            batch["proto_roles"] = self._proto_role_targets(parts.pairs)
        return batch

    def _encoder_inputs(self, words: Words) -> dict[str, Arrays]:
        """A group for each pass of the encoder, and the order that puts their words back."""
        windows = self._cutter.windows_of(words)
        stacks = [self._cutter.stack(windows, chosen) for chosen in _alike(windows.lengths)]
        order = np.argsort(np.concatenate([rows for _, rows in stacks]))
        passes = {f"{PASS}{number}": inputs for number, (inputs, _) in enumerate(stacks)}
        return {**passes, "words": {"order": order}}

    def _add_predicates(
        self,
        parts: _Batch,
        gold: GoldSentence,
        words: list[str],
        rows: range,
        generator: random.Random,
    ) -> None:
        spec, inventory = self._spec, self._spec.inventory
        by_predicate: dict[int, Frame | None] = {p.predicate: None for p in gold.rated_pairs}
        by_predicate |= {frame.predicate: frame for frame in _trusted(gold)}
        for predicate, frame in by_predicate.items():
            sense = inventory.numbers.get(frame.sense, NO_SENSE) if frame else NO_SENSE
            candidates = inventory.candidates(words, predicate)
            match = next((option for option in candidates if option.sense == sense), None)
            is_bare = frame is not None and frame.sense in spec.labels.bare_senses
            # Hiding a sense now and then prepares the role stage for words outside the lexicon.
            is_hidden = not is_bare and generator.random() < spec.config.dropout / 2
            if frame and match and len(candidates) > 1 and _is_a_choice(match, frame, gold):
                # The examples are the only gold for most senses, so their roles keep to theirs.
                query = -1 if is_bare or is_hidden or not frame.kind else len(parts.queries)
                chances = self._sense_chances(gold, frame, candidates)
                unseen = [
                    held_out(c, c is match and not gold.is_silver, frame.kind) for c in candidates
                ]
                parts.choices.append(_Choice(rows.start, frame, unseen, chances, query))
            if is_bare:
                continue
            shown = (
                NO_SENSE if is_hidden else inventory.as_kind(sense, frame.kind if frame else None)
            )
            particles = match.particles if match else ()
            asked = query_for(rows, predicate, shown, particles, spec.config.reach)
            for pair in gold.rated_pairs:
                if pair.predicate == predicate and asked.start <= rows[pair.head] < asked.end:
                    head = rows[pair.head] - asked.start
                    parts.pairs.append((len(parts.queries), head, pair, gold.is_silver))
            parts.queries.append(asked)
            parts.frames.append(Labelled(gold, frame, rows.start - asked.start) if frame else None)

    def _sense_chances(
        self, gold: GoldSentence, frame: Frame, candidates: list[Candidate]
    ) -> list[float]:
        stored = gold.distributions.senses if gold.distributions else ()
        chances = {sense: chance for word, sense, chance in stored if word == frame.predicate}
        chances = chances or {frame.sense or "": frame.score if gold.is_silver else 1.0}
        return [chances.get(self._spec.inventory.senses[c.sense] or "", 0) for c in candidates]

    def _sense_arrays(self, parts: _Batch) -> tuple[Arrays, Arrays]:
        choices = parts.choices
        options = [choice.candidates for choice in choices]
        inputs = sense_inputs(options, [c.frame.kind for c in choices], self._spec.inventory)
        is_candidate = np.arange(max(map(len, options))) < np.array([[len(o)] for o in options])
        places, chances = np.zeros(is_candidate.shape, np.int64), np.zeros(is_candidate.shape)
        places[is_candidate] = np.arange(len(inputs["owners"]))
        chances[is_candidate] = [chance for choice in choices for chance in choice.chances]
        particles, inputs["partners"] = particle_rows(options, [c.first_row for c in choices])
        shown_to = np.full(len(parts.queries) + 1, -1)
        shown_to[[choice.query for choice in choices]] = np.arange(len(choices))
        return inputs, {
            "rows": np.array([choice.first_row + choice.frame.predicate for choice in choices]),
            "particles": particles,
            "places": places,
            "is_candidate": is_candidate,
            "chances": chances.astype(np.float32),
            "choice_of_query": shown_to[:-1],
        }

    def _output_targets(self, placed: list[tuple[range, GoldSentence]]) -> dict[str, Arrays]:
        groups = {}
        for name in self._spec.labels.outputs.keys() & OUTPUTS.keys():
            marked = [
                (rows[frame.predicate], value)
                for rows, gold in placed
                for frame in _trusted(gold)
                if (value := OUTPUTS[name].target(frame)) is not None
            ]
            if marked:
                words, values = zip(*marked, strict=True)
                groups[name] = {"rows": np.array(words), "values": np.array(values, np.float32)}
        return groups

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


def _alike(lengths: np.ndarray) -> list[np.ndarray]:
    """Groups of windows that need little padding. A document's sentences differ widely."""
    order, cuts = np.argsort(-lengths, kind="stable"), [0]
    for place, window in enumerate(order):
        spared = (lengths[order[cuts[-1]]] - lengths[window]) * (len(order) - place)
        if spared > _PIECES_WORTH_A_PASS:
            cuts.append(place)
    return np.split(order, cuts[1:])


def _rated_by_status(gold: GoldSentence) -> GoldSentence:
    """Makes each rating agree with its event's status, where all frames are there to tell it."""
    if not gold.marks_every_predicate:
        return gold
    return replace(gold, sentence=with_frames(gold.sentence, frames_rated_by_status(gold.sentence)))


def _trusted(gold: GoldSentence) -> list[Frame]:
    return [frame for frame in gold.sentence.frames if frame.score or not gold.is_silver]


def _kinds(gold: GoldSentence) -> np.ndarray:
    """Per word, the weight of being no predicate, of each kind, and last, of any kind."""
    chances = np.zeros((len(gold.sentence.tokens), 2 + len(KINDS)), np.float32)
    if gold.distributions:
        for word, kind, chance in gold.distributions.kinds:
            chances[word, 1 + KINDS.index(kind)] = chance
        chances[:, 0] = 1 - chances.sum(1)
        return chances.clip(0)
    chances[:, 0] = gold.marks_every_predicate
    chances[[frame.predicate for frame in gold.sentence.frames]] = 0
    for frame in _trusted(gold):
        column = 1 + KINDS.index(frame.kind) if frame.kind else -1
        is_balanced = gold.marks_every_predicate or frame.kind
        chances[frame.predicate, column] = 1 if is_balanced else _LONE_PREDICATE_WEIGHT
    return chances


def _is_a_choice(match: Candidate, frame: Frame, gold: GoldSentence) -> bool:
    """Whether the sense is worth learning here: not if only this sentence made it a candidate."""
    is_only_here = bool(frame.kind) and not match.entry.classes and sum(match.entry.counts) <= 1
    return gold.is_silver or not is_only_here
