"""The characters that stand for markup in a document's masked copy.

The copy is as long as the document and has white space in the same places, so offsets hold for
both. A token of markup is one of the marks, then `FILL`. All are Unicode noncharacters.
"""

import re
from functools import lru_cache

from raysrl.text.traits import BLOCK_MARK, OPENING_MARK, SPACING_MARK

FILL, OPEN, CLOSE, OPEN_SPACE, CLOSE_SPACE, OPEN_BLOCK, CLOSE_BLOCK, CODE_MARK = map(
    chr, range(0xFDD0, 0xFDD8)
)
# Follows a repaired character, once for each further character of the mojibake that it replaces.
PADDING = "\ufdd8"
MARKS = f"{FILL}-{CODE_MARK}"
MARK_TRAITS = {
    FILL: 0,
    OPEN: OPENING_MARK,
    CLOSE: 0,
    OPEN_SPACE: OPENING_MARK | SPACING_MARK,
    CLOSE_SPACE: SPACING_MARK,
    OPEN_BLOCK: OPENING_MARK | BLOCK_MARK,
    CLOSE_BLOCK: BLOCK_MARK,
}
# In the copy, the only line breaks are "\n", and this for one that ends a sentence.
PARAGRAPH_END = "\u2029"

_CHUNK = re.compile(r"\S+")
_WORD_OR_SIGN = re.compile(r"\w++(?:\.\d\w*+)*+|\S")


def masked(markup: str, mark: str) -> str:
    """Masks markup as one token for each run of characters between white space."""
    return _masked_tag(markup, mark) if len(markup) < 16 else _masked_tag.__wrapped__(markup, mark)


def masked_by_word(markup: str, mark: str) -> str:
    """Masks markup as one token for each word and each sign."""
    return _WORD_OR_SIGN.sub(lambda match: mark.ljust(len(match[0]), FILL), markup)


@lru_cache(maxsize=4096)
def _masked_tag(markup: str, mark: str) -> str:
    filled = _CHUNK.sub(lambda match: FILL * len(match[0]), markup)
    return filled.replace(FILL, mark, 1)
