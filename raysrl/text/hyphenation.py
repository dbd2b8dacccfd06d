"""Joins the words that a line break has cut."""

from functools import cache

import numpy as np

from raysrl.core.columns import CONTINUATION, MARKUP
from raysrl.text.cleaning import MAX_FORM_CHARACTERS
from raysrl.text.table import DOCUMENT, GLUED, LINE, Table
from raysrl.text.traits import HYPHEN, LETTERS
from raysrl.text.word_lists import word_set

_COMPOUND_HEADS = word_set(
    "best better cross double eight eighty far fast fifty fine first five forty four full half "
    "high ill large long low middle nine ninety old one open part real second self seven seventy "
    "short single six sixty small so third thirty three twenty two well world"
)
_COMPOUND_TAILS = word_set(
    "based called class dependent driven free friendly fried induced known level looking made "
    "mediated minded oriented owned range related scale sized specific term year"
)
_CHAIN_LINKS = word_set("a and by day for in of on the to year")
# What follows a compound's usual head in an ordinary word: "low-er", "high-light".
_WORD_ENDINGS = word_set(
    "al ary ed en ening er ers est ful ial ian ing ings ish ist istic ity ize ized ized land lands "
    "lar less light lighted lights ly ment ness ner ners nership self some teen teenth ten tened "
    "ther ty ual way ways wide age cial cially ness ware ber lution lutions cer dier diers ciety"
)


def join_broken_words(table: Table) -> None:
    """Gives a broken word's first part the whole word's form. Compounds stay cut."""
    hyphens = (table.has(HYPHEN)[:-1] & (table.gaps[1:] >= LINE)).nonzero()[0].tolist()
    if not hyphens:
        return
    firsts = (table.gaps == DOCUMENT).nonzero()[0]
    bounds, ids = np.append(firsts, len(table.ids)), table.ids.copy()

    @cache
    def spellings(document: int) -> set[str]:
        forms = table.vocabulary.forms
        part = ids[bounds[document] : bounds[document + 1]].tolist()
        words = [forms.get(form_id, "").lower() for form_id in part]
        hyphenated = (
            f"{words[place - 1]}-{words[place + 1]}"
            for place in range(1, len(words) - 1)
            if words[place] == "-" and table.gap(bounds[document] + place + 1) == GLUED
        )
        return {*words, *hyphenated}

    # From the last, so that a word cut twice is whole by the time that its first part is reached.
    for hyphen in reversed(hyphens):
        first, last = hyphen - 1, hyphen + 1
        if table.gap(hyphen) != GLUED or table.gap(last) == DOCUMENT:
            continue
        if not (table.traits[first] & LETTERS and table.traits[last] & LETTERS):
            continue
        head, tail = table.form(first), table.form(last)
        document = int(firsts.searchsorted(hyphen, "right")) - 1
        if ids[hyphen] == MARKUP or _is_one_word(table, hyphen, spellings(document)):
            whole = (head + tail)[:MAX_FORM_CHARACTERS]
            table.ids[first], table.traits[first] = table.vocabulary.id_and_traits(whole)
            rest = slice(hyphen, last + 1)
            table.ids[rest], table.traits[rest], table.gaps[rest] = CONTINUATION, 0, GLUED


def _is_one_word(table: Table, hyphen: int, spellings: set[str]) -> bool:
    head, tail = table.form(hyphen - 1), table.form(hyphen + 1)
    if not (tail[0].islower() or (head + tail).isupper()) or not head[-1].isalpha():
        return False
    if table.gap(hyphen + 1) > LINE and not tail.islower():
        return False
    head, tail = head.lower(), tail.lower()
    if f"{head}-{tail}" in spellings:
        return False
    if head + tail in spellings or tail in _WORD_ENDINGS:
        return True

    def is_hyphen(place: int) -> bool:
        return 0 <= place < len(table.ids) and bool(table.traits[place] & HYPHEN)

    # "state-of-the-art" and "short- and long-term".
    is_in_chain = is_hyphen(hyphen - 2) and table.gap(hyphen - 1) == GLUED and head in _CHAIN_LINKS
    is_in_chain |= is_hyphen(hyphen + 2) and tail in _CHAIN_LINKS
    is_suspended = tail in ("and", "or", "to") and is_hyphen(hyphen + 3)
    is_compound = (head in _COMPOUND_HEADS and len(tail) > 2) or (
        tail in _COMPOUND_TAILS and len(head) > 3
    )
    return not (is_in_chain or is_suspended or is_compound or len(head) == 1)
