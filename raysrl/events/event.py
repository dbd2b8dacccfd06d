"""From a sentence's frames to its events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from raysrl.core.annotation import (
    HELPER_SENSES,
    NUMBERED_ROLES,
    Argument,
    Frame,
    Sentence,
    corrected_kind,
)
from raysrl.core.lexicon import Lexicon, find_roleset, role_name
from raysrl.events import polarity
from raysrl.events.phrases import is_relative, participant, referent

_NUMBERED = frozenset({*NUMBERED_ROLES, "ARGA", "ARG1-DSP"})
_HOLDING = _NUMBERED | {f"C-{role}" for role in _NUMBERED}
_HELPING = HELPER_SENSES | {"become.03", *polarity.SEMI_MODALS}
_LIGHT_VERB_LINKS = ("ARGM-LVB", "ARGM-PRR")


@dataclass(frozen=True, slots=True)
class Event:
    """Who did what to whom, in the words of the text. docs/events.md describes each field."""

    sentence_index: int
    frame: Frame
    sense: str | None
    predicate: str
    agent: str | None
    patient: str | None
    agent_head: str | None
    patient_head: str | None
    others: Mapping[str, str]
    time: str | None
    place: str | None
    negated: bool
    modal: str | None
    factuality: float | None
    under: str | None


@dataclass(slots=True)
class _Clause:
    """A frame that gives an event, with what its light verb or copula lends it."""

    frame: Frame
    predicate: str
    arguments: Sequence[Argument]
    factuality: float | None
    # The verb among its words: the light verb if it has one.
    anchor: int
    holder: "_Clause | None" = None
    copula: "_Clause | None" = None
    # Where those of its arguments start that are clauses themselves.
    clausal: tuple[int, ...] = ()
    # The head of the noun phrase that it only describes, or -1.
    described: int = -1


def events_in(
    sentence: Sentence, index: int = 0, lexicon: Lexicon | None = None, min_score: float = 0
) -> list[Event]:
    """The events of the `index`th sentence.

    Arguments that score under `min_score` are left out, but still negate: dropping a doubtful
    "not" would turn the event into its opposite.
    """
    clauses, semi_modals = [], {}
    for frame in sentence.frames:
        if frame.kind == "auxiliary" and corrected_kind(frame.kind, frame.sense) == "auxiliary":
            continue
        if frame.sense in _HELPING and not any(a.role in _NUMBERED for a in frame.arguments):
            if frame.sense in polarity.SEMI_MODALS:
                semi_modals[frame.predicate] = polarity.SEMI_MODALS[frame.sense]
            continue
        predicate = _predicate(sentence, frame)
        clauses.append(
            _Clause(frame, predicate, frame.arguments, frame.factuality, frame.predicate)
        )
    if len(clauses) > 1:
        clauses = _with_light_verbs_merged(clauses)
        _find_holders(clauses)
    return [_event(sentence, index, c, semi_modals, lexicon or {}, min_score) for c in clauses]


def _predicate(sentence: Sentence, frame: Frame) -> str:
    tokens = sentence.tokens
    lemma = frame.lemma.replace("_", " ") or tokens[frame.predicate].text.lower()
    if not frame.particles:
        return lemma
    particles = [tokens[word].text.lower() for word in frame.particles]
    if all(each in lemma.split()[1:] for each in particles) or "-" in lemma:
        return lemma
    text, end = "", None
    for word in sorted((frame.predicate, *frame.particles)):
        text += " " * (end not in (None, tokens[word].start))
        text += lemma if word == frame.predicate else tokens[word].text.lower()
        end = tokens[word].end
    return text


def _with_light_verbs_merged(clauses: list[_Clause]) -> list[_Clause]:
    """A phrase such as "took a walk" is one event, the noun's. Either frame may mark the link."""
    links = [(c, a) for c in clauses for a in c.arguments if a.role in _LIGHT_VERB_LINKS]
    merged: set[tuple[int, int]] = set()
    for clause, link in links:
        for other in clauses:
            verb, noun = (other, clause) if link.role == "ARGM-LVB" else (clause, other)
            pair = (verb.frame.predicate, noun.frame.predicate)
            if (
                link.start <= other.frame.predicate < link.end
                and verb.frame.kind not in ("noun", "adjective")
                and verb is not noun
                and pair not in merged
                and all(pair[0] != kept and pair[1] != light for light, kept in merged)
            ):
                merged.add(pair)
                _lend(verb, noun)
    light_verbs = {verb for verb, _ in merged}
    return [each for each in clauses if each.frame.predicate not in light_verbs]


def _lend(verb: _Clause, noun: _Clause) -> None:
    """The verb's other numbered roles would mean something else in the noun's roleset."""
    roles, spans = {a.role for a in noun.arguments}, {a.start for a in noun.arguments}
    lent = [
        each
        for each in verb.arguments
        if (each.role.endswith("ARG0") or "ARGM" in each.role)
        and each.role not in (*roles, *_LIGHT_VERB_LINKS)
        and each.start not in spans
    ]
    noun.arguments, noun.anchor = [*noun.arguments, *lent], verb.frame.predicate
    if noun.factuality is None:
        noun.factuality = verb.factuality


def _find_holders(clauses: list[_Clause]) -> None:
    """Each clause's holder has the smallest numbered argument that holds it."""
    spans = [(a.start, a.end, a, c) for c in clauses for a in c.arguments if a.role in _HOLDING]
    for clause in clauses:
        word, is_verb = clause.frame.predicate, clause.frame.kind not in ("noun", "adjective")
        around = [span for span in spans if span[0] <= word < span[1] and span[3] is not clause]
        if len(around) > 1:
            around.sort(key=lambda span: span[1] - span[0])
        for _, _, argument, holder in around:
            if holder.frame.sense == "be.01" and not is_verb:
                if argument.role == "ARG2" and argument.head in (word, None):
                    clause.copula = holder
            elif _modifies(clause, argument):
                clause.described = max(clause.described, argument.head or argument.start)
            else:
                clause.holder = holder
                if is_verb or clause.anchor != word:
                    holder.clausal += (argument.start,)
                break


def _modifies(clause: _Clause, phrase: Argument) -> bool:
    """Whether it only describes the phrase's head: "the clerk who forged it", "the stolen van"."""
    head = phrase.start if phrase.head is None else phrase.head
    if head == clause.frame.predicate:
        return False
    for own in clause.arguments:
        if own.role[0] == "R" or (head < own.start <= head + 2 and is_relative(own)):
            return True
        # The head of a clause with a copula is the word after it.
        is_complement = own.role == "ARG2" and clause.predicate == "be"
        if phrase.head is not None and own.start <= head < own.end and not is_complement:
            return True
    return False


def _event(
    sentence: Sentence,
    index: int,
    clause: _Clause,
    semi_modals: Mapping[int, str],
    lexicon: Lexicon,
    min_score: float,
) -> Event:
    frame, tokens, anchor = clause.frame, sentence.tokens, clause.anchor
    before = tokens[anchor - 1].text.lower() if anchor else ""
    negated = before in polarity.NEGATING_WORDS_BEFORE or (before == "no" and frame.kind == "noun")
    modal = semi_modals.get(anchor - 2) if before in ("to", "na") else None
    arguments = clause.arguments
    if clause.copula:
        lent = (a for a in clause.copula.arguments if a.role in ("ARGM-NEG", "ARGM-MOD"))
        arguments = [*arguments, *lent]

    # A role's `C-` and `R-` spans go with it. Two spans of one modifier stay apart.
    roles: dict[str, list[Argument]] = {}
    for each in arguments:
        role = each.role
        if role == "ARGM-NEG":
            negated = negated or polarity.is_denial(each, sentence.text, sentence.start)
        elif role == "ARGM-MOD":
            modal, is_contracted = polarity.full_modal(each.text)
            negated = negated or is_contracted
        elif role not in _NUMBERED and polarity.is_negative_adverb(each):
            negated = True
        elif role != "ARGM-LVB":
            if role in _NUMBERED and polarity.is_negative_phrase(each):
                # Neither "said no one came" nor "nobody who signed" denies its verb.
                is_described = each.start <= clause.described < each.end
                is_described |= any(other.role == f"R-{role}" for other in arguments)
                negated = negated or not (is_described or each.start in clause.clausal)
            if each.score >= min_score:
                roles.setdefault(role[2:] if role[1] == "-" else role, []).append(each)

    is_verb = frame.kind not in ("noun", "adjective")
    agent = agent_head = patient = patient_head = time = place = None
    if pieces := roles.pop("ARG0", None):
        agent, agent_head = participant(sentence, pieces, is_verb)
    # A light verb whose noun has no frame keeps that noun as its patient.
    if pieces := roles.pop("ARG1", None) or roles.pop("ARGM-PRR", None):
        patient, patient_head = participant(sentence, pieces, is_verb)
    others: dict[str, str] = {}
    for role, pieces in roles.items():
        text = _text(sentence, pieces)
        if role == "ARGM-TMP":
            time = text
        elif role == "ARGM-LOC":
            place = text
        else:
            name = role_name(find_roleset(lexicon, frame.sense, frame.kind), pieces[0])
            others[name] = f"{others[name]}; {text}" if name in others else text
    under = clause.holder.predicate if clause.holder else None
    return Event(
        *(index, frame, frame.sense, clause.predicate, agent, patient, agent_head, patient_head),
        *(others, time, place, negated, modal, clause.factuality, under),
    )


def _text(sentence: Sentence, pieces: list[Argument]) -> str:
    if len(pieces) > 1 and all(each.role == pieces[0].role for each in pieces):
        return "; ".join(each.text for each in pieces)
    return referent(sentence, pieces)[0]
