"""Masks the bullets and numbers that begin the items of a list."""

import re

from raysrl.text.marks import MARKS, OPEN_BLOCK, PARAGRAPH_END, masked
from raysrl.text.word_lists import LINKING_WORDS

_START = rf"(?:\A|(?<=[\n{PARAGRAPH_END}]))(?P<indent>[ \t{MARKS}]*+)"
_LABEL = (
    r"(?P<open>[(\[]?)(?P<label>\d{1,3}(?:\.\d{1,2}){0,3}|[A-Za-z]|[ivx]{2,4})(?P<close>[.)\]])"
)
_BULLET = r"[-*+–](?: \[[ xX]\])?(?=[ \t])|[•◦▪■●‣·\uf0b7]"
_ITEM = re.compile(
    rf"{_START}(?P<mark>{_BULLET}|{_LABEL}(?=[ \t]))(?P<text>[^\n{PARAGRAPH_END}]++)(?P<end>\n?)"
)
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii".split()


def mask_list_marks(text: str) -> str:
    labels = {match["label"] for match in _ITEM.finditer(text)}
    if not labels:
        return text

    def item(match: re.Match[str]) -> str:
        if match["label"] and not _is_label(match, labels):
            return match[0]
        end = PARAGRAPH_END if match["end"] and _ends_with_line(match) else match["end"]
        return match["indent"] + masked(match["mark"], OPEN_BLOCK) + match["text"] + end

    return _ITEM.sub(item, text)


def _is_label(match: re.Match[str], labels: set[str]) -> bool:
    """A wrapped line may begin with a number that ends a sentence, or with an initial."""
    label = match["label"]
    if match["close"] == "]" and not (match["open"] and label.isdigit()):
        return False
    if not labels.isdisjoint(_neighbours(label)):
        return True
    before = match.string[max(0, match.start() - 20) : match.start()].replace(" ", "")
    follows_an_end = not before or before.endswith((":\n", "\n\n", PARAGRAPH_END))
    if match["close"] == "]":
        return follows_an_end and match["text"][1:2].isupper()
    return follows_an_end and (label[0].isdigit() or match["close"] == ")")


def _neighbours(label: str) -> list[str]:
    section, dot, last = label.rpartition(".")
    if last.isdecimal():
        return [f"{section}{dot}{int(last) + step}" for step in (-1, 1)]
    letters = [chr(ord(label) + step) for step in (-1, 1)] if len(label) == 1 else []
    place = _ROMAN.index(label) if label in _ROMAN else len(_ROMAN) + 1
    return letters + _ROMAN[max(0, place - 1) : place] + _ROMAN[place + 1 : place + 2]


def _ends_with_line(match: re.Match[str]) -> bool:
    """An item that wraps goes on indented or in lower case, or breaks at a linking word."""
    last = match["text"][-20:].split()[-1:]
    is_open = bool(last) and (last[0] in LINKING_WORDS or last[0][-1] in ",-")
    return match.string[match.end() : match.end() + 1].isupper() and not is_open
