"""Finds near repeats among sentences, by MinHash with locality-sensitive hashing."""

import zlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

HASHES = 48
_HASHES_PER_BAND = 3
# The share of their distinct words that two sentences must have in common.
_NEAR = 0.62
_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=HASHES, dtype=np.uint64) * 2 + 1


def hashed(texts: pa.StringArray) -> np.ndarray:
    encoded = texts.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter(map(zlib.crc32, encoded), np.uint64, len(texts))


def word_hashes(words: Sequence[str] | pa.StringArray) -> np.ndarray:
    """Neither letter case nor a number's value makes a sentence new."""
    if not isinstance(words, pa.Array):
        words = pa.array([word.encode(errors="replace") for word in words], pa.string())
    return hashed(pc.replace_substring_regex(pc.utf8_lower(words), r"\p{Nd}+", "0"))


def signatures(hashes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """[sentences, HASHES], from the hashes of their words, end to end. None may be empty."""
    starts, result = np.cumsum(sizes) - sizes, np.empty((len(sizes), HASHES), np.uint16)
    for column, multiplier in enumerate(_MULTIPLIERS if len(sizes) else ()):
        result[:, column] = np.minimum.reduceat((hashes + 1) * multiplier, starts) >> 32
    return result


def repeats(signed: np.ndarray) -> np.ndarray:
    """Whether each row nearly repeats one before it."""
    found = np.zeros(len(signed), bool)
    for band in np.split(signed, HASHES // _HASHES_PER_BAND, axis=1):
        left = np.flatnonzero(~found)
        keys = band[left].astype(np.uint64) @ _MULTIPLIERS[:_HASHES_PER_BAND]
        order = np.argsort(keys, kind="stable")
        # Comparing only neighbours in a bucket keeps the work linear. The other bands make up.
        shared = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
        earlier, later = left[order[shared]], left[order[shared + 1]]
        found[later[(signed[earlier] == signed[later]).mean(axis=1) >= _NEAR]] = True
    return found
