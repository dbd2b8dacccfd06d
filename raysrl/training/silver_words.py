"""Silver rows as a model reads them: in cleaned forms, with no markup among the words."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from raysrl.core.annotation import (
    Distributions,
    GoldSentence,
    Sentence,
    sentence_from_words,
    words_of,
)
from raysrl.core.arrow_types import fields_of
from raysrl.core.columns import bounds_of, owners_of
from raysrl.core.rewriting import rewritten
from raysrl.text.cleaning import cleaned
from raysrl.text.segmenting import segment

# For each token, the form that a model reads, or None if it is hidden.
Forms = list[str | None]


def forms_in(table: pa.Table) -> list[Forms]:
    """Each row's forms. Its text is tokenised again, as the table does not mark its markup."""
    texts, lists = table["text"].to_pylist(), table["tokens"].combine_chunks()
    stored, bounds = fields_of(lists), bounds_of(lists.value_lengths().to_numpy())
    offsets = bounds_of(map(len, texts))
    shifts = (offsets[:-1] - table["start"].to_numpy())[owners_of(bounds)]
    starts, ends = (stored[edge].to_numpy() + shifts for edge in ("start", "end"))

    forms: Forms = [None] * len(starts)
    is_settled, is_hidden = np.zeros(len(starts), bool), np.zeros(offsets[-1] + 1, bool)
    for tokens in segment(texts, "none"):
        shift = (tokens.shifts + offsets[tokens.documents])[owners_of(tokens.bounds)]
        firsts, lasts, hidden = tokens.starts + shift, tokens.ends + shift, tokens.form_ids < 0
        if table["english"].null_count:
            # The language was not recorded, so there are frames for text in any language.
            hidden |= ~tokens.english[owners_of(tokens.bounds)]
        for first, last in zip(firsts[hidden].tolist(), lasts[hidden].tolist(), strict=True):
            is_hidden[first:last] = True
        places = starts.searchsorted(firsts).clip(max=len(starts) - 1)
        same = (starts[places] == firsts) & (ends[places] == lasts) & ~hidden
        is_settled[places[same]] = True
        for place, form in zip(places[same].tolist(), tokens.form_ids[same].tolist(), strict=True):
            forms[place] = tokens.forms[form]
    # Another version of the tokeniser may have cut these.
    for place in (~is_settled & ~is_hidden[starts]).nonzero()[0].tolist():
        forms[place] = cleaned(stored["text"][place].as_py())

    return [forms[start:end] for start, end in pairwise(bounds.tolist())]


def bare_sentence(forms: Sequence[str | None]) -> Sentence:
    return sentence_from_words([form for form in forms if form is not None])


def as_read(
    sentence: Sentence, distributions: Distributions | None, forms: Forms
) -> tuple[Sentence, Distributions | None]:
    """The sentence without its hidden tokens, or the labels that lie wholly on them."""
    if forms == words_of(sentence):
        return sentence, distributions
    shown = [(place, form) for place, form in enumerate(forms) if form is not None]
    stored = GoldSentence(document="silver", sentence=sentence, distributions=distributions)
    read = rewritten(stored, shown)
    return read.sentence, read.distributions
