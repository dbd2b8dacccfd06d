"""Adds the participants that a frame lacks, from the verb that supports it or from the parse."""

from dataclasses import replace

from raysrl.core.annotation import Argument, argument_over
from raysrl.events.clauses import NUMBERED, Clause
from raysrl.events.participants.spans import noun_range
from raysrl.events.participants.tree import COMMON, PROPER, Tree
from raysrl.events.status.complements import bearer_of_duty
from raysrl.events.status.stance import FACT

# The role that a support verb's subject has in the noun: "launched an attack", "underwent tests".
_SUPPORT_VERBS = {
    **dict.fromkeys(
        "announce attempt begin carry_out commence commit complete conduct continue deliver do "
        "engage execute file finish give hold impose initiate intensify issue launch lead lodge "
        "make mount offer open perform place provide pursue put reach renew resume run stage "
        "start step_up submit take undertake unleash wage".split(),
        "ARG0",
    ),
    **dict.fromkeys("endure face receive suffer survive sustain undergo".split(), "ARG1"),
}
_HAVE = frozenset({"have", "has", "had", "having", "'ve", "’ve", "'d", "’d"})
_NOMINAL = PROPER | COMMON | {"PRP"}
# How often a role that only the parse gives is right, roughly.
FROM_THE_PARSE = 0.6


def complete_arguments(tree: Tree, clauses: list[Clause]) -> None:
    for clause in clauses:
        if clause.verb is None:
            added = _from_support_verb(clause) or _from_duty(clause) if clause.holder else None
        elif clause.subject is None or tree.relations[clause.anchor] == "acl:relcl":
            added = _from_duty(clause) or _from_parse(tree, clause)
        elif clause.subject.start > 1 and "WP$" in tree.tags:
            added = _from_whose(tree, clause, clause.subject)
        elif clause.stance is not FACT and all(a.start < clause.anchor for a in clause.arguments):
            added = _object_of_duty(tree, clause)
        else:
            continue
        if added and all(argument.role != added.role for argument in clause.arguments):
            clause.arguments = [added, *clause.arguments]


def support_of(noun: Clause) -> Clause | None:
    """The verb that only says that the noun's event takes place."""
    verb = noun.holder
    if verb is None or noun.frame.kind != "noun" or verb.verb is not verb.frame:
        return None
    is_object = any(a.role == "ARG1" and a.head == noun.anchor for a in verb.arguments)
    lemma = (verb.frame.sense or verb.frame.lemma).partition(".")[0]
    return verb if is_object and lemma in _SUPPORT_VERBS else None


def is_passive(tree: Tree, clause: Clause) -> bool:
    if tree.tags[clause.anchor] != "VBN":
        return False
    first = clause.conjunct_of
    if first and clause.first_verb == clause.anchor:
        clause = first
    auxiliaries = [i for i in range(clause.first_verb, clause.anchor) if tree.tags[i][:2] == "VB"]
    return not auxiliaries or tree.word(auxiliaries[-1]) not in _HAVE


def _from_support_verb(noun: Clause) -> Argument | None:
    if verb := support_of(noun):
        role = _SUPPORT_VERBS[(verb.frame.sense or verb.frame.lemma).partition(".")[0]]
        for argument in verb.arguments:
            if argument.role == "ARG0" and not _has(noun, argument.head or argument.start):
                return replace(argument, role=role, definition=None)
    return None


def _from_duty(clause: Clause) -> Argument | None:
    bearer = bearer_of_duty(clause) if clause.is_duty else None
    return bearer and replace(bearer, role="ARG0", definition=None)


def _object_of_duty(tree: Tree, clause: Clause) -> Argument | None:
    """What must be acted on. Frames often drop the long objects of legal text."""
    verb = clause.anchor
    if not clause.is_duty or tree.sentence.syntax is None or clause.verb is not clause.frame:
        return None
    noun = tree.child(verb, "obj", verb)
    if noun is None and tree.word(verb + 1) == "with":
        noun = tree.child(verb, "obl", verb)
    if noun is None:
        return None
    start, end = tree.first_under(noun, verb + 1), tree.end_under(noun)
    return argument_over(tree.sentence, "ARG1", start, end, noun, score=FROM_THE_PARSE)


def _from_parse(tree: Tree, clause: Clause) -> Argument | None:
    """The noun that a relative clause describes, or else a missing subject."""
    if tree.sentence.syntax is None:
        return None
    verb, passive = clause.anchor, is_passive(tree, clause)
    role = "ARG1" if passive or clause.frame.lemma == "be" else "ARG0"
    noun: int | None
    if tree.relations[verb] == "acl:relcl":
        noun = tree.parents[verb]
        between = tree.tags[noun + 1 : verb]
        # In "the day when she left" and "the box in which it came", the noun is no object.
        if noun > verb or "WRB" in between or ("IN" in between and "WDT" in between):
            return None
        if clause.subject:
            if tree.child(verb, "obj", verb) is not None:
                return None
            role = "ARG1"
    else:
        noun = tree.child(verb, "nsubj:pass" if passive else "nsubj", 0, verb)
        if noun is None and tree.relations[verb] == "conj" and clause.conjunct_of:
            shared = clause.conjunct_of.subject
            is_new = shared and not _has(clause, shared.start)
            return replace(shared, role=role, definition=None) if shared and is_new else None
    if noun is None or noun < 0 or tree.tags[noun] not in _NOMINAL or _has(clause, noun):
        return None
    start, end = noun_range(tree, noun, verb)
    return argument_over(tree.sentence, role, start, end, noun, score=FROM_THE_PARSE)


def _from_whose(tree: Tree, clause: Clause, subject: Argument) -> Argument | None:
    """The object that comes before the subject in "whose book the school banned"."""
    noun = subject.start - 1
    start = tree.first_under(noun)
    if tree.tags[start] != "WP$" or start == noun or _has(clause, noun):
        return None
    return argument_over(tree.sentence, "ARG1", start, noun + 1, noun, score=FROM_THE_PARSE)


def _has(clause: Clause, word: int) -> bool:
    """Whether one of its arguments covers the word, or a relative word stands for it."""
    return any(
        a.start <= word < a.end or (a.role[0] == "R" and a.role[2:] in NUMBERED)
        for a in clause.arguments
    )
