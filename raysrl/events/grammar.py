"""Reads each clause's own words: its verb's form, subject, modal, negation and conjuncts."""

import re
from collections.abc import Set

from raysrl.core.annotation import Sentence
from raysrl.events.clauses import NON_FINITE, NUMBERED, Clause, Form
from raysrl.events.coordination import join_to_conjunct
from raysrl.events.negation import NEGATIVE_WORDS, NOT, find_negation
from raysrl.events.status.signatures import SIGNATURES

_FULL_MODALS = {
    **{word: word for word in "can could may might must shall should will would".split()},
    **dict.fromkeys(["wo", "'ll", "’ll"], "will"),
    **dict.fromkeys(["ca", "cannot"], "can"),
    "sha": "shall",
}
_MARKED_MODALS = _FULL_MODALS | {"won": "will", "ll": "will", "d": "would"}
_CONTRACTED = re.compile(r"n't$|nt$|(?<=can)not$")
# Words that act as a modal of the verb after "to", when they are no event of their own.
_SEMI_MODALS = {
    **dict.fromkeys(["have", "has", "had", "having", "got"], "have to"),
    **{"going": "going to", "gon": "going to", "used": "used to", "ought": "ought"},
}
_AUXILIARIES: dict[str, Form] = {
    **dict.fromkeys("am is are do does 'm 're ’m ’re".split(), "present"),
    **dict.fromkeys(_FULL_MODALS, "present"),
    **dict.fromkeys("was were had did has have been 've ’ve 'd ’d".split(), "past"),
    **dict.fromkeys(["being", "having"], "gerund"),
    "be": "base",
}
_ADVERBS = NOT | frozenset(
    "again all almost already also always both either even ever first further hereby however just "
    "later longer maybe now often once otherwise perhaps please since sometimes soon still then "
    "thereafter therefore thus well yet".split()
)
_HEDGES = SIGNATURES["adverb"]
_BEFORE_AN_ITEM = (":", ";", ")")
_IN_A_VERB_GROUP = frozenset({*_AUXILIARIES, *_ADVERBS, *_BEFORE_AN_ITEM, "no"})
_OPENS_A_LIST = frozenset({"to", "for", "from", "not", *_FULL_MODALS})
_LONGEST_LIST = 400


def read_clauses(
    clauses: list[Clause], sentence: Sentence, words: list[str], signs: Set[str]
) -> None:
    """`words` are the sentence's tokens in lower case. `signs` has any negative ones among them."""
    verbs: list[Clause] = []
    has_negation = not NEGATIVE_WORDS.isdisjoint(signs)
    for clause in clauses:
        if clause.verb:
            _read_verb_group(clause, words)
        else:
            clause.before = clause.anchor - 1
        if clause.arguments:
            _read_arguments(clause, words)
        if has_negation and (
            clause.arguments or clause.verb or words[clause.before] in NEGATIVE_WORDS
        ):
            found = find_negation(clause, sentence, words)
            clause.negation = clause.negation if found is None else found
        if clause.verb:
            if clause.form == "infinitive":
                _read_semi_modal(clause, clauses, words)
            if verbs:
                join_to_conjunct(clause, verbs, words, sentence.syntax)
            verbs.append(clause)
    if has_negation:
        for clause in reversed(verbs):
            if clause.negation is None:
                continue
            if clause.holder and clause.holder.negation == clause.negation:
                clause.negation = None
            elif clause.form in NON_FINITE:
                _raise_negation(clause, clause.negation)


def _read_verb_group(clause: Clause, words: list[str]) -> None:
    assert clause.verb
    first = clause.anchor
    index = first - 1
    while index >= 0:
        word = words[index]
        if word not in _IN_A_VERB_GROUP and not word.endswith("ly"):
            # Adverbs may be joined: "to be fully *and* finally paid".
            if word not in ("and", "or") or not (
                words[index - 1][-2:] == "ly" == words[index + 1][-2:]
            ):
                break
        elif word in _AUXILIARIES:
            first = index
            if word in _FULL_MODALS:
                clause.modal, clause.modal_index = _FULL_MODALS[word], index
        elif word in _ADVERBS or (word[-2:] == "ly" and word[-3:] not in ("ply", "ily")):
            if word in _HEDGES:
                clause.adverbs += (index,)
        elif word in _BEFORE_AN_ITEM and (opening := _list_opening(clause, words, index)):
            index, clause.is_listed = opening, True
        elif word != "no" or words[index + 1] != "longer":
            break
        index -= 1
    clause.before, clause.first_verb = index, first
    word = words[first]
    lemma = clause.verb.lemma
    is_base = (
        word == lemma or word in {"be", "have"} or ("_" in lemma and lemma.startswith(f"{word}_"))
    )
    if is_base and index >= 0 and words[index] in ("to", "na"):
        clause.form = "infinitive"
    elif first < clause.anchor or (word in _AUXILIARIES and clause.verb.lemma == "be"):
        clause.form = _AUXILIARIES[word]
    elif is_base:
        clause.form = "base"
    else:
        last = word[-1:]
        is_gerund = last == "g" and word[-3:] == "ing"
        clause.form = "gerund" if is_gerund else "present" if last == "s" else "past"


def _list_opening(clause: Clause, words: list[str], index: int) -> int | None:
    """Where the list opens, for "sell" in "may not: (a) copy it; or (b) sell it"."""
    assert clause.verb
    word = words[clause.anchor]
    if clause.is_listed or (word != clause.verb.lemma and word[-3:] != "ing"):
        return None
    if words[index] == ")" and len(words[index - 1]) > 4:
        return None
    for start in range(index, max(index - _LONGEST_LIST, 0), -1):
        is_first_item = words[start] == "(" and words[start + 1] in ("a", "i", "1")
        if words[start] == ":" or is_first_item:
            if words[start - 1] in _OPENS_A_LIST:
                return start
            # An aside may come between: "agrees not to, at any time: (a)".
            for comma in range(start - 1, max(start - 20, 0), -1):
                if words[comma] == "," and words[comma - 1] in _OPENS_A_LIST:
                    return comma
    return None


def _read_arguments(clause: Clause, words: list[str]) -> None:
    for argument in clause.arguments:
        role, start = argument.role, argument.start
        if role in NUMBERED:
            if start < clause.anchor:
                clause.subject = argument
        elif role[1] == "-":
            clause.has_split_role = True
        elif role == "ARGM-MOD":
            if start == clause.modal_index and argument.end == start + 1:
                continue
            word, contractions = _CONTRACTED.subn("", argument.text.lower().replace("’", "'"))
            word = word.strip("'- ")
            clause.modal, clause.modal_index = _MARKED_MODALS.get(word, word), start
            if contractions:
                clause.negation = start
        elif role == "ARGM-NEG":
            # A marked negation counts however it is spelled. `find_negation` checks the usual ones.
            if words[start] not in NEGATIVE_WORDS:
                clause.negation = start
        elif (
            words[argument.end - 1] in _HEDGES
            and argument.end - start <= 2
            and argument.end - 1 not in clause.adverbs
        ):
            clause.adverbs += (argument.end - 1,)


def _read_semi_modal(clause: Clause, clauses: list[Clause], words: list[str]) -> None:
    """Makes "have to" or "going to" the modal, with the negation before it."""
    index = clause.before - 1
    if index < 0 or words[index] not in _SEMI_MODALS:
        return
    if any(other.anchor == index for other in clauses):
        return
    clause.modal, clause.modal_index, clause.form = _SEMI_MODALS[words[index]], index, "present"
    if index and words[index - 1] in NOT:
        clause.negation = index - 1


def _raise_negation(clause: Clause, negation: int) -> None:
    """In "nobody managed to leave", both frames have "nobody", but it negates only "managed"."""
    if negation >= (clause.conjunct_of or clause).before - 1 and not (
        clause.subject and clause.subject.start == negation
    ):
        return
    outermost = None
    for _, holder in clause.enclosing:
        holder = holder.copula or holder
        if (holder.negation == negation or negation < holder.anchor < clause.anchor) and (
            outermost is None or holder.anchor < outermost.anchor
        ):
            outermost = holder
    if outermost:
        clause.negation, outermost.negation = None, negation
