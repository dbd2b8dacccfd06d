"""Where sentences begin, among the words that a model reads."""

import numpy as np

from raysrl.text.table import GLUED, LINE, PARAGRAPH, SPACE, Table
from raysrl.text.traits import (
    CAPITAL,
    EMOTICON,
    LETTERS,
    LINKING,
    LOWER,
    NUMBER,
    PERIOD,
    STOP,
    STOPS,
    SURE_OPENER,
)
from raysrl.text.word_lists import LINKING_WORDS, OPENING_WORDS, SPEECH_VERBS, word_set

_QUOTES = word_set("\" ' ” '' »")
_CLOSERS = _QUOTES | word_set(") ] 」")
_LONGEST_HEADING = 10


def sentence_starts(words: Table) -> np.ndarray:
    """Whether each word begins a sentence."""
    starts = words.gaps >= PARAGRAPH
    is_stop, is_capital = words.has(STOP), words.has(CAPITAL) & (words.gaps >= SPACE)

    # Most sentences end with a word and a period, before a capital. NumPy settles those.
    is_plain = words.has(LETTERS)[:-2] & words.has(PERIOD)[1:-1] & is_capital[2:]
    starts[2:] |= is_plain
    is_stop[1:-1] &= ~is_plain
    for stop in (is_stop[:-1] & ~starts[1:]).nonzero()[0].tolist():
        if start := _start_after(words, stop):
            starts[start] = True

    # A stop is often left out before "The" or "We", and an emoticon may stand for one.
    may_end = words.has(LETTERS | NUMBER) & ~words.has(LINKING)
    run_on = may_end[:-2] & (is_capital & words.has(SURE_OPENER))[1:-1] & words.has(LOWER)[2:]
    for last in run_on.nonzero()[0].tolist():
        starts[last + 1] |= _may_end_without_stop(words, last)
    for last in (words.has(EMOTICON)[:-1] & is_capital[1:]).nonzero()[0].tolist():
        starts[last + 1] |= any(map(str.isalpha, words.before(last, 3)))

    for first in ((words.gaps == LINE) & is_capital & ~starts).nonzero()[0].tolist():
        starts[first] = _line_ends_sentence(words, first, starts)
    return starts


def _start_after(words: Table, stop: int) -> int | None:
    """The word that begins a sentence after this stop and whatever closes with it, if any."""
    last = stop
    while words.gap(last + 1) < PARAGRAPH and _closes(words, last + 1):
        last += 1
        if words.traits[last] & STOP:
            return None
    start = last + 1
    if words.gap(start) >= PARAGRAPH:
        return None
    mark, closer, following = words.form(stop), words.form(last), words.form(start)
    before = words.before(stop, 2)
    if mark[0] in "。؟।":
        return start
    if following[0] in ",;:±=%&" or before[0] in ("(", "[") or (not before[0] and mark[0] in STOPS):
        return None
    if mark == "." and (_is_item_number(before) or _is_citation(before, following)):
        return None
    trails_off = mark.endswith("..") or before[0] == "."
    if words.gap(start) == GLUED:
        return start if not trails_off and _is_glued_start(words, before[0], start) else None
    if closer in _CLOSERS:
        if following.islower() or following[0] in "-—":
            return None
        if mark[-1] in "?!" and closer in _QUOTES and _is_attribution(words, last):
            return None
        if mark[-1] in "?!" and closer == ")" and following.lower() not in OPENING_WORDS:
            return None if _is_aside(words, stop) else start
    if trails_off and last == stop and following[0].islower():
        return None
    return start


def _closes(words: Table, word: int) -> bool:
    form, gap = words.form(word), words.gap(word)
    if form in ('"', "'"):
        # A straight quotation mark opens if it touches only the word after it.
        return gap == GLUED or (gap == SPACE and words.gap(word + 1) != GLUED)
    is_mark = bool(words.traits[word] & (STOP | EMOTICON)) and not form[0].isalpha()
    return form in _CLOSERS or is_mark


def _is_item_number(before: list[str]) -> bool:
    number, earlier = before
    is_first = not earlier or earlier in STOPS or (earlier == ":" and number == "1")
    return number.isdigit() and len(number) < 3 and is_first


def _is_citation(before: list[str], following: str) -> bool:
    """Whether a stop lies within a legal citation, such as "111 Ark. 554"."""
    title, volume = before
    is_short = title.istitle() and len(title) < 5 and title not in ("May", "June", "July")
    return is_short and volume.isdigit() and following.isdigit()


def _is_glued_start(words: Table, previous: str, start: int) -> bool:
    """Whether a sentence begins with no space: "at noon.The crew", but not "System.Console"."""
    word, following = words.form(start), words.after(start, 1)[0]
    if (
        not word.istitle()
        or (len(previous) < 2 and word == "A")
        or word in ("Com", "Org")
        or not word.isalpha()
        or not following
    ):
        return False
    if words.gap(start + 1) == GLUED and following[0] not in ",'-n!?":
        return False
    return word.lower() in OPENING_WORDS or (len(previous) > 2 and len(word) > 1)


def _is_attribution(words: Table, quote: int) -> bool:
    """Whether the words after a quotation say who spoke it: `"Who?" Marta asked.`"""
    after = words.after(quote, 7)
    verb = next((place for place, word in enumerate(after[:6]) if word in SPEECH_VERBS), 0)
    if not verb or after[verb + 1] in ("that", "nothing", "no", ":"):
        return False
    speaker = after[:verb]
    if speaker[0] != "I" and speaker[0].lower() in OPENING_WORDS:
        return verb < 4 and all(map(str.isalpha, speaker)) and after[verb + 1] == "."
    is_name = all(word[0].isupper() or word.endswith("ly") or word == "had" for word in speaker)
    is_owned = "'s" in speaker[-3:-1] and speaker[0][0].isupper()
    return (is_name or is_owned) and not _is_introduced(words, quote)


def _is_introduced(words: Table, quote: int) -> bool:
    """Whether the quotation already has its speaker: `She asked, "Why?"`"""
    before = words.before(quote, 30)
    opening = next((place for place, word in enumerate(before[:-2]) if word in ('"', "“")), None)
    if opening is None:
        return False
    return not SPEECH_VERBS.isdisjoint(before[opening + 1 : opening + 3]) and (
        before[opening + 1] not in STOPS
    )


def _is_aside(words: Table, stop: int) -> bool:
    """Whether the bracket that closes here opened within a sentence."""
    before = words.before(stop, 12)
    return "(" in before[:-1] and before[before.index("(") + 1][-1:].isalnum()


def _may_end_without_stop(words: Table, last: int) -> bool:
    word = words.form(last)
    return word not in SPEECH_VERBS and not word.endswith(".")


def _line_ends_sentence(words: Table, first: int, starts: np.ndarray) -> bool:
    """Whether a line with no stop is a heading or the like, and not wrapped text."""
    last, word = words.form(first - 1), words.form(first)
    if last == ":":
        return True
    if last in LINKING_WORDS or not (last[-1].isalnum() or last == ")"):
        return False
    if word != "I" and word.istitle() and word.lower() in OPENING_WORDS:
        return words.after(first, 1)[0] != "."
    line = first - 1
    while words.gap(line) < LINE and first - line < _LONGEST_HEADING:
        line -= 1
    if words.gap(line) < LINE or not starts[line]:
        return False
    heading = [words.form(place) for place in range(line, first)]
    # A line that was wrapped is about as long as the next.
    is_short = all(words.gap(first + step) < LINE for step in range(1, len(heading) + 2))
    return is_short and all(not token.islower() or token in LINKING_WORDS for token in heading)
