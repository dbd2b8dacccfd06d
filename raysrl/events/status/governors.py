"""Finds the clause that governs another: by the frames, by the parse, or failing both, nearby."""

from collections.abc import Iterator

from raysrl.core.annotation import Argument, Sentence, Syntax
from raysrl.events import arcs
from raysrl.events.clauses import HOLDING, NON_FINITE, Clause, is_head_of
from raysrl.events.status.complements import find_signature

# How many clauses away to look for a verb that governs one which nothing else links.
_NEAR = 30
_COMPLEMENTS = ("ccomp", "xcomp")

# A clause, and its argument that holds the governed one, if any does.
Governor = tuple[Argument | None, Clause]


def governors_of(
    sentence: Sentence, words: list[str], clauses: list[Clause], clause: Clause
) -> Iterator[Governor]:
    """The candidates, best first. A main clause has none."""
    syntax, relation = sentence.syntax, ""
    if clause.is_listed and clause.form in NON_FINITE:
        yield from ((None, c) for c in clauses if 0 < clause.before - c.frame.predicate <= 2)
    if syntax and not clause.verb and syntax.relations[clause.anchor] == "xcomp":
        # The frames may miss the adjective of "was reported *missing*".
        verb = arcs.clause_at(syntax, clauses, syntax.parents[clause.anchor])
        if (
            verb
            and verb is not clause
            and all(holder is not verb for _, holder in clause.enclosing)
        ):
            yield arcs.phrase_of(sentence, syntax, clause, "ARG2"), verb
    elif syntax and clause.verb:
        relation = syntax.relations[arcs.node_of(syntax, clause)]
        if relation in _COMPLEMENTS and (verb := _missed_verb(syntax, words, clauses, clause)):
            yield arcs.phrase_of(sentence, syntax, clause, "ARG1"), verb
    for phrase, holder in clause.enclosing:
        # A relative clause or a participle does not govern the noun that it describes.
        if not ((holder.has_split_role or holder.described >= 0) and _hangs_on(holder, phrase)):
            yield phrase, holder
    is_subordinate = relation in ("advcl", "acl", "acl:relcl") and clause.form != "base"
    is_main = relation == "root" and clause.form in ("present", "past") and clause.anchor > 1
    if is_main or (not is_subordinate and _can_stand_alone(clause, words)):
        return
    if syntax and (verb := arcs.governor_of(syntax, clauses, clause)):
        is_adjunct = relation == "advcl" and clause.form not in NON_FINITE
        yield arcs.phrase_of(sentence, syntax, clause, "ARGM-ADV") if is_adjunct else None, verb
    index = clause.index
    later = clauses[index + 1 : index + _NEAR]
    main = [other for other in later if not other.enclosing and other.form not in NON_FINITE]
    for other in (*reversed(clauses[max(index - _NEAR, 0) : index]), *main):
        if other.verb and other.described < 0:
            yield None, other


def _missed_verb(
    syntax: Syntax, words: list[str], clauses: list[Clause], clause: Clause
) -> Clause | None:
    """The verb that the parse makes it a complement of, if that can be and the frames do not."""
    parent = syntax.parents[arcs.node_of(syntax, clause)]
    for phrase, holder in clause.enclosing:
        if holder.anchor == parent and phrase.role in HOLDING and is_head_of(clause, phrase):
            return None
    verb = arcs.clause_at(syntax, clauses, parent)
    if verb is None or verb.anchor != parent or verb.frame.lemma in ("be", "have", "use"):
        return None
    complement = {"infinitive": "to", "gerund": "ing"}.get(clause.form, "that")
    signature, _ = find_signature((complement,), verb, words)
    return verb if signature and (clause.subject or complement != "that") else None


def _hangs_on(clause: Clause, phrase: Argument) -> bool:
    """Whether the phrase is the noun that a relative clause or a participle describes."""
    if phrase.start <= clause.described < phrase.end:
        return True
    for argument in clause.arguments:
        if argument.role[0] == "R" and argument.role[2:] == phrase.role:
            return phrase.end <= argument.start
    return False


def _can_stand_alone(clause: Clause, words: list[str]) -> bool:
    """False if it must hang on some other clause, even though no frame says which."""
    if not clause.verb or clause.form == "infinitive":
        return False
    if clause.form == "gerund":
        return "?" in words[-2:]
    subject = clause.subject
    if subject is None:
        return clause.form != "past" or clause.first_verb < clause.anchor or clause.anchor < 2
    if subject.start and words[subject.start - 1] in ("that", "where"):
        return False
    return clause.before < 0 or words[clause.before] not in ("that", "which", "who")
