"""Folds the events that only wrap another into that one, so that each fact has one triple."""

from dataclasses import dataclass

from raysrl.core.annotation import argument_over
from raysrl.events.clauses import NUMBERED, Clause
from raysrl.events.participants.completing import FROM_THE_PARSE, support_of
from raysrl.events.participants.spans import identified
from raysrl.events.participants.tree import Tree
from raysrl.events.status.stance import FACT
from raysrl.events.triples.parts import (
    Part,
    part_of,
    parts_from_parse,
    parts_of,
    stranded_preposition,
    subject_of,
)
from raysrl.events.triples.wording import verb_group

# A wrapper ends within this many words of its verb: "was not yet quite able to".
_LONGEST_GAP = 4
_IN_A_GAP = ("TO", "RB", "IN", "VB", "RP", "JJ")


@dataclass(slots=True, eq=False)
class Fact:
    """A clause with its subject, the tokens of its relation, and its other parts."""

    clause: Clause
    subject: Part | None
    relation: set[int]
    parts: list[Part]
    is_folded: bool = False


def facts_of(tree: Tree, clauses: list[Clause], min_score: float) -> list[Fact]:
    facts: dict[Clause, Fact] = {}
    for clause in clauses:
        if fact := _fact(tree, clause, min_score):
            facts[clause] = fact
    if len(facts) > 1:
        # Earlier facts come first, so a chain of wrappers folds from the outside in.
        for fact in facts.values():
            if fact.clause.verb:
                _fold_wrapper(tree, fact, facts)
            elif support := facts.get(support_of(fact.clause) or fact.clause):
                _fold_support_verb(support, fact)
    # A noun states nothing until it has the verb that supports it.
    kept = [
        fact
        for fact in facts.values()
        if fact.subject and not fact.is_folded and (fact.clause.verb or len(fact.relation) > 1)
    ]
    for fact in kept:
        _fold_adjective(tree, fact)
    return kept


def _fact(tree: Tree, clause: Clause, min_score: float) -> Fact | None:
    anchor = clause.anchor
    # "The stolen van" and "including taxes" state nothing of their own.
    if not clause.arguments or tree.relations[anchor] in ("amod", "compound", "case", "mark"):
        return None
    if clause.verb and tree.tags[anchor] == "JJ" and clause.first_verb == anchor:
        return None
    if clause.verb is None and not (support_of(clause) and _has_an_object(tree, clause)):
        return None
    parts = parts_of(tree, clause, min_score)
    subject = subject_of(tree, clause, parts)
    relation = verb_group(tree, clause)
    # The "star" of "star-studded" is no subject.
    if subject and subject.start in relation:
        return None
    # The noun of "take place" or "take part" belongs to its verb.
    following = tree.word(anchor + 1)
    is_in_sense = f"_{following}." in (clause.frame.sense or "")
    if (is_in_sense or (clause.frame.lemma, following) == ("take", "part")) and tree.tags[
        anchor + 1
    ] == "NN":
        relation.add(anchor + 1)
    if clause.has_split_role and (preposition := stranded_preposition(tree, clause)):
        relation.add(preposition)
    parts = [part for part in parts if part is not subject and part.start not in relation]
    if subject and tree.relations[anchor] == "acl" and subject.start < anchor:
        subject.phrases = identified(tree, subject.spans[0]) or subject.phrases
    if clause.verb is None:
        parts = [part for part in parts if part.start > anchor]
    elif clause.verb is not clause.frame:
        parts = _with_light_noun(tree, clause, parts, relation)
    elif min_score <= FROM_THE_PARSE:
        parts += [part for part in parts_from_parse(tree, clause) if part.start not in relation]
    return Fact(clause, subject, relation, parts)


def _has_an_object(tree: Tree, noun: Clause) -> bool:
    after = noun.anchor + 1
    return any(a.role in NUMBERED and a.start == after for a in noun.arguments) and (
        tree.tags[after] in ("IN", "TO")
    )


def _with_light_noun(
    tree: Tree, clause: Clause, parts: list[Part], relation: set[int]
) -> list[Part]:
    """A light verb's noun is its object, unless that has one itself: "paid a visit to Rome"."""
    noun, verb = clause.frame.predicate, clause.anchor
    start = max(tree.first_under(noun), verb + 1) if noun > verb else tree.first_under(noun)
    parts = [part for part in parts if not start <= part.start <= noun]
    is_close = verb < noun <= start + _LONGEST_GAP
    if is_close and any(p.role in NUMBERED and p.start > noun for p in parts):
        relation.update(range(start, noun + 1))
        return parts
    while start < noun and start in relation:
        start += 1
    span = argument_over(tree.sentence, "ARG1", start, noun + 1, noun)
    return [part_of(tree, "ARG1", (span,)), *parts]


def _fold_support_verb(verb: Fact, noun: Fact) -> None:
    """Makes "launched an attack on" one relation, or else leaves the verb to speak for both."""
    anchor = noun.clause.anchor
    if verb is noun:
        return
    part = next((p for p in verb.parts if p.start <= anchor < p.phrases[-1].end), None)
    if (
        part
        and len(part.phrases) == 1
        and verb.clause.anchor < anchor
        and _shares_subject(verb, noun)
    ):
        _fold(verb, noun, range(part.phrases[0].marker, anchor))
    else:
        noun.is_folded = True


def _fold_wrapper(tree: Tree, fact: Fact, facts: dict[Clause, Fact]) -> None:
    """Makes "was able to leave" and "began building" one relation each."""
    leader = fact.clause.first_conjunct
    if leader.form not in ("infinitive", "gerund") and tree.relations[leader.anchor] != "xcomp":
        return
    first = min(verb_group(tree, leader))
    for outer in reversed(facts.values()):
        gap = range(max(outer.relation) + 1, first)
        if (
            0 <= first - gap.start <= _LONGEST_GAP
            and all(tree.tags[index][:2] in _IN_A_GAP for index in gap)
            and (_holds(outer, leader) or _is_its_complement(tree, outer, gap, leader))
            and _shares_subject(outer, fact)
        ):
            _fold(outer, fact, gap)
            # That he "denied stealing it" is one fact, and what he denied is another.
            inner_stance, outer_stance = fact.clause.stance or FACT, outer.clause.stance or FACT
            outer.is_folded = inner_stance.speaker == outer_stance.speaker
            return


def _fold_adjective(tree: Tree, fact: Fact) -> None:
    """Makes "is proud of" and "moved away from" one relation each."""
    for index, part in enumerate(fact.parts):
        phrase = part.phrases[0]
        head, end = phrase.head, phrase.end
        is_next = part.start - 1 in fact.relation and len(part.phrases) == 1 and head + 2 < end
        if is_next and tree.tags[head][:2] in ("JJ", "RB") and tree.tags[head + 1] in ("IN", "TO"):
            inner = tree.parents[head + 1]
            is_bare = phrase.noun == head and head - part.start <= 2
            if is_bare and head < inner < end and tree.relations[head + 1] == "case":
                span = argument_over(tree.sentence, "ARG1", head + 1, end, inner, score=part.score)
                fact.relation.update(range(part.start, head + 1))
                fact.parts[index] = part_of(tree, "ARG1", (span,))
            return


def _holds(outer: Fact, inner: Clause) -> bool:
    """Whether the clause is the other's complement, rather than its subject or its purpose."""
    return any(
        part.role in NUMBERED and span.start <= inner.anchor < span.end
        for part in outer.parts
        for span in part.spans
    )


def _is_its_complement(tree: Tree, outer: Fact, gap: range, inner: Clause) -> bool:
    parent = tree.parents[inner.anchor]
    return tree.relations[inner.anchor] == "xcomp" and (parent in gap or parent in outer.relation)


def _shares_subject(outer: Fact, inner: Fact) -> bool:
    if outer.subject is None or inner.subject is None:
        return outer.subject is not None
    return outer.subject.spans[0].start == inner.subject.spans[0].start


def _fold(outer: Fact, inner: Fact, gap: range) -> None:
    anchor = inner.clause.anchor
    outer.is_folded = True
    inner.subject = inner.subject or outer.subject
    inner.relation |= {*outer.relation, *gap}
    inner.parts = [part for part in inner.parts if part.start not in inner.relation]
    starts = {part.start for part in inner.parts}
    inner.parts += [
        part
        for part in outer.parts
        if part.start not in starts
        and part.start not in inner.relation
        and not any(span.start <= anchor < span.end for span in part.spans)
    ]
