"""Shows a document step each document's words in order, however they were batched."""

import numpy as np

from raysrl.core.columns import TokenItems, Tokens, owners_of
from raysrl.models.document_step import DocumentStep, Passage, WordRun


class PassageReader:
    """Runs a step on batch after batch. Between them it keeps only the step's `look_back` words."""

    def __init__(self, step: DocumentStep) -> None:
        self._read, self._look_back = step.reader(), step.look_back
        self._context: WordRun | None = None

    def __call__(self, tokens: Tokens, firsts: np.ndarray, new: WordRun) -> TokenItems:
        """The step's items in a batch, whose `new` words begin at the tokens `firsts`."""
        words = new
        if self._context is not None:
            words = WordRun(*map(np.concatenate, zip(self._context, new, strict=True)))
        count = len(words.forms)
        first_new = count - len(firsts)
        document_starts = np.searchsorted(words.documents, words.documents)
        earliest = np.maximum(document_starts, np.arange(count) - self._look_back)
        items = self._read(Passage(words, first_new, earliest))
        self._context = WordRun(*(rows[max(0, count - self._look_back) :].copy() for rows in words))

        places = firsts[items.words - first_new]
        sentence_starts = tokens.bounds[owners_of(tokens.bounds)[places]]
        fields = {"token": places - sentence_starts, **items.fields}
        return TokenItems(np.searchsorted(places, tokens.bounds), fields)


def word_run(
    tokens: Tokens, firsts: np.ndarray, lasts: np.ndarray, features: np.ndarray
) -> WordRun:
    """The words of a batch. `firsts` and `lasts` have each word's first and last token."""
    sentences = owners_of(tokens.bounds)[firsts]
    starts, ends = tokens.starts[tokens.bounds[:-1]], tokens.ends[tokens.bounds[1:] - 1]
    texts = [tokens.text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    shifts = tokens.shifts[sentences]
    return WordRun(
        forms=np.array(tokens.forms, object)[tokens.form_ids[firsts]],
        features=features,
        documents=tokens.documents[sentences],
        sentences=tokens.indices[sentences],
        char_starts=tokens.starts[firsts] + shifts,
        char_ends=tokens.ends[lasts] + shifts,
        sentence_texts=np.array(texts, object)[sentences],
        sentence_starts=starts[sentences] + shifts,
    )
