"""Which sentences are English. A doubtful one counts as English, since losing English is worse.

Common words settle most sentences. CLD2 judges the rest, but only those with enough to go on:
it mistakes short English, and lists of names, for other languages.
"""

import re
from itertools import groupby

import numpy as np
import pycld2

from raysrl.text.code import is_code
from raysrl.text.table import DOCUMENT, Table
from raysrl.text.traits import (
    ACCENTED,
    CAPITAL,
    CODE,
    CODE_HINT,
    ENGLISH,
    FOREIGN,
    LETTERS,
    LOWER,
    NAME_PARTICLE,
    STOP,
)

# A sentence with this share of common English words needs no further test.
_ENGLISH_SHARE = 0.12
# With no foreign word or letter to go by, it takes this many words that are not names.
_FEWEST_WORDS = 7
# Within an English document, a sentence needs this many foreign words and letters.
_FEWEST_SIGNS_TO_DIFFER = 3
# CLD2 refuses control characters and noncharacters.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\uf8ff\ufdd0-\ufdef\ufffe-\U0010ffff]")
# CLD2's codes for English, for its near relatives, and for text that it cannot place.
_NOT_FOREIGN = frozenset({"en", "sco", "zzp", "un", "xxx"})


def english_sentences(words: Table, firsts: np.ndarray, text: str) -> np.ndarray:
    """Whether each sentence of `text` is English. `firsts` are the sentences' first words."""
    ends = np.append(firsts[1:], len(words.ids))[: len(firsts)]
    english = ~_code(words, firsts, ends, text)
    sizes, lower, common, foreign, accented = _counts(words, firsts) * english
    is_clear = (common >= _ENGLISH_SHARE * sizes) & (foreign < np.maximum(3, 2 * common))
    signs = foreign + accented
    documents = (words.gaps[firsts] == DOCUMENT).cumsum() - 1

    def by_document(counts: np.ndarray) -> np.ndarray:
        return np.bincount(documents, counts * ~is_clear)

    def text_of(sentences: list[int]) -> str:
        ids = np.concatenate(
            [words.ids[firsts[sentence] : ends[sentence]] for sentence in sentences]
        )
        return " ".join(map(words.vocabulary.forms.__getitem__, ids.tolist()))

    # A document that is mostly doubtful is judged as a whole, and its doubtful sentences follow it.
    all_signs, all_lower = by_document(signs), by_document(lower)
    is_doubtful = by_document(sizes) > np.bincount(documents, sizes * is_clear)
    is_doubtful &= _is_enough(all_signs, all_lower)
    may_differ = (signs >= _FEWEST_SIGNS_TO_DIFFER) | (lower >= _FEWEST_WORDS) | (2 * signs > sizes)
    tested = (~is_clear & (is_doubtful[documents] | may_differ)).nonzero()[0].tolist()
    for document, group in groupby(tested, documents.__getitem__):
        sentences = list(group)
        is_foreign = is_doubtful[document] and _is_foreign(text_of(sentences), all_signs[document])
        for sentence in sentences:
            if is_foreign:
                is_exception = len(sentences) > 1 and not signs[sentence] and lower[sentence] > 2
                english[sentence] = (
                    is_exception and _language(text_of([sentence]), guess=False) == "en"
                )
            elif may_differ[sentence] and (len(sentences) > 1 or not is_doubtful[document]):
                english[sentence] = not _is_foreign(text_of([sentence]), signs[sentence])
    return english


def _code(words: Table, firsts: np.ndarray, ends: np.ndarray, text: str) -> np.ndarray:
    present = np.bitwise_or.reduceat(words.traits, firsts)
    code = present & CODE > 0
    may_be = (present & CODE_HINT > 0) & (words.traits[ends - 1] & STOP == 0) & ~code
    for sentence in may_be.nonzero()[0].tolist():
        code[sentence] = is_code(
            text[words.starts[firsts[sentence]] : words.ends[ends[sentence] - 1]]
        )
    return code


def _counts(words: Table, firsts: np.ndarray) -> np.ndarray:
    """[5, sentences]: counts of words: all, and lower-case, English, foreign and accented ones."""
    traits = words.traits
    # Within a sentence, a word with a capital is a name or part of a title, in any language.
    counted = traits * (traits & CAPITAL == 0)
    counted[firsts] |= traits[firsts] & (ENGLISH | FOREIGN)
    # "De" and "van" count only beside a word that is no name.
    is_plain = traits & (LOWER | NAME_PARTICLE | ENGLISH) == LOWER
    is_beside = is_plain[:-2] | is_plain[2:]
    counted[1:-1] |= FOREIGN * ((counted[1:-1] & NAME_PARTICLE > 0) & is_beside)
    found = counted & np.array([[LETTERS], [LOWER], [ENGLISH], [FOREIGN], [ACCENTED]]) > 0
    found[0] = traits & LETTERS
    return np.add.reduceat(found, firsts, axis=1, dtype=np.int32)


def _is_enough(signs: np.ndarray, lower: np.ndarray) -> np.ndarray:
    return (signs >= 2) | ((signs == 1) & (lower != 1)) | (lower >= _FEWEST_WORDS)


def _is_foreign(text: str, signs: float) -> bool:
    return _language(text, guess=bool(signs >= 2)) not in _NOT_FOREIGN


def _language(text: str, guess: bool) -> str:
    plain = text if text.isascii() and text.isprintable() else _NOT_TEXT.sub(" ", text)
    is_reliable, _, languages = pycld2.detect(plain, isPlainText=True, bestEffort=guess)
    return str(languages[0][1]) if is_reliable else "un"
