"""Documents to batches of sentences and tokens, as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from raysrl.core.annotation import Sentence
from raysrl.core.columns import Coded, Tokens, bounds_of, owners_of
from raysrl.text.abbreviations import with_abbreviations
from raysrl.text.boundaries import sentence_starts
from raysrl.text.cleaning import cleaned
from raysrl.text.hyphenation import join_broken_words
from raysrl.text.language import english_sentences
from raysrl.text.long_sentences import cut_long_sentences
from raysrl.text.markup import mask_markup
from raysrl.text.table import DOCUMENT, LINE, PARAGRAPH, Table, table_of
from raysrl.text.traits import OPENING_MARK

SEGMENTATION_VERSION = 3
Split = Literal["auto", "lines", "none"]

# These hold under every `split`, so that memory does not grow with a document.
MAX_SENTENCE_TOKENS = 2000
MAX_SENTENCE_CHARACTERS = 40_000
# A long document is read a stretch at a time. Sentences near a stretch's end are cut again with
# the next, where the rules can see what follows them.
_STRETCH, _MARGIN = 32_000, 500
# Markup is found a part at a time too, with room on each side for a long script or comment.
_MASKED_AT_A_TIME, _LONGEST_MARKUP = 2_000_000, 250_000


class _Stretch(NamedTuple):
    document: int
    start: int
    text: str
    masked: str


def segment(
    texts: Iterable[str], split: Split = "auto", batch_characters: int = 32_000
) -> Iterator[Tokens]:
    """The sentences of `texts`, in order. `Tokens.documents` are positions in `texts`.

    Short texts share a batch of about `batch_characters`, which changes no result.
    """
    if split not in get_args(Split):
        raise ValueError(f"split must be auto, lines or none, not {split!r}")
    return (tokens for tokens in _batches(texts, split, batch_characters) if len(tokens.starts))


def tokens_of(sentences: Sequence[Sentence]) -> Tokens:
    """Tokenised sentences as a batch, each as its own document. None may be empty."""
    tokens = [token for sentence in sentences for token in sentence.tokens]
    bounds = bounds_of(len(sentence.tokens) for sentence in sentences)
    shifts = np.array([sentence.start for sentence in sentences], np.int64)
    shifts -= bounds_of(len(sentence.text) for sentence in sentences)[:-1]
    by_token = shifts[owners_of(bounds)]
    words = Coded.of([token.text for token in tokens])
    forms = Coded.of([cleaned(word or "") for word in words.values])
    return Tokens(
        text="".join(sentence.text for sentence in sentences),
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


def _batches(texts: Iterable[str], split: Split, batch_characters: int) -> Iterator[Tokens]:
    waiting: list[_Stretch] = []
    size = 0
    for document, text in enumerate(texts):
        is_long = len(text) > MAX_SENTENCE_CHARACTERS
        if not is_long:
            waiting.append(_Stretch(document, 0, text, mask_markup(text)))
            size += len(text) + 1
        if waiting and (is_long or size >= batch_characters):
            yield _segmented(waiting, split)
            waiting, size = [], 0
        if is_long:
            yield from _in_stretches(document, text, split)
    if waiting:
        yield _segmented(waiting, split)


def _in_stretches(document: int, text: str, split: Split) -> Iterator[Tokens]:
    masked, masked_from, masked_to, start, sentences = "", 0, 0, 0, 0
    while start < len(text):
        is_last = len(text) - start <= MAX_SENTENCE_CHARACTERS
        end = len(text) if is_last else start + _STRETCH
        if end > masked_to:
            masked_from, masked_to = max(0, start - _LONGEST_MARKUP), start + _MASKED_AT_A_TIME
            masked = mask_markup(text[masked_from : masked_to + _LONGEST_MARKUP])
        masked_stretch = masked[start - masked_from : end - masked_from]
        tokens = _segmented([_Stretch(document, start, text[start:end], masked_stretch)], split)
        if not is_last and len(tokens.starts):
            tokens, length = _settled(tokens)
            end = start + length
        yield replace(tokens, indices=tokens.indices + sentences)
        start, sentences = end, sentences + len(tokens.indices)


def _settled(tokens: Tokens) -> tuple[Tokens, int]:
    """The sentences of a stretch that later text cannot change, and where the rest begins."""
    limit, firsts = _STRETCH - _MARGIN, tokens.bounds[:-1]
    sentences = int(tokens.starts[firsts].searchsorted(limit)) - 1
    if tokens.starts[0] > _MARGIN and sentences < 1:
        sentences = size = 0
    elif sentences >= 1:
        size = int(firsts[sentences])
    else:
        # One sentence fills the stretch. Cut it at its first word, if markup is most of it.
        first_word = int((tokens.form_ids >= 0).argmax())
        sentences, size = 1, max(1, int(tokens.ends.searchsorted(limit)))
        size = min(size, first_word) if tokens.starts[first_word] > _MARGIN else size
    kept = replace(
        tokens,
        starts=tokens.starts[:size],
        ends=tokens.ends[:size],
        form_ids=tokens.form_ids[:size],
        bounds=np.append(firsts[:sentences], size),
        documents=tokens.documents[:sentences],
        indices=tokens.indices[:sentences],
        shifts=tokens.shifts[:sentences],
        english=tokens.english[:sentences],
    )
    return kept, int(tokens.starts[size] if size < len(tokens.starts) else tokens.ends[-1])


def _segmented(stretches: Sequence[_Stretch], split: Split) -> Tokens:
    documents, starts, texts, masks = zip(*stretches, strict=True)
    text, offsets = " ".join(texts), bounds_of(len(part) + 1 for part in texts)[:-1]
    table = table_of(" ".join(masks), offsets)
    if split != "lines":
        join_broken_words(table)
    table = with_abbreviations(table)
    words, places = table.words()
    firsts = _first_tokens(table, words, places, split)
    bounds = np.append(firsts, len(table.ids))
    owners = offsets.searchsorted(table.starts[firsts], "right") - 1

    word_bounds = places.searchsorted(bounds)
    worded = (word_bounds[1:] > word_bounds[:-1]).nonzero()[0]
    english = np.ones(len(firsts), bool)
    english[worded] = english_sentences(words, word_bounds[worded], text)

    distinct, codes = np.unique(words.ids, return_inverse=True)
    form_ids = table.ids.copy()
    form_ids[places] = codes
    return Tokens(
        text=text,
        starts=table.starts,
        ends=table.ends,
        forms=list(map(table.vocabulary.forms.__getitem__, distinct.tolist())),
        form_ids=form_ids,
        bounds=bounds,
        documents=np.array(documents)[owners],
        indices=np.arange(len(firsts)) - owners.searchsorted(owners),
        shifts=(np.array(starts) - offsets)[owners],
        english=english,
    )


def _first_tokens(table: Table, words: Table, places: np.ndarray, split: Split) -> np.ndarray:
    begins = table.gaps >= (LINE if split == "lines" else DOCUMENT)
    if split == "auto":
        starts = sentence_starts(words)
        cut_long_sentences(words, starts)
        found = (starts & (words.gaps < DOCUMENT)).nonzero()[0]
        begins[places[found] if words is table else _with_markup(table, places, found)] = True
    firsts = begins.nonzero()[0]
    if len(begins) > MAX_SENTENCE_TOKENS:
        ends = np.append(firsts[1:], len(begins))
        for sentence in (ends - firsts > MAX_SENTENCE_TOKENS).nonzero()[0].tolist():
            begins[firsts[sentence] : ends[sentence] : MAX_SENTENCE_TOKENS] = True
        firsts = begins.nonzero()[0]
    return firsts


def _with_markup(table: Table, places: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each sentence's first token: its first word, or the markup that opens before that word."""
    opens = table.has(OPENING_MARK) | (table.gaps >= PARAGRAPH)
    opening = np.append(opens.nonzero()[0], len(table.ids))
    return np.minimum(places[starts], opening[opening.searchsorted(places[starts - 1], "right")])
