"""What the pipeline asks of a part of a model that reads across sentences."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from raysrl.core.columns import Trees, Words
from raysrl.models.batching.pieces import Windows


class EncodedWords(NamedTuple):
    """A batch's words, with their word pieces, the encoder's vectors, and any parse."""

    words: Words
    windows: Windows
    vectors: np.ndarray
    trees: Trees | None


class WordRun(NamedTuple):
    """Consecutive words of one or more documents, with a row for each in every array.

    `forms` are the cleaned words, and `features` are from `DocumentStep.features`. `documents` and
    `sentences` number a word's document, and its sentence there. Offsets count the document's
    characters. Markup, and sentences that are not English, have no words.
    """

    forms: np.ndarray
    features: np.ndarray
    documents: np.ndarray
    sentences: np.ndarray
    char_starts: np.ndarray
    char_ends: np.ndarray
    sentence_texts: np.ndarray
    sentence_starts: np.ndarray

    def text(self, start: int, end: int) -> str:
        """The document's text from word `start` up to word `end`, which lie in one sentence."""
        text, offset = self.sentence_texts[start], self.sentence_starts[start]
        return str(text[self.char_starts[start] - offset : self.char_ends[end - 1] - offset])


class Passage(NamedTuple):
    """The `words` from `first_new` on are new: whole sentences, or none. The others are context.

    A step's answer for word `i` may depend on its own sentence, and on the earlier words from
    `earliest[i]` on. Whether any others are present depends on the batching.
    """

    words: WordRun
    first_new: int
    earliest: np.ndarray


class WordItems(NamedTuple):
    """An item for each of `words`, which are new words of a Passage, in order.

    `fields` has an array for each field of the item's class but `token`. Strings are objects.
    """

    words: np.ndarray
    fields: Mapping[str, np.ndarray]


class DocumentStep(Protocol):
    """Fills the field of Sentence named `output`, looking back at most `look_back` words."""

    output: str
    look_back: int

    def features(self, encoded: EncodedWords) -> np.ndarray:
        """A row for each word, with what the step needs of it. Several threads call this."""

    def reader(self) -> Callable[[Passage], WordItems]:
        """A function for one stream of texts, which one thread calls with each Passage in order.

        It may remember a bounded amount from earlier calls, such as what a pronoun stood for.
        """
