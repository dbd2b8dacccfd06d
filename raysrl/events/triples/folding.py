"""Folds the events that only wrap another into that one, so that each fact has one triple."""

from dataclasses import dataclass

from raysrl.core.annotation import argument_over, base_role
from raysrl.events.clauses import NUMBERED, Clause
from raysrl.events.participants.completing import support_of
from raysrl.events.participants.tree import Tree
from raysrl.events.triples.parts import Part, part_of, parts_of, subject_of
from raysrl.events.triples.wording import verb_group

# A wrapper ends within this many words of its verb: "was not yet quite able to".
_LONGEST_GAP = 4
_IN_A_GAP = ("TO", "RB", "IN", "VB", "RP")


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
            for wrapper, gap in _wrappers(tree, fact, facts):
                _fold(wrapper, fact, gap)
                break
    return [
        fact for fact in facts.values() if fact.subject and not fact.is_folded and _stands(fact)
    ]


def _fact(tree: Tree, clause: Clause, min_score: float) -> Fact | None:
    if not clause.arguments or tree.relations[clause.anchor] in ("amod", "compound", "case"):
        return None
    if clause.verb and tree.tags[clause.anchor] == "JJ" and tree.sentence.syntax is None:
        return None
    if clause.verb is None and not (clause.copula or support_of(clause) or _is_a_deed(clause)):
        return None
    parts = parts_of(tree, clause, min_score)
    subject = subject_of(tree, clause, parts)
    relation, predicate = verb_group(tree, clause), clause.frame.predicate
    parts = [part for part in parts if part is not subject]
    if clause.verb and clause.verb is not clause.frame:
        # A light verb's noun is its object, unless the noun has one: "paid a visit to Rome".
        parts = _with_light_noun(tree, clause, parts, relation)
    elif clause.verb is None:
        parts = [part for part in parts if part.start > predicate]
    return Fact(clause, subject, relation, [part for part in parts if part.start not in relation])


def _is_a_deed(clause: Clause) -> bool:
    """True for a noun that names both sides, as "the agency's inspection of the dam" does."""
    anchor, arguments = clause.anchor, clause.arguments
    return (
        clause.frame.kind == "noun"
        and any(
            a.role == "ARG0" and a.end <= anchor and a.text[-2:] in ("'s", "’s") for a in arguments
        )
        and any(a.role == "ARG1" and a.start == anchor + 1 for a in arguments)
    )


def _with_light_noun(
    tree: Tree, clause: Clause, parts: list[Part], relation: set[int]
) -> list[Part]:
    noun, verb = clause.frame.predicate, clause.anchor
    start = max(tree.first_under(noun), verb + 1) if noun > verb else tree.first_under(noun)
    parts = [part for part in parts if not start <= part.start <= noun]
    if noun > verb and any(p.role in NUMBERED and p.start > noun for p in parts):
        relation.update(range(start, noun + 1))
        return parts
    while start < noun and start in relation:
        start += 1
    span = argument_over(tree.sentence, "ARG1", start, noun + 1, noun)
    return [part_of(tree, "ARG1", (span,)), *parts]


def _stands(fact: Fact) -> bool:
    """A noun or an adjective gives a triple only with an object of its own."""
    return fact.clause.verb is not None or _has_a_complement(fact)


def _has_a_complement(fact: Fact) -> bool:
    return any(
        part.role in NUMBERED and (part.preposition or part.is_clause) for part in fact.parts
    )


def _wrappers(tree: Tree, fact: Fact, facts: dict[Clause, Fact]) -> list[tuple[Fact, range]]:
    """The facts that may wrap this one, each with the tokens that join their relations."""
    clause = fact.clause
    if clause.verb is None:
        outer = facts.get(clause.copula or support_of(clause) or clause)
        if outer is None or outer is fact or outer.clause.anchor > clause.anchor:
            return []
        if not _has_a_complement(fact) or not _shares_subject(outer, fact):
            fact.is_folded = True
            return []
        phrase = next(
            (p for p in outer.parts if p.start <= clause.anchor < p.phrases[-1].end), None
        )
        if phrase is None or len(phrase.phrases) > 1:
            fact.is_folded = True
            return []
        return [(outer, range(phrase.phrases[0].marker, clause.anchor))]
    leader = clause
    while leader.conjunct_of:
        leader = leader.conjunct_of
    first = leader.first_verb
    if leader.form not in ("infinitive", "gerund"):
        return []
    found = []
    for outer in reversed(facts.values()):
        gap = range(max(outer.relation) + 1, first)
        if (
            0 <= first - gap.start <= _LONGEST_GAP
            and all(tree.tags[index][:2] in _IN_A_GAP for index in gap)
            and _holds(outer, leader)
            and _shares_subject(outer, fact)
        ):
            found.append((outer, gap))
    return found


def _holds(outer: Fact, inner: Clause) -> bool:
    """Whether the clause is the other's complement, rather than its purpose or its time."""
    wrapper = outer.clause
    return any(
        base_role(span.role) in NUMBERED and span.start <= inner.anchor < span.end
        for span in wrapper.arguments
    )


def _shares_subject(outer: Fact, inner: Fact) -> bool:
    if outer.subject is None or inner.subject is None:
        return outer.subject is not None
    return outer.subject.spans[0].start == inner.subject.spans[0].start


def _fold(outer: Fact, inner: Fact, gap: range) -> None:
    anchor = inner.clause.anchor
    outer.is_folded = True
    inner.subject = inner.subject or outer.subject
    inner.relation |= {*outer.relation, *gap}
    starts = {part.start for part in inner.parts}
    inner.parts += [
        part
        for part in outer.parts
        if part.start not in starts
        and part.start not in inner.relation
        and not any(span.start <= anchor < span.end for span in part.spans)
    ]
