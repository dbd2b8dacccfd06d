"""Words to subword pieces, and sentences to the windows that an encoder reads."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

# A word's vector is that of its first piece, so the tail of a monstrous token adds only time.
MAX_PIECES_PER_WORD = 12
_MAX_CHARACTERS_PER_WORD = 64
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Window(NamedTuple):
    """Piece ids, and the place among them of each word that takes its vector from here."""

    ids: list[int]
    first_pieces: list[int]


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
        self._cached_cut = lru_cache(maxsize=100_000)(self._cut_word)

    def pieces_of(self, words: Sequence[str]) -> list[list[int]]:
        return [self._cached_cut(word[:_MAX_CHARACTERS_PER_WORD]) for word in words]

    def windows(self, words: Sequence[str]) -> list[Window]:
        """Windows that give each word one vector, in order. Long sentences' windows overlap."""
        pieces = self.pieces_of(words)
        starts = [0, *accumulate(map(len, pieces))]
        context = self.room // 5
        windows, first = [], 0
        while first < len(words):
            left = first
            while left > 0 and starts[first] - starts[left - 1] <= context:
                left -= 1
            right = first + 1
            while right < len(words) and starts[right + 1] - starts[left] <= self.room:
                right += 1
            last = right
            while (
                right < len(words) and last > first + 1 and starts[right] - starts[last] < context
            ):
                last -= 1
            shift = len(self.prefix) - starts[left]
            windows.append(
                Window(
                    [*self.prefix, *chain.from_iterable(pieces[left:right]), *self.suffix],
                    [start + shift for start in starts[first:last]],
                )
            )
            first = last
        return windows

    def _cut_word(self, word: str) -> list[int]:
        # Byte-level tokenizers mark the start of a word by the space; the others ignore it.
        text = " " + word.translate(_PLAIN_QUOTES).encode(errors="replace").decode()
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids[:MAX_PIECES_PER_WORD] or [self._unknown_piece]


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
