"""Finds quotations, and follows one that runs over several sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import fields

from raysrl.core.annotation import Sentence, Token

_OPENING, _CLOSING = frozenset({"“", "``"}), frozenset({"”", "''"})
_SINGLE = frozenset({"'", "‘", "’"})
QUOTATION_MARKS = _OPENING | _CLOSING | _SINGLE | {'"'}
_BEFORE_AN_OPENING = ("(", "[", "—", "/", ":")
# A mark that nothing closes reaches no further than this many sentences.
_MOST_SENTENCES = 12
_FIELDS = [field.name for field in fields(Sentence)]


class QuotedSentence(Sentence):
    """A sentence that starts inside a quotation."""

    __slots__ = ("is_single",)
    # Whether a single quotation mark opened it.
    is_single: bool


class Quotations:
    """Follows the quotations of sentences that come in their documents' order."""

    def __init__(self) -> None:
        self._sentences_left, self._is_single = 0, False

    def marked(self, sentence: Sentence, index: int) -> Sentence:
        """The `index`th sentence of its document, as a `QuotedSentence` if it is one."""
        self._sentences_left = max(self._sentences_left - 1, 0) if index else 0
        if self._sentences_left:
            sentence = QuotedSentence(*(getattr(sentence, name) for name in _FIELDS))
            object.__setattr__(sentence, "is_single", self._is_single)
        text = sentence.text
        if self._sentences_left or '"' in text or "'" in text or "`" in text or not text.isascii():
            self._follow(sentence)
        return sentence

    def _follow(self, sentence: Sentence) -> None:
        ranges = quoted_ranges(sentence)
        start, end = ranges[-1] if ranges else (-1, 0)
        if end < len(sentence.tokens):
            self._sentences_left = 0
        elif start >= 0:
            self._sentences_left = _MOST_SENTENCES + 1
            self._is_single = sentence.tokens[start].text in _SINGLE


def with_quotations(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """The sentences of one document, each as a `QuotedSentence` if it is one."""
    quotations = Quotations()
    return (quotations.marked(sentence, index) for index, sentence in enumerate(sentences))


def quoted_ranges(sentence: Sentence) -> list[tuple[int, int]]:
    """Where each outermost quotation opens and closes.

    One that opened earlier starts at -1. One that stays open ends past the last token.
    """
    tokens, ranges = sentence.tokens, list[tuple[int, int]]()
    opened, is_single = (
        (-1, sentence.is_single) if isinstance(sentence, QuotedSentence) else (None, False)
    )
    for index in [i for i, token in enumerate(tokens) if token.text in QUOTATION_MARKS]:
        mark_is_single = tokens[index].text in _SINGLE
        if opened is not None and mark_is_single != is_single:
            continue
        if _opens(tokens, index, opened is not None):
            # Each paragraph of a long quotation opens it again.
            opened, is_single = index, mark_is_single
        elif opened is not None and not (mark_is_single and _is_an_apostrophe(tokens, index)):
            ranges.append((opened, index))
            opened = None
        elif not ranges and not mark_is_single and not tokens[index - 1].text.isdigit():
            ranges.append((-1, index))
    return ranges if opened is None else [*ranges, (opened, len(tokens))]


def _opens(tokens: tuple[Token, ...], index: int, is_open: bool) -> bool:
    mark = tokens[index]
    if mark.text in _OPENING or mark.text in _CLOSING:
        return mark.text in _OPENING
    if index == len(tokens) - 1 or mark.text == "’":
        return False
    previous, following = tokens[index - 1], tokens[index + 1]
    if index and previous.end == mark.start and previous.text not in _BEFORE_AN_OPENING:
        return False
    if mark.text == '"':
        return mark.end == following.start or not is_open
    # The apostrophe of "'90s" or "'em" opens nothing.
    return mark.end == following.start and (
        following.text[0].isupper() or _closes_later(tokens, index)
    )


def _closes_later(tokens: tuple[Token, ...], index: int) -> bool:
    return any(token.text in ("'", "’") for token in tokens[index + 1 :])


def _is_an_apostrophe(tokens: tuple[Token, ...], index: int) -> bool:
    """True in "the players' union", unless no later mark could close the quotation instead."""
    is_possessive = index > 0 and tokens[index - 1].text.endswith("s")
    return is_possessive and _closes_later(tokens, index)
