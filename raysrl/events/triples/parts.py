"""Which of a clause's arguments are its subject, its object and its modifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from raysrl.core.annotation import Argument, argument_over, base_role
from raysrl.events.clauses import NUMBERED, Clause
from raysrl.events.event import spans_by_role
from raysrl.events.participants.completing import FROM_THE_PARSE, is_passive
from raysrl.events.participants.conjuncts import Phrase
from raysrl.events.participants.spans import phrases_of
from raysrl.events.participants.tree import Tree
from raysrl.events.phrases import is_relative

# The relation says what these do, or they only link sentences.
_NO_PART = frozenset({"ARGM-NEG", "ARGM-MOD", "ARGM-LVB", "ARGM-DIS", "ARGM-CXN", "ARGM-REC"})
_ROLES_OF_RELATIONS = {
    **dict.fromkeys(["obj", "ccomp", "csubj", "csubj:pass"], "ARG1"),
    **{"iobj": "ARG2", "xcomp": "ARG2", "obl": "ARGM-ADV"},
}
_SUBJECTS = frozenset({"nsubj", "nsubj:pass", "csubj"})
# With no object, the first of these roles takes its part.
_STAND_INS = {
    role: rank
    for rank, role in enumerate(
        "ARGM-DIR ARGM-GOL ARGM-COM ARGM-LOC ARGM-PRD ARGM-MNR ARGM-CAU ARGM-PRP ARGM-EXT "
        "ARGM-TMP ARGM-ADV".split()
    )
}


@dataclass(slots=True, eq=False)
class Part:
    """One role of a clause. `preposition` is the one before it, or left behind by "which"."""

    role: str
    spans: Sequence[Argument]
    phrases: list[Phrase]
    start: int
    preposition: str
    is_clause: bool
    is_relative: bool
    score: float


def parts_of(tree: Tree, clause: Clause, min_score: float) -> list[Part]:
    """The clause's roles, in the order of the text."""
    parts = []
    for group in spans_by_role(clause, min_score):
        role = base_role(group[0].role)
        if role in _NO_PART:
            continue
        if len(group) > 1 and group[-1].start == stranded_preposition(tree, clause):
            parts.append(part_of(tree, role, group[:-1]))
        elif len(group) > 1 and _are_apart(tree, clause, group):
            parts += [part_of(tree, role, (span,)) for span in group]
        else:
            parts.append(part_of(tree, role, group))
    parts.sort(key=lambda part: part.start)
    # The frames may give a noun one role, and its "in which" another.
    for noun, relative in pairwise(tuple(parts)):
        if relative.is_relative != noun.is_relative and relative.start < noun.phrases[-1].end:
            noun.preposition = noun.preposition or relative.preposition
            parts.remove(relative)
    return parts


def stranded_preposition(tree: Tree, clause: Clause) -> int | None:
    """The "to" of "the law was referred to", which belongs to the relation."""
    after = clause.anchor + 1
    for argument in clause.arguments:
        is_alone = argument.start == after == argument.end - 1 and argument.role[0] == "C"
        if is_alone and tree.tags[after] in ("IN", "TO", "RP") and is_passive(tree, clause):
            return after
    return None


def _are_apart(tree: Tree, clause: Clause, spans: Sequence[Argument]) -> bool:
    """True for a role that occurs twice, and for "it" and "to rain" in "it began to rain"."""
    first, last = spans[0], spans[-1]
    if first.role == last.role:
        return not any(map(is_relative, spans))
    is_around = last.role[0] == "C" and first.end <= clause.anchor < last.start
    is_preposition = last.end - last.start == 1 and tree.tags[last.start] in ("IN", "TO", "RP")
    has_agent = first.role != "ARG0" and any(a.role == "ARG0" for a in clause.arguments)
    return is_around and not is_preposition and (not has_agent or is_passive(tree, clause))


def parts_from_parse(tree: Tree, clause: Clause) -> list[Part]:
    """The verb's objects and prepositional phrases that no argument touches."""
    parts = []
    for child in tree.children(clause.anchor, clause.anchor + 1):
        if role := _ROLES_OF_RELATIONS.get(tree.relations[child]):
            start, end = tree.first_under(child, clause.anchor + 1), tree.end_under(child)
            if all(a.end <= start or end <= a.start for a in clause.arguments):
                span = argument_over(tree.sentence, role, start, end, child, score=FROM_THE_PARSE)
                parts.append(part_of(tree, role, (span,)))
    return parts


def part_of(tree: Tree, role: str, spans: Sequence[Argument]) -> Part:
    phrases = phrases_of(tree, spans)
    relative = next((span for span in spans if is_relative(span)), None)
    marker, start = phrases[0].marker, phrases[0].start
    # A gerund keeps its preposition as a participant, but gives it to a triple's relation.
    if phrases[0].name is None and tree.tags[start : start + 2] == ("IN", "VBG"):
        start = phrases[0].start = start + 1
    preposition = tree.text(marker, start) if marker < start else ""
    if relative or len(spans) > 1:
        preposition = _moved_preposition(tree, spans, relative) or preposition
    is_clause = phrases[0].name is None
    return Part(role, spans, phrases, start, preposition, is_clause, bool(relative), spans[0].score)


def _moved_preposition(tree: Tree, spans: Sequence[Argument], relative: Argument | None) -> str:
    """The "in" of "the house in which she lived", or of "the house she lived in"."""
    for span in spans:
        is_apart = span is relative or (span.role[0] == "C" and span.end - span.start == 1)
        if is_apart and tree.tags[span.start] in ("IN", "TO") and tree.word(span.start) != "that":
            return tree.tokens[span.start].text
    return ""


def subject_of(tree: Tree, clause: Clause, parts: list[Part]) -> Part | None:
    """The participant that stands as the subject in the text."""
    anchor = clause.anchor
    bare = [part for part in parts if part.role in NUMBERED and not part.preposition]
    before = [part for part in bare if part.start < anchor]
    passive = is_passive(tree, clause)
    agent = next((part for part in bare if part.role == "ARG0"), None)
    if (
        agent
        and not passive
        and (agent.start < anchor or _is_inverted(tree, anchor, agent, before))
    ):
        return agent
    if before:
        # In "the price that it cost", it is the nearer of two.
        return next((part for part in reversed(before) if not part.is_clause), before[-1])
    # "Built in 1900, the bridge...", and "there are three schools". An order has no subject.
    for part in bare:
        is_subject = tree.relations[part.phrases[0].head] in _SUBJECTS
        if is_subject or (part.role == "ARG1" and (passive or clause.frame.lemma == "be")):
            return part
    return None


def _is_inverted(tree: Tree, anchor: int, agent: Part, before: list[Part]) -> bool:
    """True for "..., said Ann", and false for "Ann interests him", whose agent is the object."""
    return not before or before[-1].is_clause or tree.tags[anchor - 1] in (",", "''", ".", "``")


def object_of(tree: Tree, clause: Clause, parts: list[Part]) -> Part | None:
    """The direct object, or else the first of another role, a place or a time."""
    if numbered := [part for part in parts if part.role in NUMBERED or part.role == "ARGM-PRR"]:
        return min(
            numbered,
            key=lambda part: (
                part.is_clause and (part.role != "ARG1" or not part.preposition),
                bool(part.preposition) or tree.tags[part.phrases[0].noun] == "RB",
                part.preposition.lower() != "by",
                part.role != ("ARG0" if part.preposition else "ARG1"),
                part.start < clause.anchor,
            ),
        )
    return min(
        (part for part in parts if _can_stand_in(tree, clause, part)),
        key=lambda p: (not p.preposition, p.start < clause.anchor, p.is_clause, _STAND_INS[p.role]),
        default=None,
    )


def _can_stand_in(tree: Tree, clause: Clause, part: Part) -> bool:
    phrase = part.phrases[0]
    # A lone adverb is no object, even in "at once".
    is_adverb = tree.tags[phrase.noun] == "RB" and phrase.end - part.start == 1
    if part.role not in _STAND_INS or is_adverb:
        return False
    if part.preposition:
        return part.start > clause.anchor or part.role in ("ARGM-LOC", "ARGM-TMP")
    # "The town where he lived" has no word to join its noun to the relation.
    if part.is_relative:
        return False
    if part.is_clause:
        return part.role == "ARGM-PRP" and tree.tags[part.start] == "TO"
    return part.role != "ARGM-ADV"
