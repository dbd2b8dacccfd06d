"""The tokens of a batch as arrays, which the rules read and amend."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from struct import Struct

import numpy as np

from raysrl.text.marks import CODE_MARK, PADDING, PARAGRAPH_END
from raysrl.text.tokens import FUSED, cut
from raysrl.text.traits import BLOCK_MARK, CODE, SPACING_MARK, traits_of

# What lies before a token.
GLUED, SPACE, LINE, PARAGRAPH, DOCUMENT = range(5)

# The cache is dropped at this size, in characters, with a fixed charge for each chunk.
_CACHE_CHARACTERS, _CHARGE = 3_000_000, 20
# Punctuation that `cut` would part from a word anyway. The word is then likely to be known.
_USUAL_PARTS = re.compile(r'(?!\w+$)([("“]?)([A-Za-z]++|\d{1,4}+)(\)?)([.,;:?]?)(["”]?)')
_RECORD = Struct("3i").pack
# By code point, up to the last white space in Unicode.
_IS_VISIBLE = np.array([not chr(code).isspace() for code in range(0x3002)])


class Vocabulary(dict[str, bytes]):
    """Each chunk seen so far, as the length, form id and traits of each of its tokens.

    Threads share it without a lock: it only grows, and each write is one step.
    """

    def __init__(self) -> None:
        self.forms: dict[int, str] = {}
        self.size = 0
        self._known: dict[str, tuple[int, int]] = {}
        self._ids = count()

    def __missing__(self, chunk: str) -> bytes:
        is_short = len(chunk) < 30
        if is_short and chunk.isalpha() and chunk.isascii() and chunk.lower() not in FUSED:
            records = _RECORD(len(chunk), *self.id_and_traits(chunk))
        elif is_short and (parts := _USUAL_PARTS.fullmatch(chunk)):
            records = b"".join(map(self.__getitem__, filter(None, parts.groups())))
        else:
            records = b"".join(
                _RECORD(length, *self.id_and_traits(form))
                if isinstance(form, str)
                else _RECORD(length, form, traits)
                for length, form, traits in cut(chunk)
            )
        self[chunk] = records
        self.size += len(chunk) + _CHARGE * len(records) // 12
        return records

    def id_and_traits(self, form: str) -> tuple[int, int]:
        if known := self._known.get(form):
            return known
        self.forms[number := next(self._ids)] = form
        self.size += len(form)
        return self._known.setdefault(
            form, (number, CODE if form == CODE_MARK else traits_of(form))
        )


_vocabulary = Vocabulary()


@dataclass
class Table:
    """Per token: its offsets, its form's id in the `vocabulary`, its traits, and the gap before."""

    vocabulary: Vocabulary
    starts: np.ndarray
    ends: np.ndarray
    ids: np.ndarray
    traits: np.ndarray
    gaps: np.ndarray

    def rows(self, kept: np.ndarray) -> "Table":
        columns = (self.starts, self.ends, self.ids, self.traits, self.gaps)
        return Table(self.vocabulary, *(column[kept] for column in columns))

    def words(self) -> tuple["Table", np.ndarray]:
        """The tokens that a model reads, with the gaps that a reader sees, and their places."""
        places = (self.ids >= 0).nonzero()[0]
        if len(places) == len(self.ids):
            return self, places
        words = self.rows(places)
        if len(places):
            gaps = np.maximum(self.gaps, (self.traits & SPACING_MARK > 0) * SPACE)
            gaps = np.maximum(gaps, (self.traits & BLOCK_MARK > 0) * PARAGRAPH)
            firsts = np.concatenate([[0], places[:-1] + 1])
            words.gaps = np.maximum.reduceat(gaps[: places[-1] + 1], firsts)
        return words, places

    def has(self, traits: int) -> np.ndarray:
        return (self.traits & traits).astype(bool)

    def form(self, word: int) -> str:
        return self.vocabulary.forms[self._ids[word]]

    def gap(self, word: int) -> int:
        gaps = self._gaps
        return gaps[word] if word < len(gaps) else DOCUMENT

    def after(self, word: int, size: int) -> list[str]:
        """The forms that follow in the same paragraph, padded with empty strings."""
        forms, ids, gaps, found = self.vocabulary.forms, self._ids, self._gaps, [""] * size
        for place in range(word + 1, min(word + 1 + size, len(ids))):
            if gaps[place] >= PARAGRAPH:
                break
            found[place - word - 1] = forms[ids[place]]
        return found

    def before(self, word: int, size: int) -> list[str]:
        """The forms that precede in the paragraph, nearest first, padded with empty strings."""
        forms, ids, gaps, found = self.vocabulary.forms, self._ids, self._gaps, [""] * size
        for step in range(size):
            if gaps[word - step] >= PARAGRAPH:
                break
            found[step] = forms[ids[word - step - 1]]
        return found

    # A memoryview gives one item several times faster than an array does.
    @cached_property
    def _ids(self) -> memoryview:
        return self.ids.data

    @cached_property
    def _gaps(self) -> memoryview:
        return self.gaps.data


def _is_visible(codes: np.ndarray) -> np.ndarray:
    is_visible = codes != ord(" ")
    unusual = ((codes < ord(" ")) | (codes > ord("~"))).nonzero()[0]
    is_visible[unusual] = _IS_VISIBLE.take(codes[unusual], mode="clip")
    return is_visible


def table_of(masked: str, document_starts: np.ndarray) -> Table:
    """The tokens of masked documents, which are joined by white space."""
    if PADDING not in masked:
        return _unpadded_table(masked, document_starts)
    kept = np.append((_code_points(masked) != ord(PADDING)).nonzero()[0], len(masked))
    table = _unpadded_table(masked.replace(PADDING, ""), kept.searchsorted(document_starts))
    table.starts, table.ends = kept[table.starts], kept[table.ends]
    return table


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _unpadded_table(masked: str, document_starts: np.ndarray) -> Table:
    global _vocabulary
    if _vocabulary.size > _CACHE_CHARACTERS:
        _vocabulary = Vocabulary()
    vocabulary = _vocabulary
    records = b"".join(map(vocabulary.__getitem__, masked.split()))
    lengths, ids, traits = np.frombuffer(records, np.intc).reshape(-1, 3).T.astype(np.int64, "C")
    codes = _code_points(masked)
    # The tokens tile the characters that are not white space.
    starts = _is_visible(codes).nonzero()[0][lengths.cumsum() - lengths]
    ends = starts + lengths
    gaps = np.zeros(len(starts) + 1, np.int64)
    gaps[1:-1] = starts[1:] > ends[:-1]
    if "\n" in masked:
        after_line = starts.searchsorted((codes == ord("\n")).nonzero()[0])
        gaps[after_line] = LINE
        gaps[after_line[1:][after_line[1:] == after_line[:-1]]] = PARAGRAPH
    if PARAGRAPH_END in masked:
        gaps[starts.searchsorted((codes == ord(PARAGRAPH_END)).nonzero()[0])] = PARAGRAPH
    gaps[starts.searchsorted(document_starts)] = DOCUMENT
    return Table(vocabulary, starts, ends, ids, traits, gaps[:-1])
