"""Words to subword pieces, and sentences to the windows that an encoder reads."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple, cast

import numpy as np
from tokenizers import Tokenizer, models, normalizers

from raysrl.core.columns import Words, bounds_of, ranges

# A word's vector is that of its first piece, so the later pieces of a huge token only cost time.
MAX_PIECES_PER_WORD = 12
_MAX_CHARACTERS_PER_WORD = 64
_CACHED_WORDS = 100_000
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Window(NamedTuple):
    """Piece ids, and the place among them of each word that takes its vector from here."""

    ids: list[int]
    first_pieces: list[int]


class Windows(NamedTuple):
    """A batch's windows. Word `w` has the `pieces` from `starts[w]`.

    Each window shows the words from its `lefts` on, and gives a vector to those from its `firsts`
    up to its `lasts`. `lengths` count its special pieces too.
    """

    pieces: np.ndarray
    starts: np.ndarray
    lefts: np.ndarray
    firsts: np.ndarray
    lasts: np.ndarray
    lengths: np.ndarray


class PieceCutter:
    """Cuts sentences into windows of at most `window` pieces, special ones included."""

    def __init__(self, tokenizer_json: str, unknown_piece: int, window: int) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
        self._unknown_piece = unknown_piece
        probe = self._tokenizer.encode("a")
        plain = [place for place, special in enumerate(probe.special_tokens_mask) if not special]
        self.prefix, self.suffix = probe.ids[: plain[0]], probe.ids[plain[-1] + 1 :]
        self.room = window - len(self.prefix) - len(self.suffix)
        self._lists_whole_words = _is_uncased_word_piece(self._tokenizer)
        self._known: dict[str, list[int]] = {}

    def pieces_of(self, words: Sequence[str]) -> list[list[int]]:
        # Another thread may be reading the full cache, so it is replaced and not emptied.
        known = self._known = self._known if len(self._known) < _CACHED_WORDS else {}
        words = [word[:_MAX_CHARACTERS_PER_WORD] for word in words]
        new = [word for word in words if word not in known]
        if self._lists_whole_words:
            # Most words are one piece, and looking that up is ten times quicker than cutting.
            plain = [word for word in new if word.isalpha() and word.isascii()]
            pieces = zip(
                plain, map(self._tokenizer.token_to_id, map(str.lower, plain)), strict=True
            )
            known.update({word: [piece] for word, piece in pieces if piece is not None})
        if new := [word for word in new if word not in known]:
            known.update(zip(new, self._cut(new), strict=True))
        return list(map(known.__getitem__, words))

    def windows(self, words: Sequence[str]) -> list[Window]:
        """Windows that give each word one vector, in order. Long sentences' windows overlap."""
        pieces = self.pieces_of(words)
        starts = [0, *accumulate(map(len, pieces))]
        return [
            Window(
                [*self.prefix, *chain.from_iterable(pieces[left:right]), *self.suffix],
                [start + len(self.prefix) - starts[left] for start in starts[first:last]],
            )
            for left, first, last, right in self._plan(starts)
        ]

    def windows_of(self, words: Words) -> Windows:
        """The windows of all a batch's sentences, as arrays, in no fixed order."""
        cut = self.pieces_of(words.forms)
        form_bounds = bounds_of(map(len, cut))
        sizes = np.diff(form_bounds)[words.form_ids]
        form_pieces = np.fromiter(chain.from_iterable(cut), np.int64)
        pieces, starts = form_pieces[ranges(form_bounds[words.form_ids], sizes)], bounds_of(sizes)
        begins, ends = words.bounds[:-1], words.bounds[1:]
        is_long = starts[ends] - starts[begins] > self.room
        plans = [np.stack([begins, begins, ends, ends], 1)[~is_long & (begins < ends)]]
        for begin, end in zip(begins[is_long], ends[is_long], strict=True):
            plans.append(begin + np.array(list(self._plan(starts[begin : end + 1].tolist()))))
        lefts, firsts, lasts, rights = np.concatenate(plans).T
        lengths = starts[rights] - starts[lefts] + len(self.prefix) + len(self.suffix)
        return Windows(pieces, starts, lefts, firsts, lasts, lengths)

    def stack(
        self, windows: Windows, chosen: np.ndarray
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The encoder's inputs for the `chosen` windows, and the word that each pick stands for."""
        lengths, firsts = windows.lengths[chosen], windows.firsts[chosen]
        places, rows = np.arange(lengths.max()), np.arange(len(chosen))
        origins = windows.starts[windows.lefts[chosen]] - len(self.prefix)
        mask = places < lengths[:, None]
        ids = windows.pieces.take(origins[:, None] + places, mode="clip") * mask
        ids[:, : len(self.prefix)] = self.prefix
        for back, piece in enumerate(reversed(self.suffix), 1):
            ids[rows, lengths - back] = piece
        counts = windows.lasts[chosen] - firsts
        words = ranges(firsts, counts)
        picks = windows.starts[words] + np.repeat(rows * len(places) - origins, counts)
        return {"ids": ids, "picks": picks} | ({} if mask.all() else {"mask": mask}), words

    def _plan(self, starts: Sequence[int]) -> Iterator[tuple[int, int, int, int]]:
        count, context, first = len(starts) - 1, self.room // 5, 0
        while first < count:
            left = first
            while left > 0 and starts[first] - starts[left - 1] <= context:
                left -= 1
            right = first + 1
            while right < count and starts[right + 1] - starts[left] <= self.room:
                right += 1
            last = right
            while right < count and last > first + 1 and starts[right] - starts[last] < context:
                last -= 1
            yield left, first, last, right
            first = last

    def _cut(self, words: Sequence[str]) -> list[list[int]]:
        # Byte-level tokenizers mark the start of a word by the space; the others ignore it.
        texts = [" " + (word if word.isascii() else _encodable(word)) for word in words]
        encoded = self._tokenizer.encode(texts, is_pretokenized=True, add_special_tokens=False)
        cut: list[list[int]] = [[] for _ in words]
        for word, piece in zip(encoded.word_ids, encoded.ids, strict=True):
            cut[cast(int, word)].append(piece)
        return [pieces[:MAX_PIECES_PER_WORD] or [self._unknown_piece] for pieces in cut]


def _is_uncased_word_piece(tokenizer: Tokenizer) -> bool:
    """Whether a word of ASCII letters is one piece whenever the vocabulary has it in lower case."""
    return (
        isinstance(tokenizer.model, models.WordPiece)
        and isinstance(tokenizer.normalizer, normalizers.BertNormalizer)
        and tokenizer.normalizer.lowercase
        and not any(
            token.content.isalpha() for token in tokenizer.get_added_tokens_decoder().values()
        )
    )


def _encodable(word: str) -> str:
    return word.translate(_PLAIN_QUOTES).encode(errors="replace").decode()


def stack_windows(windows: Sequence[Window]) -> dict[str, np.ndarray]:
    """`ids` [windows, pieces], flat `picks` [words] and, if any window is padded, its `mask`."""
    lengths = np.array([len(window.ids) for window in windows])
    width = int(lengths.max())
    mask = np.arange(width) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = list(chain.from_iterable(window.ids for window in windows))
    picks = [row * width + p for row, window in enumerate(windows) for p in window.first_pieces]
    arrays = {"ids": ids, "picks": np.array(picks, np.int64)}
    return arrays if mask.all() else arrays | {"mask": mask}
