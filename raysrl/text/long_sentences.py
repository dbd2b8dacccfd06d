"""Cuts text that has no punctuation, such as a transcript, and any sentence that is too long."""

from itertools import pairwise

import numpy as np

from raysrl.text.table import GLUED, LINE, Table
from raysrl.text.traits import LINKING, PUNCTUATION
from raysrl.text.word_lists import word_set

MAX_UNPUNCTUATED_WORDS = 50
MAX_PUNCTUATED_WORDS = 500
_SHORTEST, _LONGEST = 10, 40
_SUBJECTS = word_set("i we he she they there please but so okay ok")


def cut_long_sentences(words: Table, starts: np.ndarray) -> None:
    """Adds to `starts`, which says whether each word begins a sentence."""
    bounds = np.append(starts.nonzero()[0], len(starts))
    for sentence in (np.diff(bounds) > MAX_UNPUNCTUATED_WORDS).nonzero()[0].tolist():
        first, end = bounds[sentence : sentence + 2].tolist()
        marks = [-1, *(words.traits[first:end] & PUNCTUATION).nonzero()[0].tolist(), end - first]
        longest = max(later - earlier - 1 for earlier, later in pairwise(marks))
        # A sentence that ends with a stop was punctuated, and may be long with good reason.
        most = MAX_UNPUNCTUATED_WORDS * (2 if words.traits[end - 1] & PUNCTUATION else 1)
        if longest > most or end - first > MAX_PUNCTUATED_WORDS:
            starts[first + _cuts(words.rows(np.arange(first, end)))] = True


def _cuts(words: Table) -> np.ndarray:
    forms = [words.form(place).lower() for place in range(len(words.ids))]
    scores = np.array([2.0 * (form in _SUBJECTS) for form in forms])
    scores[1:] += 2 * words.has(PUNCTUATION)[:-1] - 3 * words.has(LINKING)[:-1]
    scores += 3 * (words.gaps == LINE) - 10 * (words.gaps == GLUED)
    cuts = [0]
    while len(forms) - cuts[-1] > _LONGEST:
        first = cuts[-1] + _SHORTEST
        last = min(cuts[-1] + _LONGEST, len(forms) - _SHORTEST)
        cuts.append(last - int(scores[first : last + 1][::-1].argmax()))
    return np.array(cuts)
