"""Masks the bullets and numbers that begin the items of a list."""

import re
from collections.abc import Iterable
from itertools import count, repeat

from raysrl.text.marks import MARKS, OPEN_BLOCK, PARAGRAPH_END, masked, masked_by_word
from raysrl.text.word_lists import LINKING_WORDS, NUMBERED_THINGS, word_set

_START = rf"(?:\A|(?<=[\n{PARAGRAPH_END}]))(?P<indent>[ \t{MARKS}]*+)"
_LABEL = (
    r"(?P<open>[(\[]?)(?P<label>\d{1,3}(?:\.\d{1,2}){0,3}|[A-Za-z]|[ivx]{2,4})"
    r"(?P<close>\.\)|[.)\]])"
)
_BULLET = r"[-*+–](?: \[[ xX]\])?(?=[ \t])|[•◦▪■●‣⁃·\uf0b7]"
_ITEM = re.compile(
    rf"{_START}(?P<mark>{_BULLET}|{_LABEL}(?=[ \t]))(?P<text>[^\n{PARAGRAPH_END}]++)(?P<end>\n?)"
)
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii".split()

_INLINE_BULLET = re.compile(r"[•◦▪‣⁃●■\uf0b7](?<![^\s:.;].)(?<!\d .(?= \d))(?= ?[\w\"“$£€])")
# The first mark of a list on one line. It begins the line or follows a stop or colon.
_FIRST_MARK = re.compile(
    r"[\n:.!?](?:(?<=\n)|(?<=:)|(?= ))[ \t]*+"
    r"(?P<mark>(?P<open>\(?)(?P<label>\d\d?|[aAi])(?P<close>\.\)|[.)])|(?<=: )[-*–]) (?=\S)"
)
_LONGEST_INLINE_ITEM = 300
_ARTICLES = word_set("a an my our the this your")


def mask_inline_lists(text: str) -> str:
    """Masks the marks of lists whose items share a line, so that each item begins a sentence."""
    if not text.isascii():
        text = _INLINE_BULLET.sub(_inline_bullet, text)
    parts: list[str] = []
    lines, done = "\n" + text, 1
    for first in _FIRST_MARK.finditer(lines):
        if first.start("mark") >= done:
            for start, end in _inline_marks(first):
                parts += lines[done:start], masked_by_word(lines[start:end], OPEN_BLOCK)
                done = end
    return "".join([*parts, lines[done:]]) if parts else text


def _inline_bullet(match: re.Match[str]) -> str:
    """Masks a bullet, unless it begins a line: `mask_list_marks` also finds that item's end."""
    before = match.string[max(0, match.start() - 40) : match.start()].rstrip(" \t")
    return match[0] if before[-1:] in ("", "\n", PARAGRAPH_END) else OPEN_BLOCK


def _inline_marks(first: re.Match[str]) -> list[tuple[int, int]]:
    """The offsets of each mark in the list that begins with `first`, or none if it is no list."""
    text, label = first.string, first["label"]
    is_initial = first["mark"] == "A."
    if is_initial or (label and label.isdigit() and label != "1" and first[0][0] != "\n"):
        return []
    marks = [first.span("mark")]
    for later in _later_labels(label):
        mark = first["open"] + later + first["close"] if label else first["mark"]
        done = marks[-1][1]
        item, found, _ = text[done : done + _LONGEST_INLINE_ITEM].partition(f" {mark} ")
        if not found or not item.strip() or "\n" in item or PARAGRAPH_END in item:
            break
        words = item.lower().split()
        last_word = words[-1]
        # "We measured: 1) height, 2) weight and 3) age" is one sentence.
        if last_word in LINKING_WORDS or last_word[-1] in ",;":
            return []
        # The number in "see Figure 2." or "(step 2)" is no mark.
        may_be_named = last_word in NUMBERED_THINGS and _ARTICLES.isdisjoint(words[-3:])
        if (may_be_named and mark[-1] == ".") or item.count("(") > item.count(")"):
            break
        marks.append((done + len(item) + 1, done + len(item) + 1 + len(mark)))
    return marks if len(marks) > 1 else []


def _later_labels(first: str | None) -> Iterable[str]:
    if first is None:
        return repeat("")
    if first.isdigit():
        return map(str, count(int(first) + 1))
    return _ROMAN[1:] if first == "i" else map(chr, range(ord(first) + 1, ord(first) + 26))


def mask_list_marks(text: str) -> str:
    """Masks the marks that begin lines, and ends a sentence where an item ends with its line."""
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
    return follows_an_end and (label[0].isdigit() or match["close"].endswith(")"))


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
