"""From a sentence to its triples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from raysrl.core.annotation import Sentence
from raysrl.core.lexicon import Lexicon
from raysrl.events.clauses import NUMBERED
from raysrl.events.event import Event, analysed_clauses, events_of
from raysrl.events.participants.completing import is_passive
from raysrl.events.participants.conjuncts import Phrase
from raysrl.events.participants.names import MUTUAL
from raysrl.events.participants.tree import Tree
from raysrl.events.phrases import referent
from raysrl.events.status.quotations import quoted_ranges, with_quotations
from raysrl.events.status.signatures import signature_of
from raysrl.events.status.stance import Status
from raysrl.events.triples.appositions import appositions_in
from raysrl.events.triples.folding import Fact, facts_of
from raysrl.events.triples.parts import Part, object_of
from raysrl.events.triples.wording import joined, phrase_text

# Past this many pairs of conjuncts, an event's object stays whole.
MOST_PAIRS = 400
# Factors of a triple's score, chosen on CaRB's dev set.
_APPOSITION, _NO_OBJECT = 0.75, 0.6
# A triple is left out if its subject and its object together are less sure than this.
_LEAST_SCORE = 0.3
_ASKING = ("WP", "WDT", "WRB")


@dataclass(frozen=True, slots=True)
class Triple:
    """One fact, in the words of the text. docs/triples.md describes each field."""

    subject: str
    relation: str
    object: str | None
    modifiers: tuple[str, ...]
    subject_name: str | None
    object_name: str | None
    status: Status
    negated: bool
    score: float
    event: Event | None
    sentence_index: int


class Views(NamedTuple):
    """What one sentence says, as events and as triples of every status."""

    events: list[Event]
    triples: list[Triple]


def views_by_sentence(
    sentences: Iterable[Sentence], lexicon: Lexicon, is_rated: bool, min_score: float = 0
) -> Iterator[Views]:
    """The events and triples of each sentence of one document."""
    count = 0
    for index, sentence in enumerate(with_quotations(sentences)):
        views = events_and_triples(sentence, index, lexicon, min_score, is_rated, count)
        count += len(views.events)
        yield views


def events_and_triples(
    sentence: Sentence,
    index: int,
    lexicon: Lexicon,
    min_score: float,
    is_rated: bool,
    events_before: int,
) -> Views:
    """Both views of a sentence. The arguments are those of `events_in`."""
    if not (sentence.frames or sentence.syntax):
        return Views([], [])
    tree, clauses = Tree(sentence), analysed_clauses(sentence)
    events = events_of(tree, clauses, index, lexicon, min_score, is_rated, events_before)
    triples = [
        triple
        for fact in facts_of(tree, clauses, min_score)
        for triple in _triples_of(tree, fact, events[fact.clause.index])
    ]
    for thing, description in appositions_in(tree):
        words = phrase_text(tree, thing), "is", phrase_text(tree, description)
        names = thing.name, description.name
        is_quoted = any(start < thing.start < end for start, end in quoted_ranges(sentence))
        status: Status = "reported" if is_quoted else "asserted"
        triples.append(Triple(*words, (), *names, status, False, _APPOSITION, None, index))
    return Views(events, triples)


def _triples_of(tree: Tree, fact: Fact, event: Event) -> Iterator[Triple]:
    subject, relation = fact.subject, joined(tree, fact.relation)
    assert subject
    target = object_of(tree, fact.clause, fact.parts)
    if _is_a_scrap(tree, subject, target) or (target is None and _needs_an_object(tree, fact)):
        return
    others = (
        part for part in fact.parts if part is not target and _is_a_modifier(tree, part, event)
    )
    modifiers = tuple(_modifier(tree, part) for part in sorted(others, key=lambda p: p.start))
    if target and subject.score * target.score < _LEAST_SCORE:
        return
    score = event.frame.score * subject.score * (target.score if target else _NO_OBJECT)
    is_mutual = target is not None and target.phrases[0].name in MUTUAL
    subjects = _conjuncts(subject, 1 if is_mutual else MOST_PAIRS)
    objects: list[tuple[str, str | None, str | None, float]] = [(relation, None, None, 1)]
    if target:
        objects = [
            (_with_preposition(tree, relation, target, p), _text(tree, target, p), p.name, p.chance)
            for p in _conjuncts(target, MOST_PAIRS // len(subjects))
        ]
    for phrase in subjects:
        text = _text(tree, subject, phrase)
        for words, object_text, object_name, chance in objects:
            yield Triple(
                *(text, words, object_text, modifiers, phrase.name, object_name),
                *(
                    event.status,
                    event.negated,
                    score * phrase.chance * chance,
                    event,
                    event.sentence_index,
                ),
            )


def _conjuncts(part: Part, most: int) -> list[Phrase]:
    """Its phrases, or one for them all where they mean nothing apart, as after "between"."""
    # A clause that the parse joins to a noun belongs elsewhere.
    phrases = part.phrases if part.is_clause else [p for p in part.phrases if p.name is not None]
    is_whole = part.is_clause or part.preposition.lower() in ("between", "among")
    if len(phrases) > 1 and (is_whole or len(phrases) > most):
        name = None if part.is_clause else " and ".join(filter(None, (p.name for p in phrases)))
        return [replace(phrases[0], end=max(phrase.end for phrase in phrases), name=name)]
    return phrases


def _with_preposition(tree: Tree, relation: str, part: Part, phrase: Phrase) -> str:
    has_its_own = phrase.marker < phrase.start and not part.is_relative
    preposition = tree.text(phrase.marker, phrase.start) if has_its_own else part.preposition
    return f"{relation} {preposition.lower()}" if preposition else relation


def _text(tree: Tree, part: Part, phrase: Phrase) -> str:
    if part.is_clause and len(part.spans) > 1:
        return referent(tree.sentence, part.spans)
    return phrase_text(tree, phrase)


def _is_a_scrap(tree: Tree, subject: Part, target: Part | None) -> bool:
    """True where a part only points elsewhere: "asked *who* I was", "*it* is hard to say"."""
    if target and tree.relations[subject.start] == "expl":
        return True
    if subject.is_clause and tree.tags[subject.start] in _ASKING[:2] and target:
        return subject.start > target.start
    return any(
        part.phrases[0].end == part.start + 1 and tree.tags[part.start] in _ASKING
        for part in (subject, target)
        if part
    )


def _needs_an_object(tree: Tree, fact: Fact) -> bool:
    """True for "the land provided", "you know", "as he said" and "we all were": none is a fact."""
    clause = fact.clause
    anchor, relation = clause.anchor, tree.relations[clause.anchor]
    if clause.frame.lemma == "be":
        return True
    if fact.subject and fact.subject.is_clause and is_passive(tree, clause):
        return True
    if relation == "acl":
        return clause.first_verb == anchor and tree.tags[anchor] in ("VBG", "VBN")
    is_inserted = relation == "parataxis" or (
        fact.subject is not None and tree.word(fact.subject.start - 1) == "as"
    )
    return is_inserted and not fact.parts and signature_of("that", "", clause.frame) is not None


def _is_a_modifier(tree: Tree, part: Part, event: Event) -> bool:
    """False for a linking word, and for a clause that only accompanies the event."""
    if part.role in NUMBERED or part.spans[0].text == event.condition:
        return True
    last = part.phrases[-1].end - 1
    if last == part.start and (
        tree.tags[last] in (*_ASKING, "CC", "IN") or tree.word(last) == "so"
    ):
        return False
    return not (part.is_relative and not part.preposition) and not (
        part.is_clause and part.role in ("ARGM-ADV", "ARGM-PRD")
    )


def _modifier(tree: Tree, part: Part) -> str:
    (whole,) = _conjuncts(part, 1)
    text = _text(tree, part, whole) if len(part.phrases) == 1 else tree.text(whole.start, whole.end)
    return f"{part.preposition} {text}" if part.preposition else text
