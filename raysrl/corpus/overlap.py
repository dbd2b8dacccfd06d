"""Find training text that quotes held-out text."""

from collections.abc import Iterable

from raysrl.annotation import Sentence

SHARED_WORDS = 8


class HeldOutText:
    """Knows the sentences that share eight words in a row, or their whole text, with these."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._prints = {print_ for sentence in sentences for print_ in _fingerprints(sentence)}

    def overlaps(self, sentence: Sentence) -> bool:
        return not self._prints.isdisjoint(_fingerprints(sentence))


def _fingerprints(sentence: Sentence) -> set[str]:
    words = [token.text.lower() for token in sentence.tokens]
    runs = {" ".join(words[i : i + SHARED_WORDS]) for i in range(len(words) - SHARED_WORDS + 1)}
    # Letters and digits only, since a quotation often differs in tokens or its full stop.
    return runs | {"".join(filter(str.isalnum, "".join(words)))}
