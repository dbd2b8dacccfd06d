"""Documents to batches of sentences and tokens, as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from raysrl.annotation import Sentence
from raysrl.columns import Coded, Tokens, bounds_of, owners_of
from raysrl.text.cleaning import cleaned
from raysrl.text.sentences import split_sentences

SEGMENTATION_VERSION = 2
Split = Literal["auto", "lines", "none"]


def segment(
    texts: Iterable[str], split: Split = "auto", batch_characters: int = 32_000
) -> Iterator[Tokens]:
    for number, text in enumerate(texts):
        if sentences := list(split_sentences(text)):
            documents, indices = np.full(len(sentences), number), np.arange(len(sentences))
            yield replace(tokens_of(sentences), documents=documents, indices=indices)


def tokens_of(sentences: Sequence[Sentence]) -> Tokens:
    """Given sentences, none empty, each as a document of its own. The model sees every token."""
    tokens = [token for sentence in sentences for token in sentence.tokens]
    bounds = bounds_of(len(sentence.tokens) for sentence in sentences)
    shifts = np.array([each.start for each in sentences], np.int64)
    shifts -= bounds_of(len(each.text) for each in sentences)[:-1]
    by_token = shifts[owners_of(bounds)]
    words = Coded.of([token.text for token in tokens])
    forms = Coded.of([cleaned(word or "") for word in words.values])
    return Tokens(
        text="".join(each.text for each in sentences),
        starts=np.array([token.start for token in tokens], np.int64) - by_token,
        ends=np.array([token.end for token in tokens], np.int64) - by_token,
        forms=[form or "" for form in forms.values],
        form_ids=forms.codes[words.codes],
        bounds=bounds,
        documents=np.arange(len(sentences)),
        indices=np.zeros(len(sentences), np.int64),
        shifts=shifts,
        english=np.ones(len(sentences), bool),
    )
