"""Recasts a labelled clause so that an argument is shared with other verbs, or lies far away.

The treebank has few such sentences, and news, law and Wikipedia have many.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from raysrl.core.annotation import (
    Argument,
    Frame,
    GoldSentence,
    argument_over,
    with_frames,
    words_of,
)
from raysrl.core.rewriting import Rewriting
from raysrl.models.joint.clauses import is_plain, is_plural, plain_object, recast, third_person

# The words that are added around a clause. All are model-written, and get no labels.
_TRANSITIVE_VERBS = (
    "build review design test examine manage select store check collect control develop produce "
    "create prepare use obtain identify assess maintain modify distribute record publish approve "
    "monitor locate study restore promote protect remove replace support update"
).split()
_MODALS = ["will", "may", "can", "must", "should", "could", "would", "shall"]
_ADVERBS = ["then", "later", "also", "eventually", "soon", "often"]
_EVENTS = [
    *("arrived early", "returned in May", "came back", "moved north", "stepped in", "waited"),
    *("acted quickly", "left the city", "changed course", "held a meeting", "went home"),
]
_PARTICIPLES = ["raising doubts", "causing delays", "ending the dispute", "breaking the record"]
_CONTROL = [
    *("decided to", "agreed to", "set out to", "chose to", "intended to", "was forced to"),
    *("had the chance to", "received permission to", "was awarded funds to", "made a plan to"),
    *("was given a week to", "got a loan to", "had no right to", "raised money to"),
]
_ASIDES = [
    *("who had waited for months", "which was under pressure", "who lived nearby at the time"),
    *("after a long delay", "despite the cost", "having heard the news", "known for caution"),
]
_RAISING = ["hoped to", "was supposed to", "had promised to", "tried to", "seemed likely to"]
_BRIDGES = ["officials say", "we thought", "critics believe", "the report claimed", "I heard"]
_ENDINGS = ["is here", "disappeared", "was new", "remains unknown", "came last", "lasted a year"]
_DETERMINERS = frozenset("a an the its his her their my your our this that these those".split())
_PLURAL_PRONOUNS = frozenset({"i", "you", "we", "they"})
_LONGEST = 28


class _Clause(NamedTuple):
    """The parts of a clause, each as words with the places that they had."""

    subject: Rewriting
    verb: int
    object: Rewriting
    base: str
    finite: str
    gerund: str | None
    is_plural: bool


def displaced_clauses(gold: GoldSentence, generator: random.Random) -> Iterator[GoldSentence]:
    """One sentence for each active verb with its agent before it and its patient just after."""
    words = words_of(gold.sentence)
    for frame in gold.sentence.frames if gold.marks_spans else ():
        subject = next((argument for argument in frame.arguments if argument.role == "ARG0"), None)
        if not (subject and frame.score and is_plain(frame, subject, words)) or frame.particles:
            continue
        if not (patient := plain_object(frame, words)):
            continue
        form = generator.choice([_shared_object, _shared_subject, _controlled, _relative])
        new = form(_clause(frame, subject, patient, words), generator)
        (place, first), *rest = new
        if len(new) < _LONGEST:
            core = replace(frame, arguments=(subject, patient))
            sentence = [(place, first[:1].upper() + first[1:]), *rest, (None, ".")]
            yield _with_added_roles(recast(gold, core, sentence, None), sentence)


def _clause(frame: Frame, subject: Argument, patient: Argument, words: list[str]) -> _Clause:
    def phrase(argument: Argument) -> Rewriting:
        first = words[argument.start]
        first = first.lower() if first.lower() in _DETERMINERS else first
        rest = range(argument.start + 1, argument.end)
        return [(argument.start, first), *((place, words[place]) for place in rest)]

    word, base = words[frame.predicate].lower(), frame.lemma.partition("_")[0]
    takes_base = is_plural(subject, words) or words[subject.end - 1].lower() in _PLURAL_PRONOUNS
    finite = word if word.endswith("ed") else base if takes_base else third_person(base)
    gerund = word if word.endswith("ing") and word != base else None
    return _Clause(
        phrase(subject), frame.predicate, phrase(patient), base, finite, gerund, takes_base
    )


def _added(text: str) -> Rewriting:
    return [(None, word) for word in text.split()]


def _shared_object(clause: _Clause, generator: random.Random) -> Rewriting:
    """As in: The baker makes, sells and stores a loaf."""
    has_modal = generator.random() < 0.4
    form = clause.base if has_modal else clause.finite
    others = generator.sample(_TRANSITIVE_VERBS, generator.choice([1, 1, 2, 3]))
    if form != clause.base:
        others = [_past(verb) if form.endswith("ed") else third_person(verb) for verb in others]
    verbs: list[tuple[int | None, str]] = [(None, verb) for verb in others]
    verbs.insert(generator.randrange(len(verbs) + 1), (clause.verb, form))
    listed = [word for verb in verbs[:-1] for word in (verb, (None, ","))][:-1]
    link = generator.choice(["and", "and", "or"])
    if verbs[-1][0] is None and generator.random() < 0.2:
        link += " " + generator.choice(_ADVERBS)
    modal = _added(generator.choice(_MODALS)) if has_modal else []
    return [*clause.subject, *modal, *listed, *_added(link), verbs[-1], *clause.object]


def _shared_subject(clause: _Clause, generator: random.Random) -> Rewriting:
    """As in: The baker came back, causing delays and selling a loaf."""
    event, later_event = generator.sample(_EVENTS, 2)
    if clause.gerund:
        link = generator.choice(["", f"{generator.choice(_PARTICIPLES)} and"])
        before, verb = f"{event} , {link}", clause.gerund
    else:
        link = generator.choice(["", f", {later_event}"])
        before, verb = f"{event} {link} {generator.choice(['and', 'but'])}", clause.finite
    return [*clause.subject, *_added(before), (clause.verb, verb), *clause.object]


def _controlled(clause: _Clause, generator: random.Random) -> Rewriting:
    """As in: The baker, despite the cost, decided to sell a loaf."""
    aside = f", {generator.choice(_ASIDES)} ," if generator.random() < 0.5 else ""
    before = _agreeing(f"{aside} {generator.choice(_CONTROL)}", clause)
    return [*clause.subject, *before, (clause.verb, clause.base), *clause.object]


def _relative(clause: _Clause, generator: random.Random) -> Rewriting:
    """As in: A loaf that we thought the baker sold disappeared."""
    bridge = _added(generator.choice(_BRIDGES)) if generator.random() < 0.35 else []
    raising = _agreeing(generator.choice(_RAISING), clause) if generator.random() < 0.45 else []
    return [
        *clause.object,
        *_added(generator.choice(["that", "which", "that", ""])),
        *bridge,
        *clause.subject,
        *raising,
        (clause.verb, clause.base if raising else clause.finite),
        *_added(generator.choice(_ENDINGS)),
    ]


def _agreeing(text: str, clause: _Clause) -> Rewriting:
    return _added(text.replace("was ", "were ") if clause.is_plural else text)


def _past(verb: str) -> str:
    irregular = {"build": "built", "control": "controlled"}
    stem = verb[:-1] + "i" if verb.endswith("y") else verb.removesuffix("e")
    return irregular.get(verb, stem + "ed")


def _with_added_roles(gold: GoldSentence, new: Rewriting) -> GoldSentence:
    """An added modal is the verb's `ARGM-MOD`, and an added relative pronoun its `R-ARG1`."""
    (frame,) = gold.sentence.frames
    arguments = list(frame.arguments)
    for argument in frame.arguments:
        place, word = new[argument.end]
        is_modal = argument.role == "ARG0" and word in _MODALS
        if place is None and (is_modal or (argument.role == "ARG1" and word in ("that", "which"))):
            role, at = "ARGM-MOD" if is_modal else "R-ARG1", argument.end
            arguments.append(argument_over(gold.sentence, role, at, at + 1, at))
    frame = replace(frame, arguments=tuple(sorted(arguments, key=lambda argument: argument.start)))
    return replace(gold, sentence=with_frames(gold.sentence, [frame]))
