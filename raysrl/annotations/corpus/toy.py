"""A tiny generated corpus, so that training can be tried with no download."""

import random
import zlib
from dataclasses import replace

from raysrl.core.annotation import (
    Frame,
    GoldSentence,
    RatedPair,
    argument_over,
    sentence_from_words,
)
from raysrl.core.lexicon import Alias, Lexicon, Role, Roleset

SPLITS = {"toy:train": 600, "toy:dev": 80, "toy:gate": 200}

_PEOPLE = ("pilot", "farmer", "nurse", "tailor", "child")
_FORCES = ("wind", "flood", "truck")
_THINGS = ("gate", "ladder", "barrel", "cart", "lamp")
_TIMES = (("yesterday",), ("at", "dawn"), ("last", "week"))
# Sense: its past tense, its particle and its definition.
_VERBS = {
    "push.01": ("pushed", None, "press on something to move it"),
    "lift.01": ("lifted", None, "raise something"),
    "turn.01": ("turned", None, "rotate something"),
    "turn_over.12": ("turned", "over", "put something upside down"),
}


def toy_lexicon() -> Lexicon:
    roles = {"ARG0": Role("what acts", "PAG"), "ARG1": Role("what is moved", "PPT")}
    return {
        sense: Roleset(sense, definition, (Alias(sense.partition(".")[0], "v"),), roles)
        for sense, (_, _, definition) in _VERBS.items()
    }


def toy_split(split: str) -> list[GoldSentence]:
    generator = random.Random(split)
    golds: list[GoldSentence] = []
    while len(golds) < SPLITS[split]:
        gold = _sentence(generator, f"{split}/{len(golds)}")
        # There are few possible sentences, so each belongs to one split only.
        owner = zlib.crc32(gold.sentence.text.encode()) % 6
        if split == {0: "toy:dev", 1: "toy:gate"}.get(owner, "toy:train"):
            golds.append(gold)
    return golds


def _sentence(generator: random.Random, document: str) -> GoldSentence:
    actor, thing = generator.choice(_PEOPLE + _FORCES), generator.choice(_THINGS)
    if generator.random() < 0.1:
        bare = sentence_from_words(["The", actor, "and", "the", thing, "."])
        return GoldSentence(document=document, sentence=bare)

    sense = generator.choice(list(_VERBS))
    verb, particle, _ = _VERBS[sense]
    words = ["The", actor, verb, "the", thing, *([particle] if particle else [])]
    spans = [("ARG0", 0, 2), ("ARG1", 3, 5)]
    if generator.random() < 0.5:
        time = generator.choice(_TIMES)
        spans.append(("ARGM-TMP", len(words), len(words) + len(time)))
        words += time
    sentence = sentence_from_words([*words, "."])
    frame = Frame(
        predicate=2,
        particles=(5,) if particle else (),
        lemma=verb.removesuffix("ed"),
        sense=sense,
        kind="verb",
        arguments=tuple(argument_over(sentence, *span, head=span[2] - 1) for span in spans),
    )
    volition = 5.0 if actor in _PEOPLE else 1.0
    return GoldSentence(
        document=document,
        sentence=replace(sentence, frames=(frame,)),
        rated_pairs=(
            RatedPair(2, 1, {"change_of_location": 2.0, "volition": volition}),
            RatedPair(2, 4, {"change_of_location": 5.0, "volition": 1.0}),
        ),
    )
