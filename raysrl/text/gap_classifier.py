"""How likely a sentence is to begin at each word of text with no punctuation or case.

A small network over the words around the gap. `scripts/train_gap_classifier.py` trains it.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WEIGHTS = Path(__file__).with_suffix(".npz")
WORD_BUCKETS, ENDING_BUCKETS = 16384, 1024
# The network reads this many words on each side of the gap.
CONTEXT = 5


def buckets_of(words: Sequence[str]) -> np.ndarray:
    """[words, 2]: the embedding rows of each word and of its last three letters."""
    places = {word: place for place, word in enumerate(dict.fromkeys(words))}
    spellings = (b"0" if word[0].isdigit() else word.lower().encode() for word in places)
    rows = [
        (crc32(spelling) % WORD_BUCKETS, WORD_BUCKETS + crc32(spelling[-3:]) % ENDING_BUCKETS)
        for spelling in spellings
    ]
    return np.array(rows, np.int64).reshape(-1, 2)[[places[word] for word in words]]


def start_logits(words: Sequence[str]) -> np.ndarray:
    weights = _weights()
    vectors = weights["embeddings"][buckets_of(words)].sum(1, np.float32) * weights["scale"]
    padded = np.pad(vectors, [(CONTEXT, CONTEXT - 1), (0, 0)])
    windows = sliding_window_view(padded, (2 * CONTEXT, padded.shape[1])).reshape(len(words), -1)
    # `@` would wake BLAS's threads, which then spin on the cores that label.
    hidden = np.einsum("wi,ih->wh", windows, weights["hidden"]) + weights["bias"]
    scores = np.einsum("wh,h->w", np.maximum(hidden, 0), weights["output"])
    logits: np.ndarray = scores + weights["output_bias"]
    return logits


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)
