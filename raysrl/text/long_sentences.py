"""Cuts text that has no punctuation, such as a transcript, and any sentence that is too long."""

from itertools import pairwise

import numpy as np

from raysrl.text.gap_classifier import start_logits
from raysrl.text.table import GLUED, LINE, Table
from raysrl.text.traits import PUNCTUATION, STOP

# Words in a row with no punctuation. Text that ends with a stop was punctuated by its writer, and
# a sentence of it may be long with good reason.
MAX_UNPUNCTUATED_WORDS, MAX_BEFORE_A_STOP = 30, 100
MAX_PUNCTUATED_WORDS = 500
_SHORTEST, _LONGEST = 3, 60
# Chosen on dev, where span F1 is flat from -0.8 to 0.3.
_LEAST_LOGIT = -0.5
_LINE_BONUS = 1.5


def cut_long_sentences(words: Table, starts: np.ndarray) -> None:
    """Marks further sentence starts in `starts`, which has a flag for each word."""
    bounds = np.append(starts.nonzero()[0], len(starts))
    firsts, ends = bounds[:-1], bounds[1:]
    has_stop = (words.traits[ends - 1] | words.traits[np.maximum(firsts, ends - 2)]) & STOP
    most = np.where(has_stop, MAX_BEFORE_A_STOP, MAX_UNPUNCTUATED_WORDS)
    for sentence in (ends - firsts > most).nonzero()[0].tolist():
        first, end = bounds[sentence : sentence + 2].tolist()
        marks = [-1, *(words.traits[first:end] & PUNCTUATION).nonzero()[0].tolist(), end - first]
        longest = max(later - earlier - 1 for earlier, later in pairwise(marks))
        if longest > most[sentence] or end - first > MAX_PUNCTUATED_WORDS:
            starts[first + _cuts(_logits(words.rows(np.arange(first, end))))] = True


def is_spoken(word: str) -> bool:
    return word[:1].isalnum() or word[-1:].isalnum()


def _logits(words: Table) -> np.ndarray:
    forms = [words.form(place) for place in range(len(words.ids))]
    spoken = [place for place, form in enumerate(forms) if is_spoken(form)]
    logits = np.full(len(forms), -20.0)
    if spoken:
        logits[spoken] = start_logits([forms[place] for place in spoken])
    return logits + _LINE_BONUS * (words.gaps == LINE) - 20 * (words.gaps == GLUED)


def _cuts(logits: np.ndarray) -> np.ndarray:
    """The gaps to cut at: the likely ones, and then the best of any stretch that is still long."""
    is_cut = np.zeros(len(logits) + 1, bool)
    is_cut[[0, -1]] = True
    likely = (logits > _LEAST_LOGIT).nonzero()[0]
    for gap in likely[np.argsort(-logits[likely], kind="stable")].tolist():
        is_cut[gap] |= not is_cut[max(0, gap - _SHORTEST + 1) : gap + _SHORTEST].any()
    for first, end in pairwise(is_cut.nonzero()[0].tolist()):
        while end - first > _LONGEST:
            window = slice(first + _LONGEST // 4, min(first + _LONGEST, end - _SHORTEST) + 1)
            is_cut[first := window.start + int(logits[window].argmax())] = True
    return is_cut[:-1].nonzero()[0]
