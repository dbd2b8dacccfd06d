"""A run of characters between white space, cut into tokens as the English Web Treebank cuts it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from raysrl.core.columns import CONTINUATION, MARKUP
from raysrl.text.cleaning import ENTITY, cleaned, is_plain, visible
from raysrl.text.marks import CLOSE_SPACE, CODE_MARK, FILL, MARK_TRAITS, MARKS, masked
from raysrl.text.mojibake import restore_apostrophes
from raysrl.text.traits import BLOCK_MARK, EMOTICON_PATTERN, HYPHEN, SPACING_MARK
from raysrl.text.word_lists import ABBREVIATIONS

_BOUND_PREFIXES = (
    "anti|bi|co|counter|de|e|ex|inter|intra|mid|mis|multi|neo|non|post|pre|pro|re|semi|sub|un|vice"
)
_FILE_ENDINGS = (
    "com|org|net|edu|gov|io|uk|docx?|xlsx?|pptx?|pdf|txt|csv|jpe?g|png|gif|html?|php|js|py|exe|zip"
    "|json|xml|conf"
)
_UNITS = r"[a-z]{2,}+|[kmgpK]|[KMGT][Bb]|[kMG](?:Hz|Wh?)|[AP]M"
# Accents, and the vowel signs of other scripts, belong to the word that they are in.
_LETTER = r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0e4e]"
_CLITIC = rf"(?i:n't|'(?:s|re|ve|ll|d|m))(?!{_LETTER})"
_WORD = rf"(?:(?!{_CLITIC}){_LETTER}|(?<=\d)\.(?=\d))++"
_NUMBER = r"(?:\d++|(?<![\w.)\]])\.\d++)(?:[.,:]\d++)*+"
# Repeats that can fail after matching are bounded, which keeps the time linear.
_KINDS = [
    r"""(?i:https?://|www\.)[^<>"“” ]{0,2000}[\w/=#]""",
    r"\w[\w.+-]{0,63}+@[\w-]{1,63}(?:\.(?![A-Z][a-z]+\b(?!\.\w))[\w-]{1,63})*",
    rf"(?:[\w-]{{1,63}}+\.){{1,4}}(?:{_FILE_ENDINGS}|{_FILE_ENDINGS.upper()})\b",
    r"(?:[A-Za-z]\.){1,7}[A-Za-z]\b|(?i:ph\.d)\b|[BM]\.Sc\b|(?:[a-z]{2,20}+\.){2,8}[a-z]{2,20}\b",
    r"(?:1-)?\d{3}-\d{3}-\d{4}\b|\d{1,4}(?P<sign>[-/])\d{1,4}(?P=sign)\d{1,4}\b|\d{3}-\d{4}\b",
    r"\d{1,2}/\d{1,2}\b|'\d\ds?\b|\d{1,3}0's\b|40[13][kKb]\b",
    rf"{_NUMBER}(?:(?i:st|nd|rd|th|s)\b|(?=(?:{_UNITS})\b)|(?:{_WORD})?)",
    _CLITIC,
    r"(?i:[a-z]{1,3}&[a-z]{1,2}\b|[bw]/[co]\b)|Yahoo!|Jeopardy!|[CF]#|C\+\+|°[CF]\b",
    rf"(?:(?i:{_BOUND_PREFIXES})-(?=[A-Za-z])|mid-(?=\d))?{_WORD}(?:(?!{_CLITIC})'{_WORD})*+",
    rf"(?<![^ .!?])(?:{EMOTICON_PATTERN})(?![\w(])|:-?\)$",
    r"[.!?]++|[-=]++|\*++|\+++|~++|\$++|<++|>++|''|``",
    r"[\U0001f1e6-\U0001f1ff]{2}|\S(?:[\ufe0f\u20e3\U0001f3fb-\U0001f3ff]|\u200d[^\w ])*+",
]
# Whatever its kind, no token ends among digits or before a decimal point.
_TOKEN = re.compile(rf"(?:{'|'.join(_KINDS)})(?!(?<=\d)\.?\d)")
FUSED = {
    "".join(parts): len(parts[0])
    for parts in map(
        str.split,
        "can not,gon na,wan na,got ta,out ta,do nt,does nt,did nt,ca nt,is nt,was nt,are nt,"
        "were nt,have nt,has nt,had nt,could nt,would nt,should nt,wo nt,ai nt,i m,i ve,that s,"
        "what s,there s,he s,she s,you re,they re,you ve,they ve".split(","),
    )
}

_MARKUP_TOKEN = rf"[{MARKS}]{FILL}*+"
_UNIT = re.compile(
    rf"({_MARKUP_TOKEN})|(\u200d(?=[\u2600-\u27bf\U0001f300-\U0001faff]))|{ENTITY}|."
)
_MARKUP_OR_NOT = re.compile(rf"{_MARKUP_TOKEN}|[^{MARKS}]+")
# A footnote's number, raised or, from a PDF, only after a full stop.
_NOTE_NUMBER = re.compile(
    r"""(?:(?<=[^\W\d]{3})|(?<=[.,;:!?"”)]))[¹²³⁴⁵⁶⁷⁸⁹†‡][⁰¹²³⁴⁵⁶⁷⁸⁹†‡˒⁻]*+"""
    r"""|^[("“]?(?P<word>[A-Za-z][a-z]{2,30}+)[)"”]?\.["”]?(?P<note>[1-9]\d?(?:[,–-]\d\d?){0,9})$"""
)


class ChunkToken(NamedTuple):
    """A token's length, and its cleaned form, or `MARKUP` or `CONTINUATION` with its traits."""

    length: int
    form: str | int
    traits: int = 0


def cut(chunk: str) -> Iterator[ChunkToken]:
    """The tokens of a masked `chunk`. Every character lands in exactly one.

    A period is a token of its own here, since only its neighbours show whether it ends a sentence.
    """
    chunk = restore_apostrophes(chunk)
    if chunk[-1].isdigit() or not chunk.isascii():
        chunk = _NOTE_NUMBER.sub(_note_number, chunk)
    if not is_plain(chunk):
        return _cut_as_read(chunk)
    return (ChunkToken(end - start, cleaned(chunk[start:end])) for start, end in _spans(chunk))


def _note_number(match: re.Match[str]) -> str:
    if not match["word"]:
        return masked(match[0], CLOSE_SPACE)
    if match["word"].lower() in ABBREVIATIONS:
        return match[0]
    return match[0][: match.start("note")] + masked(match["note"], CLOSE_SPACE)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for match in _TOKEN.finditer(text):
        start, end = match.span()
        if first := FUSED.get(match[0].lower()):
            yield start, (start := start + first)
        yield start, end


def _cut_as_read(chunk: str) -> Iterator[ChunkToken]:
    """Cuts what a reader sees of the chunk, and maps each token back to its characters."""
    seen: list[str] = []
    origins: list[tuple[int, int]] = []
    for unit in _UNIT.finditer(chunk):
        if unit[1]:
            parts_words = MARK_TRAITS.get(unit[1][0], BLOCK_MARK) & (SPACING_MARK | BLOCK_MARK)
            seen.append(" " if parts_words else "")
        else:
            seen.append(unit[2] or visible(unit[0]))
        if len(seen[-1]) == len(unit[0]) > 1 and seen[-1] == unit[0]:
            origins += [(place, place + 1) for place in range(*unit.span())]
        else:
            origins += [unit.span()] * len(seen[-1])
    text, done = "".join(seen), 0
    for first, last in _spans(text):
        start, end = max(done, origins[first][0]), origins[last - 1][1]
        if start < end:
            yield from _unseen(chunk[done:start])
            word, *rest = _MARKUP_OR_NOT.findall(chunk, start, end)
            yield ChunkToken(len(word), cleaned(text[first:last]))
            for part in rest:
                yield ChunkToken(len(part), MARKUP if part[0] in MARK_TRAITS else CONTINUATION)
            done = end
    yield from _unseen(chunk[done:])


def _unseen(characters: str) -> Iterator[ChunkToken]:
    for part in _MARKUP_OR_NOT.findall(characters):
        if part[0] == CODE_MARK:
            yield ChunkToken(len(part), CODE_MARK)
        elif part[0] in MARK_TRAITS:
            yield ChunkToken(len(part), MARKUP, MARK_TRAITS[part[0]])
        elif part in ("\u00ad", "&shy;"):
            yield ChunkToken(len(part), MARKUP, HYPHEN)
        else:
            is_space = any(visible(unit[0]) for unit in _UNIT.finditer(part))
            yield ChunkToken(len(part), MARKUP, SPACING_MARK * is_space)
