"""Scores each word as the parent of each other word, alike in NumPy and in torch."""

import operator
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import numpy as np

from raysrl.core.columns import Words

if TYPE_CHECKING:
    from torch import Tensor

_Array = TypeVar("_Array", np.ndarray, "Tensor")

ARC_WIDTH, RELATION_WIDTH, DISTANCES = 48, 48, 32
# The least distance in each bucket. Words to the left and to the right have their own buckets.
_BUCKET_STARTS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 25, 35, 50])


class WordScores(NamedTuple, Generic[_Array]):
    """What the syntax stage gives for each word.

    A word's `queries` meet its possible parents' `keys`, and `distances` score how far away those
    are. The relation stage reads a word `as_child`, and its parent `as_parent`.
    """

    tags: _Array
    queries: _Array
    keys: _Array
    distances: _Array
    as_child: _Array
    as_parent: _Array


def distance_buckets(offsets: np.ndarray) -> np.ndarray:
    sizes = np.searchsorted(_BUCKET_STARTS, np.abs(offsets), "right")
    return np.asarray(len(_BUCKET_STARTS) + np.sign(offsets) * sizes)


def distance_cells(length: int) -> np.ndarray:
    """[word, parent]: the place of that arc's score among a sentence's flattened `distances`."""
    places = np.arange(length)
    by_offset = distance_buckets(np.arange(1 - length, length))
    return np.asarray(
        places[:, None] * DISTANCES + by_offset[places - places[:, None] + length - 1]
    )


def arc_scores(words: WordScores[_Array], rows: _Array, cells: _Array) -> _Array:
    """[sentence, word, parent], for sentences with those `rows`. A root is its own parent."""
    by_distance = words.distances[rows].reshape(len(rows), -1)[:, cells]
    return words.queries[rows] @ words.keys[rows].swapaxes(1, 2) + by_distance


def capitals_of(words: Words) -> np.ndarray:
    """[words, 1]: whether each has a capital letter, which an uncased encoder cannot see."""
    by_form = np.fromiter(map(operator.ne, words.forms, map(str.lower, words.forms)), bool)
    return by_form[words.form_ids, None].astype(np.float32)
