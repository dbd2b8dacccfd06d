"""The frames of a sentence that give events, and which of them holds which."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from raysrl.core.annotation import (
    HELPER_SENSES,
    NUMBERED_ROLES,
    Argument,
    Frame,
    Sentence,
)
from raysrl.events.phrases import is_relative
from raysrl.events.status.stance import FACT, Stance

NUMBERED = frozenset({*NUMBERED_ROLES, "ARGA", "ARG1-DSP"})
HOLDING = NUMBERED | {f"C-{role}" for role in NUMBERED}
_HELPING = HELPER_SENSES | {"become.03", "go.04", "use.03"}
_LIGHT_VERB_LINKS = frozenset({"ARGM-LVB", "ARGM-PRR"})

# The form of the first verb in a verb group. A noun or an adjective has none.
Form = Literal["none", "infinitive", "gerund", "base", "present", "past"]
NON_FINITE = ("infinitive", "gerund")


@dataclass(slots=True, eq=False)
class Clause:
    """A frame that gives an event. Numbers index the sentence's tokens."""

    frame: Frame
    # Its place among the sentence's clauses, and its lemma with any particles.
    index: int
    predicate: str
    # Its own frame, or its light verb's, with that one's token. Other nouns have no `verb`.
    verb: Frame | None
    anchor: int
    arguments: Sequence[Argument]
    # Other clauses' arguments that it lies in, smallest first.
    enclosing: "list[tuple[Argument, Clause]]"
    # The clause whose numbered argument holds this one, and the copula that it follows.
    holder: "Clause | None" = None
    copula: "Clause | None" = None
    # Where those of its arguments start that are clauses themselves.
    clausal: tuple[int, ...] = ()
    # The head of the noun phrase that it only describes, or -1.
    described: int = -1

    # `grammar.read_clauses` sets these.
    form: Form = "none"
    # The last word before its verb, auxiliaries and adverbs, and the first of those verbs.
    before: int = -1
    first_verb: int = -1
    subject: Argument | None = None
    # The earlier verb that it is joined to, as "sell" is to "copy" in "to copy or sell".
    conjunct_of: "Clause | None" = None
    # It is an item of a list, and its verb group begins before the list does.
    is_listed: bool = False
    has_split_role: bool = False
    negation: int | None = None
    modal: str | None = None
    modal_index: int = -1
    adverbs: tuple[int, ...] = ()

    # `composition.set_stances` sets these: the clause that its context comes from, and its stance
    # before its own modal and negation apply, and after.
    governor: "Clause | None" = None
    context: Stance = FACT
    stance: Stance | None = None

    @property
    def is_duty(self) -> bool:
        return self.stance is not None and self.stance.status == "required"

    @property
    def first_conjunct(self) -> "Clause":
        """The first of the verbs that it is joined to, or itself."""
        clause = self
        while clause.conjunct_of:
            clause = clause.conjunct_of
        return clause


def clauses_of(sentence: Sentence) -> list[Clause]:
    """A clause for each frame, except those of auxiliaries and light verbs."""
    clauses: list[Clause] = []
    for frame in sentence.frames:
        kind, arguments, name = frame.kind, frame.arguments, frame.lemma
        if kind == "auxiliary" and (frame.sense is None or frame.sense in HELPER_SENSES):
            continue
        if frame.sense in _HELPING and not any(a.role in NUMBERED for a in arguments):
            continue
        if frame.particles or not name.isalpha():
            name = _predicate(sentence, frame)
        verb = None if kind == "noun" or kind == "adjective" else frame
        clauses.append(Clause(frame, len(clauses), name, verb, frame.predicate, arguments, []))
    if len(clauses) > 1:
        if _find_enclosing(clauses, len(sentence.tokens)):
            clauses = _with_light_verbs_merged(clauses)
            for index, clause in enumerate(clauses):
                clause.index, clause.enclosing = index, []
            _find_enclosing(clauses, len(sentence.tokens))
        for clause in clauses:
            if clause.enclosing:
                _find_holder(clause)
    return clauses


def _predicate(sentence: Sentence, frame: Frame) -> str:
    """The lemma with its particles."""
    tokens = sentence.tokens
    lemma = frame.lemma.replace("_", " ") or tokens[frame.predicate].text.lower()
    if not frame.particles:
        return lemma
    particles = [tokens[word].text.lower() for word in frame.particles]
    if all(particle in lemma.split()[1:] for particle in particles) or "-" in lemma:
        return lemma
    text, end = "", None
    for word in sorted((frame.predicate, *frame.particles)):
        text += " " * (end not in (None, tokens[word].start))
        text += lemma if word == frame.predicate else tokens[word].text.lower()
        end = tokens[word].end
    return text


def _with_light_verbs_merged(clauses: list[Clause]) -> list[Clause]:
    """Makes "took a walk" one clause, the noun's. Either frame may mark the link."""
    links = [(c, a) for c in clauses for a in c.arguments if a.role in _LIGHT_VERB_LINKS]
    merged: set[tuple[int, int]] = set()
    for clause, link in links:
        for other in clauses:
            if other is clause or not link.start <= other.frame.predicate < link.end:
                continue
            verb, noun = (other, clause) if link.role == "ARGM-LVB" else (clause, other)
            pair = (verb.frame.predicate, noun.frame.predicate)
            if (
                verb.verb is verb.frame
                and pair not in merged
                and all(pair[0] != kept and pair[1] != light for light, kept in merged)
            ):
                merged.add(pair)
                _merge_light_verb(verb, noun)
    light_verbs = {verb for verb, _ in merged}
    return [clause for clause in clauses if clause.frame.predicate not in light_verbs]


def _merge_light_verb(verb: Clause, noun: Clause) -> None:
    """Gives the noun the verb's agent and modifiers. Other roles differ between their rolesets."""
    roles, starts = {a.role for a in noun.arguments}, {a.start for a in noun.arguments}
    added = [
        argument
        for argument in verb.arguments
        if (argument.role.endswith("ARG0") or "ARGM" in argument.role)
        and argument.role not in (*roles, *_LIGHT_VERB_LINKS)
        and argument.start not in starts
    ]
    noun.arguments, noun.verb, noun.anchor = [*noun.arguments, *added], verb.frame, verb.anchor


def _find_enclosing(clauses: list[Clause], length: int) -> bool:
    """Fills in `enclosing`. Returns whether one clause is linked to another as its light verb."""
    has_light_verb = False
    by_token: list[Clause | None] = [None] * length
    for clause in clauses:
        by_token[clause.frame.predicate] = clause
    for holder in clauses:
        for argument in holder.arguments:
            start, end = argument.start, argument.end
            if end - start == 1 and by_token[start] is None:
                continue
            for inner in filter(None, by_token[start:end]):
                if inner is not holder:
                    inner.enclosing.append((argument, holder))
                    has_light_verb = has_light_verb or argument.role in _LIGHT_VERB_LINKS
    return has_light_verb


def _size(enclosing: tuple[Argument, Clause]) -> tuple[int, bool, int]:
    """Of two arguments with one span, a numbered one says more, and then the nearer predicate's."""
    argument, holder = enclosing
    distance = abs(argument.start - holder.frame.predicate)
    return argument.end - argument.start, argument.role not in HOLDING, distance


def _find_holder(clause: Clause) -> None:
    """Finds the smallest numbered argument that holds the clause as more than a description."""
    if len(clause.enclosing) > 1:
        clause.enclosing.sort(key=_size)
    for argument, holder in clause.enclosing:
        if argument.role not in HOLDING:
            if clause.verb and clause.described < 0 and describes(clause, argument):
                clause.described = argument.head or argument.start
        elif holder.frame.sense == "be.01" and clause.verb is not clause.frame:
            if argument.role == "ARG2" and argument.head in (clause.frame.predicate, None):
                clause.copula = clause.copula or holder
        elif describes(clause, argument):
            clause.described = max(clause.described, argument.head or argument.start)
        else:
            clause.holder = holder
            if clause.verb and is_head_of(clause, argument):
                holder.clausal += (argument.start,)
            return


def is_head_of(clause: Clause, phrase: Argument) -> bool:
    """Whether the phrase is this clause. With a copula, a clause's head is the word after it."""
    head = phrase.head
    if head is None or head == clause.anchor or head == clause.frame.predicate:
        return True
    return clause.frame.lemma == "be" and any(
        argument.role == "ARG2" and argument.start <= head < argument.end
        for argument in clause.arguments
    )


def describes(clause: Clause, phrase: Argument) -> bool:
    """Whether it only describes the phrase's head: "the clerk who forged it", "the stolen van"."""
    head = phrase.start if phrase.head is None else phrase.head
    if head == clause.frame.predicate:
        return False
    for argument in clause.arguments:
        if argument.role[0] == "R" or (head < argument.start <= head + 2 and is_relative(argument)):
            return True
        if argument.start <= head < argument.end and phrase.head is not None:
            return argument.role != "ARG2" or clause.frame.lemma != "be"
    return False
