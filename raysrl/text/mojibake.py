"""Repairs text that was decoded with the wrong encoding, such as `didnâ€™t`, through ftfy."""

import re
from functools import lru_cache
from typing import NamedTuple

# The characters beyond ASCII that single-byte encodings have.
_BYTE = "[\x80-\u0491\u2010-\u25ff\ufb01\ufb02\ufffd]"
# What may be garbled: a run of those, a control character, or a letter whose second byte became a
# space. The match begins with a class of characters, so that a search skips ASCII quickly.
_SUSPECT = re.compile(
    rf"{_BYTE}(?:{_BYTE}{{1,119}}+(?:(?<=â€)(?:TM|[?\"]))?"
    r"|(?<=[\x80-\x84\x86-\x9f])|(?<=Â)(?= )|(?<=Ã)(?=  ?[A-Za-z]))"
)
_ONLY_PUNCTUATION = re.compile("[“”‘’«»–—…•\xa0]+")
# Punctuation that ftfy leaves: altered after it was garbled, or garbled by code page 437.
_MISSED_PUNCTUATION = {"â€TM": "’", 'â€"': "—", "â€?": "”", "â€\ufffd": "”"} | {
    mark.encode().decode("cp437"): mark for mark in "‘’“”–—…•"
}
# The last byte of this mark is no character in Windows-1252, and is often dropped.
_LOST_QUOTE = re.compile("â€(?=â|$)")
# What is left of a contraction's apostrophe when its bytes are lost, or the wrong key is pressed.
_LOST_APOSTROPHE = re.compile(
    r"(?:Â[’´]|[âÕÆ‘”′`?\ufffd][?\ufffd]{0,2})"
    r"(?=(?i:t|s|re|ve|ll|d|m)(?![\w=`’]))"
)


class Repair(NamedTuple):
    """The `character` that the text from `start` to `end` stands for."""

    start: int
    end: int
    character: str


def find_repairs(text: str) -> list[Repair]:
    """The repairs that the text needs, in order."""
    if text.isascii():
        return []
    # Most such text has only curly quotes and dashes, and these tests are quicker than a search.
    rest = text
    for mark in "’“”‘—–":
        rest = rest.replace(mark, "'")
    if rest.isascii():
        return []
    repairs = []
    for match in _SUSPECT.finditer(text):
        start, end = match.span()
        before, after = text[max(0, start - 1) : start], text[end : end + 1]
        for first, last, character in _repairs_of_run(before, match[0], after):
            repairs.append(Repair(start + first, start + last, character))
    return repairs


def restore_apostrophes(word: str) -> str:
    """Mends `didn?t` and its like. Zero-width spaces keep the word's length."""

    def apostrophe(match: re.Match[str]) -> str:
        before, after = word[match.start() - 1 : match.start()].lower(), word[match.end()].lower()
        is_contraction = before == "n" if after == "t" else "a" <= before <= "z"
        return "'".ljust(len(match[0]), "\u200b") if is_contraction else match[0]

    return _LOST_APOSTROPHE.sub(apostrophe, word)


def repaired(text: str, repairs: list[Repair]) -> str:
    """The text with each repair's character in place of what it stands for."""
    parts: list[str] = []
    done = 0
    for start, end, character in repairs:
        parts += text[done:start], character
        done = end
    return "".join([*parts, text[done:]])


@lru_cache(maxsize=4096)
def _repairs_of_run(before: str, run: str, after: str) -> list[Repair]:
    """The repairs of a suspect run. ftfy judges it by the character on each side too."""
    is_greek_or_cyrillic = run.isalpha() and min(run) >= "\u0370"
    if is_greek_or_cyrillic or _ONLY_PUNCTUATION.fullmatch(run):
        return []
    # Imported late, since it takes 40 ms and most text never needs it.
    from ftfy import fix_encoding

    decoded = run
    for garbled, character in _MISSED_PUNCTUATION.items():
        decoded = decoded.replace(garbled, character)
    before, after = (side if side.isascii() else "" for side in (before, after))
    decoded = fix_encoding(before + _LOST_QUOTE.sub("”", decoded) + after)
    decoded = decoded.removeprefix(before).removesuffix(after)
    return _aligned(run, decoded) if decoded != run and 0 < len(decoded) <= len(run) else []


def _aligned(run: str, decoded: str) -> list[Repair]:
    """Shares the run out among the decoded characters, by their lengths in UTF-8."""
    sizes = [len(character.encode(errors="replace")) for character in decoded]
    # Text that was garbled twice is longer than its bytes.
    scale = max(1, len(run) / sum(sizes))
    repairs, start = [], 0
    for index, character in enumerate(decoded):
        later = len(decoded) - index - 1
        size = 1 if run[start] == character else round(sizes[index] * scale)
        end = min(start + size, len(run) - later) if later else len(run)
        if run[start:end] != character:
            repairs.append(Repair(start, end, character))
        start = end
    return repairs
