"""Text to labelled columns, for every model and engine."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import Distributions
from raysrl.core.columns import (
    CONTINUATION,
    MARKUP,
    Coded,
    Frames,
    Labelled,
    Tokens,
    Trees,
    Words,
    bounds_of,
    owners_of,
)
from raysrl.core.gc_pause import gc_paused
from raysrl.inference.passages import PassageReader, word_run
from raysrl.models.batching.threads import map_in_threads
from raysrl.models.contract import Predictor
from raysrl.models.document_step import WordRun
from raysrl.text.segmenting import Split, segment

_CHARACTERS_PER_WORD = 5


class _SentencePass(NamedTuple):
    """A batch's frames, the first token of each word read, and those words for each step."""

    tokens: Tokens
    frames: Frames
    firsts: np.ndarray
    words: dict[str, WordRun]


def label_texts(
    predictor: Predictor,
    texts: Iterable[str],
    split: Split = "auto",
    *,
    proto_roles: bool = True,
    distributions: bool = False,
) -> Iterator[Labelled]:
    """Labels the texts batch after batch, in order, reading only a little ahead.

    Threads label the sentences. The model's document steps then read the batches in order.
    """
    size, threads = predictor.engine.chunk_pieces, predictor.engine.threads
    batches = segment(texts, split, _CHARACTERS_PER_WORD * size)
    parts = (part for tokens in batches for part in _parts(tokens, size))
    label = partial(_label, predictor, proto_roles=proto_roles, distributions=distributions)
    return _with_document_outputs(predictor, map_in_threads(label, parts, threads))


def _with_document_outputs(
    predictor: Predictor, batches: Iterable[_SentencePass]
) -> Iterator[Labelled]:
    readers = {step.output: PassageReader(step) for step in predictor.document_steps}
    for tokens, frames, firsts, words in batches:
        outputs = {name: read(tokens, firsts, words[name]) for name, read in readers.items()}
        yield Labelled(tokens, frames, outputs)


def _parts(tokens: Tokens, size: int) -> Iterator[Tokens]:
    """Cuts a batch between sentences, into parts of about `size` tokens for threads to share."""
    count = len(tokens.starts)
    cuts = np.linspace(0, count, max(1, round(count / size)) + 1)
    edges = np.unique(np.searchsorted(tokens.bounds, cuts)).tolist()
    if len(edges) == 2:
        yield tokens
        return
    for first, last in pairwise(edges):
        start, end = tokens.bounds[first], tokens.bounds[last]
        offset, form_ids = tokens.starts[start], tokens.form_ids[start:end].copy()
        is_read = form_ids >= 0
        used, form_ids[is_read] = np.unique(form_ids[is_read], return_inverse=True)
        yield Tokens(
            tokens.text[offset : tokens.ends[end - 1]],
            tokens.starts[start:end] - offset,
            tokens.ends[start:end] - offset,
            [tokens.forms[form_id] for form_id in used.tolist()],
            form_ids,
            tokens.bounds[first : last + 1] - start,
            tokens.documents[first:last],
            tokens.indices[first:last],
            tokens.shifts[first:last] + offset,
            tokens.english[first:last],
        )


@gc_paused()
def _label(predictor: Predictor, tokens: Tokens, **options: bool) -> _SentencePass:
    """Runs the model on the words of the English sentences, without their markup."""
    is_read = (tokens.form_ids >= 0) & tokens.english[owners_of(tokens.bounds)]
    words = Words(tokens.forms, tokens.form_ids[is_read], bounds_of(is_read)[tokens.bounds])
    frames = predictor.label(words, **options)
    firsts = lasts = np.flatnonzero(is_read)
    if not is_read.all():
        lasts = _last_tokens(tokens, is_read)
        frames = _by_token(frames, words, tokens, firsts, lasts)
    runs = {
        name: word_run(tokens, firsts, lasts, features)
        for name, features in frames.word_features.items()
    }
    return _SentencePass(tokens, frames, firsts, runs)


def _last_tokens(tokens: Tokens, is_read: np.ndarray) -> np.ndarray:
    """The last token of each word read. A line break or markup can cut a word into several."""
    count = len(is_read)
    latest = np.maximum.accumulate(np.where(tokens.form_ids == MARKUP, 0, np.arange(count)))
    word_starts = np.flatnonzero(tokens.form_ids >= 0)
    lasts: np.ndarray = latest[np.append(word_starts, count)[1:] - 1]
    return lasts[is_read[word_starts]]


def _by_token(
    frames: Frames, words: Words, tokens: Tokens, firsts: np.ndarray, lasts: np.ndarray
) -> Frames:
    """Renumbers frames from the words that the model read to all the tokens of each sentence."""
    sentence_starts = tokens.bounds[owners_of(words.bounds)]
    starts, ends = firsts - sentence_starts, lasts - sentence_starts + 1
    # For each frame and each argument, the first word of its sentence.
    frame_bases = words.bounds[owners_of(frames.bounds)]
    argument_bases, arguments = frame_bases[owners_of(frames.argument_bounds)], frames.arguments
    return replace(
        frames,
        predicates=starts[frame_bases + frames.predicates],
        particles=starts[frame_bases[owners_of(frames.particle_bounds)] + frames.particles],
        arguments=replace(
            arguments,
            starts=starts[argument_bases + arguments.starts],
            ends=ends[argument_bases + arguments.ends - 1],
            heads=starts[argument_bases + arguments.heads],
        ),
        trees=frames.trees and _trees_by_token(frames.trees, words, tokens, firsts),
        distributions=frames.distributions
        and [
            _moved(stored, starts[a:b].tolist(), ends[a:b].tolist())
            for stored, (a, b) in zip(frames.distributions, pairwise(words.bounds), strict=True)
        ],
    )


def _trees_by_token(trees: Trees, words: Words, tokens: Tokens, firsts: np.ndarray) -> Trees:
    """Markup joins no tree. The rest of a word that was cut `goeswith` its first token."""
    count, sentence_starts = len(tokens.form_ids), tokens.bounds[owners_of(tokens.bounds)]
    word_starts = np.maximum.accumulate(np.where(tokens.form_ids >= 0, np.arange(count), -1))
    continues = (tokens.form_ids == CONTINUATION) & (word_starts >= sentence_starts)
    parents = np.where(continues, word_starts - sentence_starts, -1)
    parent_tokens = firsts[words.bounds[owners_of(words.bounds)] + trees.parents]
    parents[firsts] = np.where(trees.parents < 0, -1, parent_tokens - sentence_starts[firsts])

    def spread(labels: Coded, of_continuations: str) -> Coded:
        codes = len(labels.values) + continues
        codes[firsts] = labels.codes
        return Coded([*labels.values, "", of_continuations], codes)

    tags, relations = spread(trees.tags, "GW"), spread(trees.relations, "goeswith")
    return Trees(tags, parents, relations, trees.is_parsed)


def _moved(stored: Distributions, starts: list[int], ends: list[int]) -> Distributions:
    return Distributions(
        [(starts[word], kind, chance) for word, kind, chance in stored.kinds],
        [(starts[word], sense, chance) for word, sense, chance in stored.senses],
        [(starts[w], role, starts[s], ends[e - 1], p) for w, role, s, e, p in stored.spans],
    )
