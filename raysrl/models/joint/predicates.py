"""Finds a batch's predicates, and chooses their senses. Needs no torch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import KINDS, Kind, corrected_kind
from raysrl.core.columns import Words, bounds_of
from raysrl.models.engine import Engine
from raysrl.models.joint.inputs import Queries, particle_rows, sense_inputs
from raysrl.models.joint.spec import JointSpec
from raysrl.models.senses.inventory import NO_SENSE, Candidate


class WordTable(NamedTuple):
    """What the word stage gives, with a row for each word of a batch."""

    vectors: np.ndarray
    features: np.ndarray
    kinds: np.ndarray


class Predicates(NamedTuple):
    """A batch's predicates, by sentence. `prefixes` counts the words hyphenated before each.

    `options` has each predicate's candidate senses, and `chances` their probabilities, end to end.
    """

    sentences: np.ndarray
    kinds: list[Kind]
    scores: np.ndarray
    prefixes: np.ndarray
    queries: Queries
    options: Sequence[Sequence[Candidate]]
    chances: np.ndarray


def find_predicates(
    spec: JointSpec,
    engine: Engine,
    words: Words,
    table: WordTable,
    given: Sequence[Sequence[int]] | None,
    given_senses: Sequence[str | None] | None = None,
) -> Predicates:
    inventory = spec.inventory
    texts = list(map(words.forms.__getitem__, words.form_ids.tolist()))
    if given is None:
        rows, found_at = _likely_predicates(spec, words, texts, table.kinds)
        scores = 1 - np.exp(table.kinds[found_at, 0], dtype=np.float64)
    else:
        firsts = words.bounds.tolist()
        listed = [first + word for first, ids in zip(firsts, given, strict=False) for word in ids]
        rows = found_at = np.array(listed, np.int64)
        scores = np.ones(len(rows))
    sentences = np.searchsorted(words.bounds, rows, "right") - 1
    starts, ends = words.bounds[sentences], words.bounds[sentences + 1]
    kinds = [KINDS[kind] for kind in table.kinds[found_at, 1:].argmax(1).tolist()]
    places = zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)
    options = [inventory.candidates(texts, *place) for place in places]

    bounds = bounds_of(map(len, options))
    chances = np.ones(bounds[-1])
    if given_senses is None:
        best = _choose(spec, engine, table, rows, kinds, options, bounds, chances)
        chosen = [
            offered[place] if offered else None
            for offered, place in zip(options, best, strict=True)
        ]
        senses = [option.sense if option else NO_SENSE for option in chosen]
        has_options = bounds[:-1] < bounds[1:]
        scores[has_options] *= chances[(bounds[:-1] + np.array(best, np.int64))[has_options]]
    else:
        senses = [inventory.numbers.get(sense, NO_SENSE) for sense in given_senses]
        chosen = [
            next((option for option in offered if option.sense == sense), None)
            for offered, sense in zip(options, senses, strict=True)
        ]
    names = inventory.senses
    kinds = [corrected_kind(k, names[s]) or k for k, s in zip(kinds, senses, strict=True)]
    if inventory.namesakes:
        senses = list(map(inventory.as_kind, senses, kinds))
    particles = [option.particles if option else () for option in chosen]
    prefixes = np.array([option.prefix if option else 0 for option in chosen], np.int64)
    numbers = np.array(senses, np.int64)
    queries = Queries.around(rows, (starts, ends), numbers, particles, spec.config.reach)
    return Predicates(sentences, kinds, scores, prefixes, queries, options, chances)


def _likely_predicates(
    spec: JointSpec, words: Words, texts: Sequence[str], kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The predicates' rows, and the rows that scored best. "Fine-tuned" is one, at "tuned"."""
    is_predicate = kinds[:, 0] < np.log(0.5)
    found_at = np.arange(len(kinds))
    if "-" in words.forms:
        hyphens = np.flatnonzero(words.form_ids[1:-1] == words.forms.index("-")) + 1
        for hyphen in hyphens[is_predicate[hyphens - 1] | is_predicate[hyphens]].tolist():
            is_one_sentence = not np.isin(words.bounds, (hyphen, hyphen + 1)).any()
            if is_one_sentence and spec.inventory.compound(texts[hyphen - 1], texts[hyphen + 1]):
                found_at[hyphen + 1] = hyphen - 1 + kinds[hyphen - 1 : hyphen + 2, 0].argmin()
                is_predicate[hyphen - 1 : hyphen + 2] = False, False, True
    rows = np.flatnonzero(is_predicate)
    return rows, found_at[rows]


def _choose(
    spec: JointSpec,
    engine: Engine,
    table: WordTable,
    rows: np.ndarray,
    kinds: Sequence[Kind],
    options: Sequence[Sequence[Candidate]],
    bounds: np.ndarray,
    chances: np.ndarray,
) -> list[int]:
    """The place of each predicate's best candidate. Fills in `chances`."""
    sizes = np.diff(bounds)
    best, ambiguous = np.zeros(len(rows), np.int64), np.flatnonzero(sizes > 1)
    if len(ambiguous):
        asked = [options[index] for index in ambiguous.tolist()]
        inputs = sense_inputs(asked, [kinds[i] for i in ambiguous.tolist()], spec.inventory)
        if spec.config.reads_particles:
            particles, partners = particle_rows(asked, [0] * len(asked))
            inputs |= {"particles": table.vectors[particles], "partners": partners}
        (flat,) = engine.run("senses", vectors=table.vectors[rows[ambiguous]], **inputs)
        is_candidate = np.arange(sizes.max()) < sizes[ambiguous, None]
        scores = np.full(is_candidate.shape, -np.inf)
        scores[is_candidate] = flat
        best[ambiguous] = scores.argmax(1)
        odds = np.exp(scores - scores.max(1, keepdims=True))
        chances[np.repeat(sizes > 1, sizes)] = (odds / odds.sum(1, keepdims=True))[is_candidate]
    return list(best.tolist())
