"""Reads each clause's own words: its verb's form, subject, modal, negation and conjuncts."""

import re
from collections.abc import Set
from itertools import pairwise

from raysrl.core.annotation import Sentence
from raysrl.events.clauses import NUMBERED, Clause, Form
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
_COORDINATORS = frozenset({"and", "or", "and/or", "but", ",", ";", ")", "/"})
_BEFORE_AN_ITEM = (":", ";", ")")
_IN_A_VERB_GROUP = frozenset({*_AUXILIARIES, *_ADVERBS, *_BEFORE_AN_ITEM, "no"})
_OPENS_A_LIST = frozenset({"to", "for", "from", "not", *_FULL_MODALS})
_LONGEST_LIST = 400
NON_FINITE = ("infinitive", "gerund")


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
            if verbs and (clause.form in NON_FINITE or words[clause.before] in _COORDINATORS):
                _join_to_conjunct(clause, verbs, words)
            elif verbs and clause.subject and words[clause.subject.start - 1] == "that":
                _join_to_that_clause(clause, clause.subject.start - 1, verbs, words)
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
            break
        if word in _AUXILIARIES:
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


def _join_to_conjunct(clause: Clause, earlier: list[Clause], words: list[str]) -> None:
    """Gives "sell" the form, modal and negation of "copy" in "shall not copy or sell"."""
    # The second may repeat the "to" or the preposition of the first.
    is_marked = clause.form == "infinitive" or words[clause.before] in ("for", "from", "of")
    index = clause.before - is_marked
    if index < 0 or words[index] not in _COORDINATORS:
        return
    # After a comma, an infinitive is a purpose, unless the list of them goes on.
    if clause.form == "infinitive" and words[index] == "," and not _has_a_last_item(words, index):
        return
    first = None if clause.is_listed else _first_conjunct(clause, earlier, words)
    if first is None or any(holder is clause for _, holder in first.enclosing):
        return
    if is_marked and clause.form == "gerund" and words[first.before] != words[clause.before]:
        return
    coordinator = words[index]
    is_bare = clause.first_verb == clause.anchor or words[clause.first_verb] == "be"
    clause.conjunct_of = first
    if not is_bare or (coordinator == "but" and clause.form == "past"):
        return
    # After "and", a past tense or a second "to" starts afresh.
    shares_negation = coordinator != "but" and (
        coordinator != "and" or clause.form not in ("past", "infinitive", "present")
    )
    if clause.negation is None and shares_negation and (first.negation or 0) < first.anchor:
        clause.negation = first.negation
    if clause.modal is None:
        clause.modal, clause.modal_index = first.modal, first.modal_index
    clause.form, clause.subject = first.form, clause.subject or first.subject
    clause.adverbs = clause.adverbs or first.adverbs


def _join_to_that_clause(
    clause: Clause, that: int, earlier: list[Clause], words: list[str]
) -> None:
    """Joins "it hid them" to "it paid bribes" in "said it paid bribes, and that it hid them"."""
    if that > 0 and words[that - 1] in ("and", "but", "or", ";"):
        embedded = [c for c in earlier[-20:] if c.holder and c.form not in NON_FINITE]
        marked = [c for c in embedded if c.subject and words[c.subject.start - 1] == "that"]
        clause.conjunct_of = next(iter(marked or embedded), None)


def _has_a_last_item(words: list[str], start: int) -> bool:
    return any(pair in (("and", "to"), ("or", "to")) for pair in pairwise(words[start:]))


def _first_conjunct(clause: Clause, earlier: list[Clause], words: list[str]) -> Clause | None:
    """The nearest earlier verb with the same inflection, and if possible the same subject."""
    subject, nearest = clause.subject, None
    has_auxiliary = clause.first_verb < clause.anchor and clause.form in ("present", "past")
    inflection = _inflection(clause, words)
    for other in reversed(earlier[-20:]):
        if subject and other.anchor < subject.start:
            break
        if has_auxiliary:
            matches = other.form not in NON_FINITE and (other.described < 0 or not clause.modal)
        elif clause.form == "infinitive":
            matches = other.form == "infinitive"
        else:
            matches = inflection == _inflection(other, words) or (
                clause.form == other.form and clause.form != "base"
            )
        if matches:
            if clause.modal and not has_auxiliary and other.modal_index != clause.modal_index:
                continue
            if subject and other.subject and other.subject.start == subject.start:
                return other
            if subject and not other.subject and other.form in NON_FINITE:
                return other
            if not subject and other.described < 0:
                nearest = nearest or other
    return nearest


def _inflection(clause: Clause, words: list[str]) -> str:
    assert clause.verb
    word = words[clause.anchor]
    if word == clause.verb.lemma.partition("_")[0] or words[clause.first_verb] == "be":
        return ""
    return "ing" if word[-3:] == "ing" else "s" if word[-1:] == "s" else "ed"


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
