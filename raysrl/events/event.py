"""From a sentence's frames to its events."""

import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, make_dataclass

from raysrl.core.annotation import Argument, Frame, Sentence, base_role
from raysrl.core.lexicon import Lexicon, find_roleset, role_name
from raysrl.events.clauses import NUMBERED, Clause, clauses_of
from raysrl.events.grammar import read_clauses
from raysrl.events.negation import NEGATIVE_WORDS, is_negative_adverb
from raysrl.events.participants.completing import complete_arguments
from raysrl.events.participants.conjuncts import Phrase
from raysrl.events.participants.spans import phrases_of
from raysrl.events.participants.tree import Tree
from raysrl.events.phrases import RELATIVE_IN_ANY_CASE, participant_text, referent
from raysrl.events.status.composition import STANCE_WORDS, set_stances
from raysrl.events.status.quotations import with_quotations
from raysrl.events.status.stance import FACT, Status, factuality_of, status_of

# Other fields of an Event say what these roles do.
_GRAMMATICAL_ROLES = frozenset({"ARGM-NEG", "ARGM-MOD", "ARGM-LVB"})
_SIGNS = NEGATIVE_WORDS | STANCE_WORDS
# A model that leaves this many verbs unrated rates none.
_UNRATED_VERBS = 20
_NO_LEXICON: Lexicon = {}


@dataclass(frozen=True, slots=True)
class Participant:
    """A numbered role, or one conjunct of it. `name` is a node for a graph; a clause has none."""

    role: str
    text: str
    char_start: int
    char_end: int
    name: str | None
    score: float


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
    status: Status
    attributed_to: str | None
    cue: str | None
    condition: str | None
    parent: int | None
    participants: tuple[Participant, ...]


# The same slots without the freezing, which would take a quarter of the time of `events_in`.
_UnfrozenEvent = make_dataclass("_UnfrozenEvent", [f.name for f in fields(Event)], slots=True)
_UnfrozenParticipant = make_dataclass(
    "_UnfrozenParticipant", [f.name for f in fields(Participant)], slots=True
)


class _RoleNames(threading.local):
    """The names of the roles met so far, under the lexicon that this thread used last."""

    lexicon: Lexicon | None = None

    def of(self, lexicon: Lexicon) -> dict[object, str]:
        if lexicon is not self.lexicon:
            self.lexicon, self.names = lexicon, dict[object, str]()
        return self.names


_role_names = _RoleNames()


def has_ratings(sentences: Iterable[Sentence]) -> bool:
    """Whether the model that labelled them rates factuality. Nouns and "be" alone cannot tell."""
    unrated = 0
    for sentence in sentences:
        for frame in sentence.frames:
            if frame.factuality is not None:
                return True
            unrated += frame.kind == "verb" and frame.lemma != "be"
        if unrated >= _UNRATED_VERBS:
            break
    return not unrated


def events_by_sentence(
    sentences: Iterable[Sentence], lexicon: Lexicon, is_rated: bool, min_score: float = 0
) -> Iterator[list[Event]]:
    """The events of each sentence of one document, with `parent` counted across them all."""
    count = 0
    for index, sentence in enumerate(with_quotations(sentences)):
        events = events_in(sentence, index, lexicon, min_score, is_rated, count)
        count += len(events)
        yield events


def events_in(
    sentence: Sentence,
    index: int = 0,
    lexicon: Lexicon = _NO_LEXICON,
    min_score: float = 0,
    is_rated: bool | None = None,
    events_before: int = 0,
) -> list[Event]:
    """The events of a document's `index`th sentence, which has `events_before` it.

    Arguments that score under `min_score` are left out, but still count for the status: dropping a
    doubtful "not" would turn the event into its opposite. `is_rated` is what `has_ratings` says of
    the whole document or corpus.
    """
    if not (clauses := analysed_clauses(sentence)):
        return []
    if is_rated is None:
        is_rated = has_ratings([sentence])
    tree = Tree(sentence)
    return events_of(tree, clauses, index, lexicon, min_score, is_rated, events_before)


def events_by_predicate(sentence: Sentence, is_rated: bool) -> dict[int, Event]:
    """The event of each frame that has one, by its token, without participants.

    A light verb has its noun's.
    """
    clauses = analysed_clauses(sentence)
    events = events_of(Tree(sentence), clauses, 0, _NO_LEXICON, math.inf, is_rated, 0)
    return {
        word: event
        for clause, event in zip(clauses, events, strict=True)
        for word in (clause.anchor, clause.frame.predicate)
    }


def analysed_clauses(sentence: Sentence) -> list[Clause]:
    """A clause for each event, with its stance."""
    clauses = clauses_of(sentence)
    if clauses:
        words = [token.text.lower() for token in sentence.tokens]
        # One pass over the words spares most sentences several searches.
        signs = _SIGNS.intersection(words)
        read_clauses(clauses, sentence, words, signs)
        set_stances(clauses, sentence, words, signs)
    return clauses


def events_of(
    tree: Tree,
    clauses: list[Clause],
    index: int,
    lexicon: Lexicon,
    min_score: float,
    is_rated: bool,
    events_before: int,
) -> list[Event]:
    """An event for each clause. The clauses gain the arguments that their frames lack."""
    complete_arguments(tree, clauses)
    sentence, tokens = tree.sentence, tree.tokens
    events, names = [], _role_names.of(lexicon)
    for clause in clauses:
        frame, holder, stance = clause.frame, clause.holder, clause.stance or FACT
        agent = agent_head = patient = patient_head = time = place = None
        others: dict[str, str] = {}
        participants: list[Participant] = []
        # `zip` puts each span in a group of its own, which is all that most clauses need.
        is_simple = not (min_score or clause.has_split_role or clause.negation is not None)
        for spans in zip(clause.arguments) if is_simple else spans_by_role(clause, min_score):
            first = spans[0]
            role = first.role if is_simple else base_role(first.role)
            # A light verb whose noun has no frame keeps that noun as its patient.
            if role in NUMBERED or role == "ARGM-PRR":
                phrases = phrases_of(tree, spans)
            elif role in _GRAMMATICAL_ROLES:
                continue
            else:
                phrases = []
            if role == "ARG0" and agent is None:
                name, agent_head = "agent", phrases[0].name
                agent = _participant_text(tree, clause, spans, phrases)
            elif (role == "ARG1" or role == "ARGM-PRR") and patient is None:
                name, patient_head = "patient", phrases[0].name
                patient = _participant_text(tree, clause, spans, phrases)
            else:
                is_plain = is_simple and first.text not in RELATIVE_IN_ANY_CASE
                text = first.text if is_plain else _text(sentence, spans)
                if role == "ARGM-TMP":
                    time = f"{time}; {text}" if time else text
                    continue
                if role == "ARGM-LOC":
                    place = f"{place}; {text}" if place else text
                    continue
                key = (role, frame.sense, frame.kind, first.definition) if phrases else role
                if not (name := names.get(key, "")):
                    roleset = find_roleset(lexicon, frame.sense, frame.kind)
                    name = names[key] = role_name(roleset, first)
                others[name] = f"{others[name]}; {text}" if name in others else text
            for phrase in phrases:
                start, end = tokens[phrase.start].start, tokens[phrase.end - 1].end
                text = sentence.text[start - sentence.start : end - sentence.start]
                score = first.score * phrase.chance
                participant = _UnfrozenParticipant(name, text, start, end, phrase.name, score)
                participant.__class__ = Participant
                participants.append(participant)
        status = "asserted" if stance is FACT else status_of(stance)
        rating = (clause.verb or frame).factuality
        event: Event = _UnfrozenEvent(
            index,
            frame,
            frame.sense,
            clause.predicate,
            agent,
            patient,
            agent_head,
            patient_head,
            others,
            time,
            place,
            stance.negated,
            clause.modal,
            factuality_of(status, stance, rating) if is_rated else None,
            holder.predicate if holder else None,
            status,
            stance.speaker,
            None if status == "asserted" else stance.cue,
            stance.condition,
            events_before + holder.index if holder else None,
            tuple(participants),
        )
        event.__class__ = Event
        events.append(event)
    return events


def spans_by_role(clause: Clause, min_score: float) -> Iterable[Sequence[Argument]]:
    """The spans of each role, with its `C-` and `R-` spans."""
    roles: dict[str, list[Argument]] = {}
    for argument in clause.arguments:
        role = argument.role
        if argument.score < min_score:
            continue
        if clause.negation is not None and is_negative_adverb(argument):
            continue
        if role[1] == "-":
            role = role[2:]
        if role in roles:
            roles[role].append(argument)
        else:
            roles[role] = [argument]
    return roles.values()


def _participant_text(
    tree: Tree, clause: Clause, spans: Sequence[Argument], phrases: list[Phrase]
) -> str:
    text = participant_text(tree.sentence, spans, clause.verb is clause.frame)
    # The parse may know what "who" stands for where the frames do not.
    return tree.text(phrases[0].start, phrases[-1].end) if text in RELATIVE_IN_ANY_CASE else text


def _text(sentence: Sentence, spans: Sequence[Argument]) -> str:
    """Joins the spans of one phrase, and keeps two phrases of one role apart with a semicolon."""
    if len(spans) > 1 and all(span.role == spans[0].role for span in spans):
        return "; ".join(span.text for span in spans)
    return referent(sentence, spans)
