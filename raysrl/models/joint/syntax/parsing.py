"""Parses a batch's sentences from their word vectors. Needs no torch."""

import numpy as np

from raysrl.core.columns import Coded, Trees, Words, owners_of
from raysrl.models.engine import Engine, length_sorted_batches
from raysrl.models.joint.syntax.arcs import (
    WordScores,
    arc_scores,
    capitals_of,
    distance_buckets,
    distance_cells,
)
from raysrl.models.joint.syntax.labels import RELATION_CODES, RELATIONS, TAGS

# Sentences of like length are scored together, in about this many groups for an engine's chunk.
_GROUPS = 4
# Scoring arcs takes the square of a length, so a longer sentence is parsed in parts of this size.
MAX_PARSED_WORDS = 400
_ROOT = RELATION_CODES["root"]


def parse(engine: Engine, words: Words, vectors: np.ndarray) -> Trees:
    """Each word takes its likeliest parent, and any cycle is then broken where it costs least.

    Several words may be roots, as in sentences that were run together.
    """
    count, lengths = len(words.form_ids), np.diff(words.bounds)
    if not count:
        none = np.zeros(0, np.int64)
        return Trees(Coded(TAGS, none), none, Coded(RELATIONS, none), lengths > 0)
    sentences = owners_of(words.bounds)
    scores = WordScores(*engine.run("syntax", vectors=vectors, capitals=capitals_of(words)))
    parents, places = np.empty(count, np.int64), np.arange(count) - words.bounds[sentences]
    starts = np.flatnonzero(places % MAX_PARSED_WORDS == 0)
    sizes = np.diff(starts, append=count)
    for batch in length_sorted_batches(sizes.tolist(), engine.chunk_pieces // _GROUPS):
        rows, is_word = padded_rows(starts[batch], sizes[batch])
        arcs = arc_scores(scores, rows, distance_cells(rows.shape[1]))
        arcs += np.where(is_word, 0, -np.inf).astype(np.float32)[:, None]
        parents[rows[is_word]] = (best_parents(arcs, is_word) + rows[:, :1])[is_word]

    offsets = parents - np.arange(count)
    (labels,) = engine.run(
        "relations",
        children=scores.as_child,
        parents=scores.as_parent[parents],
        distances=distance_buckets(offsets),
    )
    labels[:, _ROOT] = np.where(offsets == 0, np.inf, -np.inf)
    return Trees(
        Coded(TAGS, scores.tags.argmax(1)),
        np.where(offsets == 0, -1, parents - words.bounds[sentences]),
        Coded(RELATIONS, labels.argmax(1)),
        lengths > 0,
    )


def padded_rows(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[sentences, longest]: each word's row, and whether it is a word or padding."""
    places = np.arange(lengths.max())
    return starts[:, None] + np.minimum(places, lengths[:, None] - 1), places < lengths[:, None]


def parent_rows(trees: Trees, bounds: np.ndarray) -> np.ndarray:
    """Each word's parent among the whole batch's words. A root is its own parent."""
    rows = np.arange(len(trees.parents))
    return np.where(trees.parents < 0, rows, trees.parents + bounds[owners_of(bounds)])


def best_parents(arcs: np.ndarray, is_word: np.ndarray) -> np.ndarray:
    """[sentences, words], with no cycles. A root is its own parent."""
    parents: np.ndarray = arcs.argmax(2)
    length = parents.shape[1]
    steps = (parents + length * np.arange(len(parents))[:, None]).ravel()
    # Following more arcs than there are words ends at a root, or on a cycle.
    ends = steps
    for _ in range(length.bit_length()):
        ends = ends[ends]
    is_cut_off = (steps[ends] != ends).reshape(parents.shape) & is_word
    ends = ends.reshape(parents.shape) % length
    # Only these sentences' scores are fetched from a GPU.
    if cyclic := np.flatnonzero(is_cut_off.any(1)).tolist():
        for sentence, scores in zip(cyclic, np.asarray(arcs[cyclic]), strict=True):
            _break_cycles(scores, parents[sentence], ends[sentence], is_cut_off[sentence])
    return parents


def _break_cycles(
    arcs: np.ndarray, parents: np.ndarray, ends: np.ndarray, is_cut_off: np.ndarray
) -> None:
    """Moves one word of each cycle in `parents` under a word that reaches a root, or to a root."""
    while is_cut_off.any():
        cycle = [int(ends[is_cut_off.argmax()])]
        while (word := int(parents[cycle[-1]])) != cycle[0]:
            cycle.append(word)
        options = np.where(is_cut_off, -np.inf, arcs[cycle])
        options[range(len(cycle)), cycle] = arcs[cycle, cycle]
        gains = options - arcs[cycle, parents[cycle]][:, None]
        member, parent = divmod(int(gains.argmax()), len(parents))
        parents[cycle[member]] = parent
        is_on_cycle = np.zeros(len(parents), bool)
        is_on_cycle[cycle] = True
        is_cut_off &= ~is_on_cycle[ends]
