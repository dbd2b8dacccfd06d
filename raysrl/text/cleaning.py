"""The form of a token that a model reads."""

import unicodedata


def cleaned(word: str) -> str:
    """Never empty, unless the word is."""
    visible = "".join(each for each in word if unicodedata.category(each) != "Cf")
    return unicodedata.normalize("NFKC", visible) or word
