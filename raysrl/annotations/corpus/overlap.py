"""Find text that training and held-out data share."""

import zlib
from collections.abc import Iterable

import numpy as np

from raysrl.core.annotation import Sentence

SHARED_WORDS = 8
# Shorter sentences, such as "Thank you.", recur in any two corpora.
_FEWEST_TELLING_WORDS = 5


class HeldOutText:
    """Knows the sentences that share eight words in a row, or their whole text, with these."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._prints = {print_ for sentence in sentences for print_ in _fingerprints(sentence)}

    def overlaps(self, sentence: Sentence) -> bool:
        return not self._prints.isdisjoint(_fingerprints(sentence))


class SeenSentences:
    """What a model trained on, as checksums from which the text cannot be read back."""

    def __init__(self, stored: bytes) -> None:
        self._checksums = set(np.frombuffer(stored, "<u4").tolist())

    @staticmethod
    def pack(sentences: Iterable[Sentence], earlier: bytes = b"") -> bytes:
        checksums = {*map(checksum, sentences), *SeenSentences(earlier)._checksums}
        return np.array(sorted(checksums), "<u4").tobytes()

    def __contains__(self, sentence: Sentence) -> bool:
        is_telling = len(sentence.tokens) >= _FEWEST_TELLING_WORDS
        return is_telling and checksum(sentence) in self._checksums


def checksum(sentence: Sentence) -> int:
    return zlib.crc32(_bare_text(sentence).encode())


def _bare_text(sentence: Sentence) -> str:
    """Letters and digits only, since a quotation often differs in tokens or its full stop."""
    return "".join(filter(str.isalnum, "".join(token.text for token in sentence.tokens).lower()))


def _fingerprints(sentence: Sentence) -> set[str]:
    words = [token.text.lower() for token in sentence.tokens]
    runs = {" ".join(words[i : i + SHARED_WORDS]) for i in range(len(words) - SHARED_WORDS + 1)}
    return runs | {_bare_text(sentence)}
