"""Text to labelled columns, for every model and engine."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from raysrl.core.annotation import Distributions
from raysrl.core.columns import MARKUP, Frames, Labelled, Tokens, Words, bounds_of, owners_of
from raysrl.models.batching.threads import map_in_threads
from raysrl.models.contract import Predictor
from raysrl.text.segmenting import Split, segment

_CHARACTERS_PER_WORD = 5


def label_texts(
    predictor: Predictor,
    texts: Iterable[str],
    split: Split = "auto",
    *,
    proto_roles: bool = True,
    distributions: bool = False,
) -> Iterator[Labelled]:
    """Batch after batch, in order, reading only a little ahead."""
    size, threads = predictor.engine.chunk_pieces, predictor.engine.threads
    batches = segment(texts, split, _CHARACTERS_PER_WORD * size)
    parts = (part for tokens in batches for part in _parts(tokens, size))
    label = partial(_label, predictor, proto_roles=proto_roles, distributions=distributions)
    return map_in_threads(label, parts, threads)


def _parts(tokens: Tokens, size: int) -> Iterator[Tokens]:
    """A long stretch of one document, cut between sentences so that threads can share it."""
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
            [tokens.forms[each] for each in used.tolist()],
            form_ids,
            tokens.bounds[first : last + 1] - start,
            tokens.documents[first:last],
            tokens.indices[first:last],
            tokens.shifts[first:last] + offset,
            tokens.english[first:last],
        )


def _label(predictor: Predictor, tokens: Tokens, **options: bool) -> Labelled:
    """The model sees only the words of English sentences, and none of the markup."""
    is_read = (tokens.form_ids >= 0) & tokens.english[owners_of(tokens.bounds)]
    words = Words(tokens.forms, tokens.form_ids[is_read], bounds_of(is_read)[tokens.bounds])
    frames = predictor.label(words, **options)
    return Labelled(tokens, frames if is_read.all() else _by_token(frames, words, tokens, is_read))


def _by_token(frames: Frames, words: Words, tokens: Tokens, is_read: np.ndarray) -> Frames:
    """Counting all of each sentence's tokens, where the model counted only its words."""
    every = np.arange(len(is_read))
    within = every - tokens.bounds[owners_of(tokens.bounds)]
    # A word ends with the last of the tokens that a line break or markup made of it.
    latest = np.maximum.accumulate(np.where(tokens.form_ids == MARKUP, 0, every))
    words_at = np.flatnonzero(tokens.form_ids >= 0)
    lasts = latest[np.append(words_at, len(every))[1:] - 1]
    starts, ends = within[is_read], within[lasts[is_read[words_at]]] + 1

    firsts = words.bounds[owners_of(frames.bounds)]
    theirs, arguments = firsts[owners_of(frames.argument_bounds)], frames.arguments
    return replace(
        frames,
        predicates=starts[firsts + frames.predicates],
        particles=starts[firsts[owners_of(frames.particle_bounds)] + frames.particles],
        arguments=replace(
            arguments,
            starts=starts[theirs + arguments.starts],
            ends=ends[theirs + arguments.ends - 1],
            heads=starts[theirs + arguments.heads],
        ),
        distributions=frames.distributions
        and [
            _moved(own, starts[first:last].tolist(), ends[first:last].tolist())
            for own, (first, last) in zip(frames.distributions, pairwise(words.bounds), strict=True)
        ],
    )


def _moved(stored: Distributions, starts: list[int], ends: list[int]) -> Distributions:
    return Distributions(
        [(starts[word], kind, chance) for word, kind, chance in stored.kinds],
        [(starts[word], sense, chance) for word, sense, chance in stored.senses],
        [(starts[w], role, starts[s], ends[e - 1], p) for w, role, s, e, p in stored.spans],
    )
