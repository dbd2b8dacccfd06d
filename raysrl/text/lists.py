"""Masks the bullets and numbers that begin the items of a list."""

import re
from collections.abc import Iterable
from itertools import count, repeat
from string import ascii_lowercase

from raysrl.text.marks import MARKS, OPEN_BLOCK, PARAGRAPH_END, masked, masked_by_word
from raysrl.text.word_lists import LINKING_WORDS, NUMBERED_THINGS, word_set

_LABEL = (
    r"(?P<open>[(\[]?)(?P<label>\d{1,3}(?:\.\d{1,2}){0,3}|[A-Za-z]|[ivx]{2,4})"
    r"(?P<close>\.\)|[.)\]])"
)
_BULLET = r"[-*+–](?: \[[ xX]\])?(?=[ \t])|[•◦▪■●‣⁃·\uf0b7]"
_BREAKS = rf"\n{PARAGRAPH_END}"
_OPENING = rf"(?P<indent>[ \t{MARKS}]*+)(?P<mark>{_BULLET}|{_LABEL}(?=[ \t]))"
_ITEM = re.compile(rf"(?<![^{_BREAKS}]){_OPENING}(?P<text>[^{_BREAKS}]++)(?P<end>\n?)")
# A search that begins with a character is many times quicker than one that begins by looking back.
_ITEM_HINT = re.compile(rf"[{_BREAKS}]{_OPENING}(?=[^{_BREAKS}])")
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii".split()

_INLINE_BULLETS = "•◦▪‣⁃●■\uf0b7"
_INLINE_BULLET = re.compile(rf"[{_INLINE_BULLETS}](?<![^\s:.;].)(?<!\d .(?= \d))(?= ?[\w\"“$£€])")
# The first mark of a list on one line. It begins the line or follows a stop or colon, but for `1)`
# and `a)`, which may stand anywhere.
_FIRST_MARK = re.compile(
    r"(?:[\n:]|[.!?](?= )|(?<![\n:.!?])(?= [1a]\) ))[ \t]*+"
    r"(?P<mark>(?P<open>\(?)(?P<label>\d\d?|[aAiI])(?P<close>\.\)|[.)])|(?<=: )[-*–·]) (?=\S)"
)
# Quicker searches, one of which finds the second mark of any such list.
_BRACKET_HINT = re.compile(r"\)(?<=[\dbBiI.]\)) ")
_PERIOD_HINT = re.compile(r"\.(?<=[\s(][\dbB]\.|\d\d\.|ii\.|II\.)[ )]")
_DASH_HINT = re.compile(r": [-*–·] ")
_LONGEST_INLINE_ITEM = 300
_ARTICLES = word_set("a an my our the this your")
_ITEM_BREAK = re.compile(rf"\n(?![a-z])|{PARAGRAPH_END}")


def mask_inline_bullets(text: str) -> str:
    """Masks the bullets within lines, so that each item begins a sentence."""
    has_bullet = any(map(text.__contains__, _INLINE_BULLETS))
    return _INLINE_BULLET.sub(_inline_bullet, text) if has_bullet else text


def mask_inline_lists(text: str) -> str:
    """Masks the numbers, letters or dashes of lists whose items share a line."""
    if not (_BRACKET_HINT.search(text) or _PERIOD_HINT.search(text) or _DASH_HINT.search(text)):
        return text
    parts: list[str] = []
    lines, done = "\n" + text, 1
    for first in _FIRST_MARK.finditer(lines):
        if first.start("mark") >= done:
            for start, end in _inline_marks(first):
                parts += lines[done:start], masked_by_word(lines[start:end], OPEN_BLOCK)
                done = end
    return "".join([*parts, lines[done:]])


def _inline_bullet(match: re.Match[str]) -> str:
    """Masks a bullet, unless it begins a line: `mask_list_marks` also finds that item's end."""
    before = match.string[max(0, match.start() - 40) : match.start()].rstrip(" \t")
    return match[0] if before[-1:] in ("", "\n", PARAGRAPH_END) else OPEN_BLOCK


def _inline_marks(first: re.Match[str]) -> list[tuple[int, int]]:
    """The offsets of each mark in the list that begins with `first`, or none if it is no list."""
    text, label = first.string, first["label"] or ""
    follows_colon, begins_line = first[0][0] == ":", first[0][0] == "\n"
    may_be_initial = first["mark"] in ("A.", "I.") and not follows_colon
    if may_be_initial or (label.isdigit() and label != "1" and not begins_line):
        return []
    marks = [first.span("mark")]
    for later in _later_labels(label):
        mark = first["open"] + later + first["close"] if label else first["mark"]
        done = marks[-1][1]
        item, found, _ = text[done : done + _LONGEST_INLINE_ITEM].partition(f" {mark} ")
        words = item.lower().split()
        if not found or not words or _ITEM_BREAK.search(item) or item.count("(") > item.count(")"):
            break
        # "We measured: 1) height, 2) weight and 3) age" is one sentence.
        if words[-1] in ("and", "or") or words[-1][-1] in ",;":
            return []
        if mark[-1] == "." and _takes_a_number(words, follows_colon):
            break
        marks.append((done + len(item) + 1, done + len(item) + 1 + len(mark)))
    return marks if len(marks) > 1 else []


def _takes_a_number(words: list[str], follows_colon: bool) -> bool:
    """Whether a number after these words would be theirs, as in "see Figure 2." or "up to 2."."""
    if words[-1] in NUMBERED_THINGS:
        return _ARTICLES.isdisjoint(words[-3:])
    return words[-1] in LINKING_WORDS and not follows_colon


def _later_labels(first: str) -> Iterable[str]:
    """The labels that follow `first` in a list. Dashes have empty ones."""
    if not first:
        return repeat("")
    if first.isdigit():
        return map(str, count(int(first) + 1))
    labels = _ROMAN[1:] if first in "iI" else ascii_lowercase[1:]
    return map(str.upper, labels) if first.isupper() else labels


def mask_list_marks(text: str) -> str:
    """Masks the marks that begin lines, and ends a sentence where an item ends with its line."""
    labels = {match["label"] for match in _ITEM_HINT.finditer("\n" + text)}
    if not labels:
        return text

    def item(match: re.Match[str]) -> str:
        if match["label"] and not _is_label(match, labels):
            return match[0]
        end = PARAGRAPH_END if match["end"] and _ends_with_line(match) else match["end"]
        return match["indent"] + masked(match["mark"], OPEN_BLOCK) + match["text"] + end

    return _ITEM.sub(item, text)


def _is_label(match: re.Match[str], labels: set[str]) -> bool:
    """Whether a line begins with a list's label, and not a wrapped sentence's number or initial."""
    label = match["label"]
    if match["close"] == "]" and not (match["open"] and label.isdigit()):
        return False
    if not labels.isdisjoint(_neighbours(label)):
        return True
    before = match.string[max(0, match.start() - 20) : match.start()].replace(" ", "")
    follows_an_end = not before or before.endswith((":\n", "\n\n", PARAGRAPH_END))
    if match["close"] == "]":
        return follows_an_end and match["text"][1:2].isupper()
    return follows_an_end and (label[0].isdigit() or match["close"].endswith(")"))


def _neighbours(label: str) -> list[str]:
    section, dot, last = label.rpartition(".")
    if last.isdecimal():
        return [f"{section}{dot}{int(last) + step}" for step in (-1, 1)]
    letters = [chr(ord(label) + step) for step in (-1, 1)] if len(label) == 1 else []
    place = _ROMAN.index(label) if label in _ROMAN else len(_ROMAN) + 1
    return letters + _ROMAN[max(0, place - 1) : place] + _ROMAN[place + 1 : place + 2]


def _ends_with_line(match: re.Match[str]) -> bool:
    """Whether an item ends with its line: the next is capitalised, and no linking word leads on."""
    last = match["text"][-20:].split()[-1:]
    is_open = bool(last) and (last[0] in LINKING_WORDS or last[0][-1] in ",-")
    return match.string[match.end() : match.end() + 1].isupper() and not is_open
