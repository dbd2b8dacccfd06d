"""Turns "turn off the tap" into "turn the tap off", an order that edited text seldom shows."""

import random
from dataclasses import replace

from raysrl.annotation import (
    Frame,
    GoldSentence,
    Syntax,
    argument_over,
    sentence_from_words,
    with_frames,
    words_of,
)

# The others may be prepositions, which stay where they are: "come across the road".
_MOVABLE = frozenset({"up", "down", "out", "off", "back", "away"})
# These begin a clause or a prepositional phrase, which no particle moves past.
_NOT_NOUN_PHRASES = frozenset(
    {"that", "what", "who", "why", "how", "where", "when", "whether", "if", "to", "as", "like"}
    | {"of", "on", "in", "at", "for", "from", "with", "about", "into", "by", "being"}
)
_LONGEST_OBJECT = 4


def with_particle_shifted(
    gold: GoldSentence, chance: float, generator: random.Random
) -> GoldSentence:
    """By that chance, the sentence with a particle moved past its object, and the same labels."""
    for frame in gold.sentence.frames if chance else ():
        if (end := _end_of_object(frame, gold)) and generator.random() < chance:
            return _moved(gold, frame.predicate + 1, end)
    return gold


def _end_of_object(frame: Frame, gold: GoldSentence) -> int | None:
    particle, tokens = frame.predicate + 1, gold.sentence.tokens
    if frame.particles != (particle,) or tokens[particle].text not in _MOVABLE:
        return None
    end = next(
        (each.end for each in frame.arguments if (each.role, each.start) == ("ARG1", particle + 1)),
        None,
    )
    if not end or tokens[particle + 1].text in _NOT_NOUN_PHRASES:
        return None
    stay_whole = all(
        each.end <= particle
        or each.start >= end
        or (each.start <= particle and end <= each.end)
        or (particle < each.start and each.end <= end)
        for other in gold.sentence.frames
        for each in other.arguments
    )
    return end if stay_whole and end - particle - 1 <= _LONGEST_OBJECT else None


def _moved(gold: GoldSentence, particle: int, end: int) -> GoldSentence:
    words = words_of(gold.sentence)
    order = [*range(particle), *range(particle + 1, end), particle, *range(end, len(words))]
    new = {old: place for place, old in enumerate(order)}
    sentence = sentence_from_words([words[old] for old in order])

    def span(start: int, stop: int) -> tuple[int, int]:
        first = min(new[word] for word in range(start, stop))
        return first, first + stop - start

    frames = [
        replace(
            frame,
            predicate=new[frame.predicate],
            particles=tuple(sorted(new[word] for word in frame.particles)),
            arguments=tuple(
                argument_over(
                    sentence,
                    each.role,
                    *span(each.start, each.end),
                    None if each.head is None else new[each.head],
                    score=each.score,
                )
                for each in frame.arguments
            ),
        )
        for frame in gold.sentence.frames
    ]
    pairs = tuple(
        replace(p, predicate=new[p.predicate], head=new[p.head], span=p.span and span(*p.span))
        for p in gold.rated_pairs
    )
    tree = gold.syntax and Syntax(
        tuple(gold.syntax.tags[old] for old in order),
        tuple(new.get(gold.syntax.parents[old], -1) for old in order),
        tuple(gold.syntax.relations[old] for old in order),
    )
    return replace(gold, sentence=with_frames(sentence, frames), rated_pairs=pairs, syntax=tree)
