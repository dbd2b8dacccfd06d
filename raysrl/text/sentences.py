"""Text to sentences of tokens."""

import re
from collections.abc import Iterator

from raysrl.annotation import Sentence, Token
from raysrl.text.tokens import TITLES, tokenise

# Text with no full stops is cut here, so that memory does not grow with it.
MAX_SENTENCE_TOKENS = 2000

_BLANK_LINE = re.compile(r"(?:\n|\r(?!\n))[^\S\r\n]*[\r\n]|[\f\u2029]")
_STOPS = frozenset(".!?…")
_CLOSERS = frozenset(['"', "'", "”", "’", ")", "]", "''"])
_BULLETS = frozenset("-*•")
_TITLE = re.compile(rf"(?:{TITLES}|[a-z]|vs|cf|e\.g|i\.e)\.", re.IGNORECASE)
_OPENING_WORDS = frozenset(
    "A An And As But For He How However I If In It Our She So That The Their There These They This "
    "We What When You".split()
)


def split_sentences(text: str) -> Iterator[Sentence]:
    """Blank lines and list bullets end a sentence. A single line break does not."""
    tokens: list[Token] = []
    for token in tokenise(text):
        if tokens and (len(tokens) == MAX_SENTENCE_TOKENS or _ends_before(text, tokens, token)):
            yield _sentence(text, tokens)
            tokens = []
        tokens.append(token)
    if tokens:
        yield _sentence(text, tokens)


def _sentence(text: str, tokens: list[Token]) -> Sentence:
    start, end = tokens[0].start, tokens[-1].end
    return Sentence(text[start:end], start, end, tuple(tokens))


def _ends_before(text: str, tokens: list[Token], following: Token) -> bool:
    gap = text[tokens[-1].end : following.start]
    if not gap:
        return False
    word = following.text
    if gap != " " and (_BLANK_LINE.search(gap) or ("\n" in gap and word in _BULLETS)):
        return True
    last = len(tokens) - 1
    while last > max(0, len(tokens) - 4) and tokens[last].text in _CLOSERS:
        last -= 1
    stop = tokens[last].text
    if stop[-1] not in _STOPS or word[0] in ".!?,;)”":
        return False
    if stop[0] not in _STOPS:
        return word in _OPENING_WORDS and not _TITLE.fullmatch(stop)
    before = tokens[last - 1].text if last else ""
    if stop == "." and ((last == 1 and before.isdigit()) or (before == "No" and word.isdigit())):
        return False
    trails_off = stop.endswith(("..", "…")) or before == "."
    return not (word[0].islower() and (trails_off or last < len(tokens) - 1))
