"""Joins a verb to the earlier one that it is coordinated with, and shares that one's verb group."""

from itertools import pairwise

from raysrl.core.annotation import Sentence, Syntax
from raysrl.events.arcs import clause_at, node_of
from raysrl.events.clauses import NON_FINITE, Clause

_COORDINATORS = frozenset({"and", "or", "and/or", "but", ",", ";", ")", "/"})
# The forms that take no negation from the first conjunct, after each coordinator.
_AFRESH = {"and": ("past", "present", "infinitive"), ",": ("present",)}


def join_to_conjunct(
    clause: Clause, earlier: list[Clause], words: list[str], syntax: Syntax | None
) -> None:
    """`earlier` has the verbs before it. The words decide where the parse joins it to none."""
    if syntax and syntax.relations[node_of(syntax, clause)] == "conj":
        _join_by_parse(clause, earlier, words, syntax)
        if clause.conjunct_of:
            return
    if clause.form in NON_FINITE or words[clause.before] in _COORDINATORS:
        _join_by_words(clause, earlier, words)
    elif clause.subject and words[clause.subject.start - 1] == "that":
        _join_to_that_clause(clause, clause.subject.start - 1, earlier, words)


def is_an_alternative(sentence: Sentence, words: list[str], clause: Clause) -> bool:
    """True for either verb of "he lost it or hid it". A present tense lists habits instead."""
    syntax = sentence.syntax
    if syntax is None or clause.form != "past":
        return False
    parents, relations, node = syntax.parents, syntax.relations, node_of(syntax, clause)
    first = parents[node] if relations[node] == "conj" else node
    is_marked = relations[first] == "root" or "either" in words[max(first - 3, 0) : first]
    return is_marked and any(
        word == "or"
        and relations[parents[index]] == "conj"
        and parents[parents[index]] == first
        and syntax.tags[parents[index]][:2] == "VB"
        and words[index + 1 : index + 2] not in (["rather"], ["so"], ["at"])
        for index, word in enumerate(words)
    )


def _join_by_parse(clause: Clause, earlier: list[Clause], words: list[str], syntax: Syntax) -> None:
    node = node_of(syntax, clause)
    head = syntax.parents[node]
    first = clause_at(syntax, earlier, head)
    if first is None or clause.is_listed or any(holder is clause for _, holder in first.enclosing):
        return
    # The frames are surer than the parse of what lies within an argument.
    if any(first.anchor <= holder.anchor < clause.anchor for _, holder in clause.enclosing):
        return
    before = {syntax.relations[i]: words[i] for i in range(head, node) if syntax.parents[i] == node}
    if "nsubj" in before or "nsubj:pass" in before or "expl" in before:
        # A whole clause shares only what embeds the first.
        is_embedded = syntax.relations[head] in ("ccomp", "acl") and first.form not in NON_FINITE
        if is_embedded and (before.get("mark") == "that" or before.get("cc") != "but"):
            clause.conjunct_of = first
    elif _can_be_joined(clause, first, words):
        _share_verb_group(clause, first, words, before.get("cc", ","))


def _can_be_joined(clause: Clause, first: Clause, words: list[str]) -> bool:
    """Whether the two verbs have forms that go together."""
    if clause.first_verb < clause.anchor and clause.form in ("present", "past"):
        return first.form not in NON_FINITE and (first.described < 0 or not clause.modal)
    if clause.form == "infinitive":
        return first.form == "infinitive"
    return _inflection(clause, words) == _inflection(first, words) or (
        clause.form == first.form and clause.form != "base"
    )


def _join_by_words(clause: Clause, earlier: list[Clause], words: list[str]) -> None:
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
    _share_verb_group(clause, first, words, words[index])


def _share_verb_group(clause: Clause, first: Clause, words: list[str], coordinator: str) -> None:
    """Gives "sell" the form, modal and negation of "copy" in "shall not copy or sell"."""
    is_bare = clause.first_verb == clause.anchor or words[clause.first_verb] == "be"
    clause.conjunct_of = first
    if not is_bare or (coordinator == "but" and clause.form == "past"):
        return
    shares_negation = coordinator != "but" and clause.form not in _AFRESH.get(coordinator, ())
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
    for other in reversed(earlier[-20:]):
        if subject and other.anchor < subject.start:
            break
        if _can_be_joined(clause, other, words):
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
