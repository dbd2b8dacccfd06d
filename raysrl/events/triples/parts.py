"""Which of a clause's arguments are its subject, its object and its modifiers."""

from collections.abc import Sequence
from dataclasses import dataclass

from raysrl.core.annotation import Argument, base_role
from raysrl.events.clauses import NUMBERED, Clause
from raysrl.events.event import spans_by_role
from raysrl.events.participants.completing import is_passive
from raysrl.events.participants.conjuncts import Phrase
from raysrl.events.participants.spans import phrases_of
from raysrl.events.participants.tree import Tree
from raysrl.events.phrases import is_relative

# The relation says what these do, or they only link sentences.
_NO_PART = frozenset({"ARGM-NEG", "ARGM-MOD", "ARGM-LVB", "ARGM-DIS", "ARGM-CXN", "ARGM-REC"})
# With no object, the first of these roles that has a noun takes its part.
_STAND_INS = {
    role: rank
    for rank, role in enumerate(
        "ARGM-DIR ARGM-GOL ARGM-COM ARGM-LOC ARGM-PRD ARGM-MNR ARGM-CAU ARGM-PRP ARGM-EXT "
        "ARGM-TMP".split()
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
        # A role that occurs twice gives two parts.
        is_repeated = len(group) > 1 and all(span.role == role for span in group)
        for spans in zip(group) if is_repeated else (group,):
            parts.append(part_of(tree, role, spans))
    return sorted(parts, key=lambda part: part.start) if len(parts) > 1 else parts


def part_of(tree: Tree, role: str, spans: Sequence[Argument]) -> Part:
    phrases = phrases_of(tree, spans)
    relative = next((span for span in spans if is_relative(span)), None)
    marker, start = phrases[0].marker, phrases[0].start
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
    nouns = [part for part in before if not part.is_clause]
    if nouns:
        # In "the book that she wrote", it is the nearer of two.
        return nouns[-1]
    agent = next((part for part in bare if part.role == "ARG0"), None)
    if is_passive(tree, clause):
        return before[-1] if before else next((p for p in bare if p.role == "ARG1"), None)
    if agent or before:
        return agent or before[-1]
    # "There are three schools", and "arriving late, she left". An order has no subject.
    verb = anchor if tree.relations[anchor] != "cop" else tree.parents[anchor]
    for part in bare:
        head = part.phrases[0].head
        if tree.relations[head] in ("nsubj", "csubj") and tree.parents[head] in (verb, -1):
            return part
        if part.role == "ARG1" and (clause.frame.lemma == "be" or clause.form == "gerund"):
            return part if clause.frame.lemma == "be" or part.start > anchor + 2 else None
    return None


def object_of(clause: Clause, parts: list[Part]) -> Part | None:
    """The direct object, or else the first of another role, a place or a time."""
    numbered = [part for part in parts if part.role in NUMBERED or part.role == "ARGM-PRR"]
    if numbered:
        return min(
            numbered,
            key=lambda part: (
                part.is_clause,
                bool(part.preposition),
                part.role != ("ARG0" if part.preposition else "ARG1"),
                part.start < clause.anchor,
            ),
        )
    stand_ins = [
        part
        for part in parts
        if part.role in _STAND_INS
        and not part.is_clause
        and (part.preposition or (part.role in ("ARGM-LOC", "ARGM-TMP") and not part.is_relative))
        and not clause.first_verb <= part.start < clause.anchor
    ]
    return min(
        stand_ins,
        key=lambda p: (not p.preposition, p.start < clause.anchor, _STAND_INS[p.role]),
        default=None,
    )
