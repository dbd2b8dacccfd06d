"""Find text that training and held-out data share."""

import zlib
from collections.abc import Iterable
from typing import Self

import numpy as np

from raysrl.core.annotation import Sentence

SHARED_WORDS = 8


class HeldOutText:
    """Knows the sentences that share eight words in a row, or their whole text, with these."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._phrases = {phrase for sentence in sentences for phrase in _phrases_of(sentence)}

    def overlaps(self, sentence: Sentence) -> bool:
        return not self._phrases.isdisjoint(_phrases_of(sentence))


class SeenSentences:
    """What a model trained on, as checksums. They confirm a guessed sentence, so keep them safe."""

    def __init__(self, stored: bytes = b"") -> None:
        self._checksums = set(np.frombuffer(stored, "<u4").tolist())

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> Self:
        return cls(np.fromiter(map(checksum, sentences), "<u4").tobytes())

    def __bytes__(self) -> bytes:
        return np.array(sorted(self._checksums), "<u4").tobytes()

    def __or__(self, other: Self) -> Self:
        return type(self)(bytes(self) + bytes(other))

    def __contains__(self, sentence: Sentence) -> bool:
        return checksum(sentence) in self._checksums


def checksum(sentence: Sentence) -> int:
    return zlib.crc32(_bare_text(sentence).encode())


def _bare_text(sentence: Sentence) -> str:
    """Its letters and digits, since a quotation often differs in tokens or its full stop."""
    return "".join(filter(str.isalnum, "".join(token.text for token in sentence.tokens).lower()))


def _phrases_of(sentence: Sentence) -> set[str]:
    words = [token.text.lower() for token in sentence.tokens]
    runs = {" ".join(words[i : i + SHARED_WORDS]) for i in range(len(words) - SHARED_WORDS + 1)}
    return runs | {_bare_text(sentence)}
