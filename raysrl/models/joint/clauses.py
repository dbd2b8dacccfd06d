"""Recasts a labelled clause as a headline, an order, a fragment, a complement or a passive."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from raysrl.core.annotation import (
    NUMBERED_ROLES,
    Argument,
    Frame,
    GoldSentence,
    argument_over,
    with_frames,
    words_of,
)
from raysrl.core.rewriting import Rewriting, rewritten

_ARTICLES = frozenset("a an the its his her their".split())
_PRONOUNS = frozenset(
    "i you he she it we they me him her us them my your his its our their this that these those "
    "who which what".split()
)
_LINKS = frozenset(
    "of on in at for from with about into by to as that if whether how what when like than".split()
)
# What comes before a complement, and whether the complement then happened. Model-labelled.
_BEFORE_BASE = {
    **dict.fromkeys(["managed to", "happened to", "dared to", "remembered to", "did"], 0.9),
    **dict.fromkeys(["failed to", "refused to", "forgot to", "neglected to", "declined to"], -0.8),
    **dict.fromkeys(["did not", "was unable to", "did not manage to"], -0.9),
}
_BEFORE_GERUND = {
    **dict.fromkeys(["admitted", "regretted", "enjoyed", "kept", "finished"], 0.9),
    **dict.fromkeys(["denied", "avoided", "resisted"], -0.7),
}
# Which of two people does the deed depends on the verb before them, and text seldom shows it.
_SUBJECT_CONTROL = ["promised", "promises", "had promised", "vowed to", "pledged to", "swore to"]
_OBJECT_CONTROL = [
    *("told", "tells", "had told", "asked", "urged", "ordered", "persuaded", "allowed", "wants"),
    *("appealed to", "shouted to", "pleaded with"),
]
_OTHER_PARTIES = [
    *("the manager", "the board", "a friend", "her sister", "his clients", "the voters", "Maria"),
    *("the teacher", "our neighbour", "the city", "investors", "Mr. Lee", "the judge", "the crew"),
]
_OBJECT_CASE = {"i": "me", "he": "him", "she": "her", "we": "us", "they": "them"}
_FORMS = {"headline": 0.5, "order": 0.18, "complement": 0.2, "control": 0.12}
# A statement is a headline that keeps its subject whole, as manuals write: "The pump moves oil."
_HEADLINE_STYLES = {"present": 0.68, "statement": 0.24, "future": 0.08}
_TERSE, _FRAGMENTS = 0.6, 0.15
_LONGEST_SUBJECT, _LONGEST_CLAUSE = 5, 14


def derived_clauses(gold: GoldSentence, generator: random.Random) -> Iterator[GoldSentence]:
    """A short clause for each active verb that follows its agent, and sometimes a fragment."""
    words = words_of(gold.sentence)
    for frame in gold.sentence.frames if gold.marks_spans else ():
        subject = next((argument for argument in frame.arguments if argument.role == "ARG0"), None)
        if not subject or not frame.score or not is_plain(frame, subject, words):
            continue
        (form,), factuality = generator.choices(list(_FORMS), list(_FORMS.values())), None
        if form in ("headline", "control") and words[subject.end - 1].lower() in _PRONOUNS:
            form = generator.choice(["order", "complement"])
        if form == "headline":
            new = _headline(frame, subject, words, generator)
        elif form == "order":
            new = [(frame.predicate, _base(frame).capitalize()), *_rest(frame, words), (None, ".")]
        elif form == "control":
            new = _controlled(frame, subject, words, generator)
        else:
            new, factuality = _complement(frame, subject, words, generator)
        if len(new) <= _LONGEST_CLAUSE:
            yield recast(gold, frame, new, factuality)
        if gold.marks_every_predicate and generator.random() < _FRAGMENTS:
            yield from _fragment(gold, frame, generator)


def as_passive(gold: GoldSentence) -> GoldSentence:
    """The sentence in the passive, if its one frame is agent, regular past tense and object."""
    if gold.marks_every_predicate or not gold.marks_spans or len(gold.sentence.frames) != 1:
        return gold
    (frame,), words = gold.sentence.frames, words_of(gold.sentence)
    verb = range(frame.predicate, frame.predicate + 1 + len(frame.particles))
    agent = next((a for a in frame.arguments if (a.role, a.end) == ("ARG0", verb.start)), None)
    patient = plain_object(frame, words)
    if not (agent and patient and is_plain(frame, agent, words)):
        return gold
    if (
        not words[frame.predicate].endswith("ed")
        or any(particle not in verb for particle in frame.particles)
        or any(argument.role in ("ARGM-NEG", "ARGM-MOD") for argument in frame.arguments)
    ):
        return gold
    by_phrase = [(word, words[word]) for word in range(agent.start, agent.end)]
    if (first := words[agent.start].lower()) in _PRONOUNS | _ARTICLES:
        by_phrase[0] = agent.start, _OBJECT_CASE.get(first, first)
    new: Rewriting = [
        *_capitalised([(word, words[word]) for word in range(patient.start, patient.end)]),
        (None, "were" if is_plural(patient, words) else "was"),
        *((word, words[word]) for word in verb),
        (None, "by"),
        *by_phrase,
        *((place, word) for place, word in _rest(frame, words) if (place or 0) >= patient.end),
        (None, "."),
    ]
    return _with_by_in_agent(recast(gold, frame, new, None))


def plain_object(frame: Frame, words: list[str]) -> Argument | None:
    """The patient, if it is a short noun phrase that directly follows the verb."""
    start = frame.predicate + 1 + len(frame.particles)
    patient = next((a for a in frame.arguments if (a.role, a.start) == ("ARG1", start)), None)
    phrase = [word.lower() for word in words[start : patient.end]] if patient else []
    is_short_noun_phrase = (
        0 < len(phrase) <= _LONGEST_SUBJECT
        and not phrase[0].endswith("ing")
        and phrase[-1] not in _PRONOUNS
        and (_LINKS | set(_OBJECT_CASE) | {",", '"'}).isdisjoint(phrase)
    )
    return patient if is_short_noun_phrase else None


def _with_by_in_agent(gold: GoldSentence) -> GoldSentence:
    (frame,) = gold.sentence.frames
    arguments = [
        argument_over(gold.sentence, a.role, a.start - 1, a.end, a.head, score=a.score)
        if a.role == "ARG0"
        else a
        for a in frame.arguments
    ]
    frame = replace(frame, arguments=tuple(sorted(arguments, key=lambda a: a.start)))
    return replace(gold, sentence=with_frames(gold.sentence, [frame]))


def is_plural(phrase: Argument, words: list[str]) -> bool:
    head = words[phrase.end - 1 if phrase.head is None else phrase.head].lower()
    return bool(re.search(r"[^su]s$|^(people|police|men|women|children)$", head))


def is_plain(frame: Frame, subject: Argument, words: list[str]) -> bool:
    word = words[frame.predicate].lower()
    # The frames' examples do not say which words are verbs.
    is_verb = frame.kind == "verb" or (
        frame.kind is None and word.endswith("ed") and word.startswith(_base(frame)[:-1])
    )
    numbered = [argument for argument in frame.arguments if argument.role in NUMBERED_ROLES]
    return (
        is_verb
        and _base(frame).isalpha()
        and subject.end <= frame.predicate
        and subject.end - subject.start <= _LONGEST_SUBJECT
        and all(argument is subject or argument.start > frame.predicate for argument in numbered)
        and not any(argument.role.startswith("C-") for argument in frame.arguments)
    )


def _base(frame: Frame) -> str:
    return frame.lemma.partition("_")[0]


def _rest(frame: Frame, words: list[str]) -> Rewriting:
    later = [w for a in frame.arguments for w in range(a.start, a.end) if a.role != "ARGM-NEG"]
    return [(w, words[w]) for w in sorted([*later, *frame.particles]) if w > frame.predicate]


def _headline(
    frame: Frame, subject: Argument, words: list[str], generator: random.Random
) -> Rewriting:
    (style,) = generator.choices(list(_HEADLINE_STYLES), list(_HEADLINE_STYLES.values()))
    is_terse, kept = generator.random() < _TERSE, set(frame.particles)
    for argument in frame.arguments:
        span = range(argument.start, argument.end)
        if argument is not subject and (
            argument.start < frame.predicate or argument.role == "ARGM-NEG"
        ):
            continue
        if not is_terse:
            kept.update(span)
        elif argument.role in NUMBERED_ROLES:
            is_phrase = len(span) <= 4 and _LINKS.isdisjoint(words[w].lower() for w in span)
            head = span[-1] if argument.head is None else argument.head
            kept.update([head] if is_phrase else span)
    is_bare = is_plural(subject, words) or style == "future"
    verb = _base(frame) if is_bare else third_person(_base(frame))
    kept = {word for word in kept if words[word].lower() not in _ARTICLES}
    kept.update(range(subject.start, subject.end) if style == "statement" else ())
    new: Rewriting = [
        *((word, words[word]) for word in sorted(kept) if word < frame.predicate),
        *[(None, "to")] * (style == "future"),
        (frame.predicate, verb),
        *((word, words[word]) for word in sorted(kept) if word > frame.predicate),
    ]
    if style != "statement" and generator.random() < 0.3:
        new = [(place, word[:1].upper() + word[1:]) for place, word in new]
    return [*_capitalised(new), *[(None, ".")] * (style == "statement" or generator.random() < 0.3)]


def _complement(
    frame: Frame, subject: Argument, words: list[str], generator: random.Random
) -> tuple[Rewriting, float]:
    is_gerund = words[frame.predicate].endswith("ing")
    before, factuality = generator.choice(
        list((_BEFORE_GERUND if is_gerund else _BEFORE_BASE).items())
    )
    return [
        *((word, words[word]) for word in range(subject.start, subject.end)),
        *((None, word) for word in before.split()),
        (frame.predicate, words[frame.predicate] if is_gerund else _base(frame)),
        *_rest(frame, words),
        (None, "."),
    ], factuality


def _controlled(
    frame: Frame, subject: Argument, words: list[str], generator: random.Random
) -> Rewriting:
    agent: Rewriting = [(word, words[word]) for word in range(subject.start, subject.end)]
    other: Rewriting = [(None, word) for word in generator.choice(_OTHER_PARTIES).split()]
    verbs = generator.choice([_SUBJECT_CONTROL, _OBJECT_CONTROL])
    first, second = (agent, other) if verbs is _SUBJECT_CONTROL else (other, agent)
    return [
        *_capitalised(first),
        *((None, word) for word in generator.choice(verbs).split()),
        *((place, word.lower() if word.lower() in _ARTICLES else word) for place, word in second),
        (None, "to"),
        (frame.predicate, _base(frame)),
        *_rest(frame, words),
        (None, "."),
    ]


def _fragment(gold: GoldSentence, frame: Frame, generator: random.Random) -> Iterator[GoldSentence]:
    """A noun phrase alone. Without these, headlines and orders teach that short text has a verb."""
    words = words_of(gold.sentence)
    argument = generator.choice([a for a in frame.arguments if a.role in NUMBERED_ROLES])
    span = range(argument.start, argument.end)
    kinds = {other.kind for other in gold.sentence.frames if other.predicate in span}
    is_phrase = (_LINKS | _PRONOUNS - _ARTICLES).isdisjoint(words[w].lower() for w in span)
    if is_phrase and len(span) <= _LONGEST_SUBJECT and kinds <= {"noun"}:
        is_terse = generator.random() < _TERSE
        new = [(w, words[w]) for w in span if not (is_terse and words[w].lower() in _ARTICLES)]
        stop = [(None, ".")] * (generator.random() < 0.5)
        if new:
            yield rewritten(replace(gold, rated_pairs=(), syntax=None), [*_capitalised(new), *stop])


def _capitalised(new: Rewriting) -> Rewriting:
    (place, word), *rest = new
    return [(place, word[:1].upper() + word[1:]), *rest]


def third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"([sxzo]|[cs]h)$", r"\1e", verb)) + "s"


def recast(
    gold: GoldSentence, frame: Frame, new: Rewriting, factuality: float | None
) -> GoldSentence:
    """The sentence in new words, with only that frame. Its other predicates become unknown."""
    as_verb = replace(frame, kind="verb", factuality=factuality)
    others = {other.predicate for other in gold.sentence.frames} - {frame.predicate}
    # Added words, such as "not" and "failed", have labels that nobody gave.
    is_whole = all(place is not None or word.lower() in (".", "to") for place, word in new)
    bare = replace(
        gold,
        sentence=with_frames(gold.sentence, [as_verb]),
        marks_every_predicate=is_whole and others.isdisjoint(place for place, _ in new),
        marks_every_argument=gold.marks_every_argument and (None, "not") not in new,
        rated_pairs=(),
        syntax=None,
        distributions=None,
    )
    return rewritten(bare, new)
