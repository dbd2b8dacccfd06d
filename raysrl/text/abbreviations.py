"""Decides which periods belong to an abbreviation, and which of those also end a sentence."""

import re
from enum import Enum, auto

import numpy as np

from raysrl.core.columns import CONTINUATION
from raysrl.text.table import GLUED, Table
from raysrl.text.traits import PERIOD, SHORTENED, STOP
from raysrl.text.word_lists import (
    CONNECTIVES,
    ENDINGS,
    LINKING_WORDS,
    MODIFIERS,
    NUMBERED_THINGS,
    OPENING_WORDS,
    PREPOSITIONS,
    REFERENCE_WORDS,
    REFERENCES,
    SHORT_FORMS,
    SPEECH_VERBS,
    TITLES,
    word_set,
)

_BEFORE_A_NAME = SPEECH_VERBS | word_set("judge meet met saw see thank thanks writer author")
_PERSON_OR_VERB = re.compile(r"(?:ed|ing|er|or|ist|ian|ent|ant|man|ess|ect|friend|colleague)$")
# These go on with the name or time before them: "Acme Corp. Chairman", "5 p.m. Monday".
_CONTINUE_A_NAME = word_set(
    "april august board boulevard bridge center central chair chairman chairwoman chief co corp "
    "day december director drive east eastern high memorial north south station suite west "
    "executive february founder friday inc january july june ltd manager march monday november "
    "october pacific president program saturday senior september spokesman spokeswoman student "
    "sunday thursday treasurer tuesday vice wednesday"
)
_BEFORE_A_TIME = word_set("At By Around After Before")
_NAME_ENDINGS = word_set("ave blvd jr rd sr")
_PLURAL_NAMES = word_set("airlines airways customs forces marines marshals rangers states studies")
_LABEL = re.compile(r".*\d.*|[IVXL]{2,}|[B-HVX]|[(\[§#]")
_QUOTES_AND_CLOSERS = word_set("\" ' “ ” ) ]")


class _Period(Enum):
    FULL_STOP = auto()
    ABBREVIATION = auto()
    BOTH = auto()


def with_abbreviations(table: Table) -> Table:
    """Joins each abbreviation with its period, and marks it a `STOP` if it ends a sentence."""
    words, places = table.words()
    found = words.has(SHORTENED)[:-1] & words.has(PERIOD)[1:] & (words.gaps[1:] == GLUED)
    decided = [(word, _period_after(words, word)) for word in found.nonzero()[0].tolist()]
    joined = [
        (places[word], places[word + 1], words.form(word), period)
        for word, period in decided
        if period is not _Period.FULL_STOP
    ]
    if not joined:
        return table
    kept = np.ones(len(table.ids), bool)
    for first, last, form, period in joined:
        table.ids[first], traits = table.vocabulary.id_and_traits(form + ".")
        table.traits[first] = traits | STOP * (period is _Period.BOTH)
        if last == first + 1:
            table.ends[first], kept[last] = table.ends[last], False
        else:
            table.ids[last], table.traits[last] = CONTINUATION, 0
    return table.rows(kept)


def _period_after(words: Table, place: int) -> _Period:
    word, after = words.form(place), words.after(place + 1, 4)
    before = words.before(place, 3)
    name = word.lower()
    # A quotation or bracket may close, and another open, between the sentences.
    while after[0] in _QUOTES_AND_CLOSERS:
        after = [*after[1:], ""]
    following = after[0]
    opens = following[:1].isupper() and following.lower() in OPENING_WORDS and after[1] != "."
    ends_if_it_opens = _Period.BOTH if opens or not following else _Period.ABBREVIATION

    if len(word) == 1:
        return _after_letter(word, before, after, opens)
    if name in CONNECTIVES:
        return _Period.ABBREVIATION
    if name in TITLES:
        # "Elm Dr." and "the sales rep." may end a sentence.
        if word[0].isupper():
            return ends_if_it_opens if following else _Period.ABBREVIATION
        if name in ("mr", "mrs", "ms", "dr", "prof", "mt") and following and not opens:
            return _Period.ABBREVIATION
    is_street = name == "st" and (before[1] in PREPOSITIONS or before[1].isdigit())
    ends_a_name = (
        before[0].istitle() and before[0] != "Mount" and (is_street or name in _NAME_ENDINGS)
    )
    if name in ENDINGS or ends_a_name:
        is_new = following.istitle() and following.lower() not in _CONTINUE_A_NAME
        # "At 5 p.m. John left" has no sentence before the time.
        is_opening_time = name[1:] == ".m" and before[1] in _BEFORE_A_TIME
        if is_opening_time and following:
            return _Period.ABBREVIATION
        return _Period.BOTH if is_new else ends_if_it_opens
    if name in MODIFIERS or "." in name:
        return _Period.BOTH if _is_plain_subject(before, after) else ends_if_it_opens
    return _Period.ABBREVIATION if _goes_on(word, before, after) else _Period.FULL_STOP


def _goes_on(word: str, before: list[str], after: list[str]) -> bool:
    """Whether a period is an abbreviation's, after a short form or a word with no vowel."""
    name, following = word.lower(), after[0]
    if following in (",", ";", ":"):
        return True
    is_label = bool(_LABEL.fullmatch(following)) or (
        following in ("A", "I") and (after[1] in ",.;:)" or before[0] in ("in", "under", "see"))
    )
    is_lower = following.islower() and following not in OPENING_WORDS - LINKING_WORDS
    if name in REFERENCES:
        return is_label or is_lower or (word.istitle() and after[1] == ".")
    if before[0][:1].isdigit() and word.islower():
        # A unit: "5 min. at most".
        return is_lower and following not in ("the", "a", "if", "when")
    if name in REFERENCE_WORDS:
        if name == "no":
            is_answer = before[0].lower() in SPEECH_VERBS or before[0] == "say"
            return is_label and following not in "([" and not following.isalpha() and not is_answer
        if word.islower():
            is_cited = before[0] in ("", "(", ",", "see", ".") or before[0] in LINKING_WORDS
            is_noun = before[0] in ("a", "the", "my", "his", "your", "our", "their")
            return following[:1].isdigit() and is_cited and not is_noun
        return (
            is_label or is_lower or (after[1] == "." and following.istitle() and len(following) < 5)
        )
    if name in SHORT_FORMS:
        return is_lower or following[:1].isdigit()
    if word.isupper():
        return False
    is_content = following.islower() and following not in OPENING_WORDS
    return (following[:1].isdigit() and word.istitle()) or (is_content and word.istitle())


def _after_letter(letter: str, before: list[str], after: list[str], opens: bool) -> _Period:
    previous, following = before[0], after[0]
    if following in (",", ";", ":") or (letter == "v" and following):
        return _Period.ABBREVIATION
    if not following or (opens and previous not in ("", ".")):
        return _Period.FULL_STOP
    is_lettered = previous.lower() in NUMBERED_THINGS or previous[-1:].isdigit() or previous == "/"
    if letter.islower():
        # "p. 14", "c. 1600" and "c. elegans", but not "plan b. then".
        takes_a_number = letter in "bcdfnprs" and following[0].isdigit()
        is_content = following.islower() and following not in OPENING_WORDS
        goes_on = takes_a_number or (is_content and not is_lettered) or previous in ("", ".")
        return _Period.ABBREVIATION if goes_on else _Period.FULL_STOP
    if (len(following) == 1 and after[1] == ".") or (following.islower() and letter != "I"):
        return _Period.ABBREVIATION
    # A legal citation: "25 S. Ct. 429" and "300 F. 769".
    is_cited = (after[1] == "." and after[2].isdigit()) or following.isdigit()
    if previous.isdigit() and is_cited and before[1].lower() not in NUMBERED_THINGS:
        return _Period.ABBREVIATION
    is_noun = (
        previous[:1].islower()
        and previous not in _BEFORE_A_NAME
        and (previous not in LINKING_WORDS or previous in ("a", "an"))
        and not _PERSON_OR_VERB.search(previous)
    )
    is_in_series = previous in ("and", "or") and len(before[1]) == 1 and before[1].isupper()
    is_pronoun = letter == "I" and previous.islower()
    is_stop = is_lettered or is_noun or is_in_series or is_pronoun
    return _Period.FULL_STOP if is_stop else _Period.ABBREVIATION


def _is_plain_subject(before: list[str], after: list[str]) -> bool:
    """Whether a subject follows, as in "in the U.S. Sales fell", and not a name: "U.S. Army"."""
    word = after[0]
    if not (word.istitle() and before[0] == "the" and before[1] in LINKING_WORDS):
        return False
    is_plural = word.endswith("s") and not word.endswith("ss") and word.lower() not in _PLURAL_NAMES
    return (is_plural and after[1].islower()) or (word.endswith("ly") and after[1] == ",")
