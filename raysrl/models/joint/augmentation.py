"""From labelled sentences, derives the kinds of text that users bring and edited text lacks."""

import random
from collections.abc import Iterator, Sequence
from itertools import groupby

from raysrl.core.annotation import Frame, GoldSentence, words_of
from raysrl.core.rewriting import joined, rewritten
from raysrl.models.joint.clauses import as_passive, derived_clauses
from raysrl.models.joint.config import JointConfig
from raysrl.models.joint.displaced import displaced_clauses

_UNSPOKEN = frozenset(".,;:!?…\"“”‘’'`()[]{}-–—*")
_STOPS = frozenset(".!?…")
# The others may be prepositions, which stay where they are: "come across the road".
_MOVABLE = frozenset({"up", "down", "out", "off", "back", "away"})
# These begin a clause or a prepositional phrase, which no particle moves past.
_NOT_NOUN_PHRASES = frozenset(
    {"that", "what", "who", "why", "how", "where", "when", "whether", "if", "to", "as", "like"}
    | {"of", "on", "in", "at", "for", "from", "with", "about", "into", "by", "being"}
)
_LONGEST_OBJECT, _MOST_JOINED, _LONGEST_JOINED = 4, 4, 60


def augmented(
    golds: Sequence[GoldSentence], config: JointConfig, generator: random.Random
) -> list[GoldSentence]:
    """The batch, perhaps rewritten. All of it takes one form, to keep its lengths alike."""
    golds = [with_particle_shifted(gold, config.particle_shift, generator) for gold in golds]
    if config.passives:
        golds = [as_passive(g) if generator.random() < config.passives else g for g in golds]
    if not (config.clauses or config.displaced or config.transcripts or config.run_ons):
        return golds
    draw = generator.random()
    if (draw := draw - config.clauses) < 0:
        return [clause for gold in golds for clause in derived_clauses(gold, generator)] or golds
    if (draw := draw - config.displaced) < 0:
        return [new for gold in golds for new in displaced_clauses(gold, generator)] or golds
    if (draw := draw - config.transcripts) < 0:
        return list(_run_together(list(map(as_transcript, golds)), generator))
    if draw < config.run_ons:
        stopless = [_without_stop(gold) if generator.random() < 0.7 else gold for gold in golds]
        return list(_run_together(stopless, generator))
    return golds


def as_transcript(gold: GoldSentence) -> GoldSentence:
    words = enumerate(words_of(gold.sentence))
    spoken = [(place, word.lower()) for place, word in words if not _UNSPOKEN.issuperset(word)]
    return rewritten(gold, spoken) if spoken else gold


def with_particle_shifted(
    gold: GoldSentence, chance: float, generator: random.Random
) -> GoldSentence:
    """By that chance, "turn off the tap" becomes "turn the tap off"."""
    for frame in gold.sentence.frames if chance else ():
        if (end := _end_of_object(frame, gold)) and generator.random() < chance:
            words, at = list(enumerate(words_of(gold.sentence))), frame.predicate + 1
            return rewritten(gold, [*words[:at], *words[at + 1 : end], words[at], *words[end:]])
    return gold


def _without_stop(gold: GoldSentence) -> GoldSentence:
    words = list(enumerate(words_of(gold.sentence)))
    return rewritten(gold, words[:-1]) if words[1:] and _STOPS.issuperset(words[-1][1]) else gold


def _run_together(golds: list[GoldSentence], generator: random.Random) -> Iterator[GoldSentence]:
    def layers(gold: GoldSentence) -> tuple[bool, ...]:
        marks = gold.marks_every_predicate, gold.marks_every_argument, gold.marks_spans
        return *marks, gold.is_silver, bool(gold.syntax), bool(gold.distributions)

    longest = max(len(gold.sentence.tokens) for gold in golds)
    count = generator.randint(2, _MOST_JOINED)
    count = max(1, min(count, _LONGEST_JOINED // longest))
    for _, alike in groupby(sorted(golds, key=layers), layers):
        group = list(alike)
        yield from (joined(group[start : start + count]) for start in range(0, len(group), count))


def _end_of_object(frame: Frame, gold: GoldSentence) -> int | None:
    particle, tokens = frame.predicate + 1, gold.sentence.tokens
    if frame.particles != (particle,) or tokens[particle].text not in _MOVABLE:
        return None
    ends = (a.end for a in frame.arguments if (a.role, a.start) == ("ARG1", particle + 1))
    end = next(ends, None)
    if not end or tokens[particle + 1].text in _NOT_NOUN_PHRASES:
        return None
    stay_whole = all(
        argument.end <= particle
        or argument.start >= end
        or (argument.start <= particle and end <= argument.end)
        or (particle < argument.start and argument.end <= end)
        for other in gold.sentence.frames
        for argument in other.arguments
    )
    return end if stay_whole and end - particle - 1 <= _LONGEST_OBJECT else None
