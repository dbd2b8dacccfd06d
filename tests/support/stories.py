"""Generated stories with trees and marked mentions, and toy models that learn from them."""

import random
from dataclasses import replace

from raysrl.annotations.corpus.splits import load_gold
from raysrl.core.annotation import GoldSentence, GoldSyntax, Mention, sentence_from_words

MEN, WOMEN, THINGS = ("Tom", "Bill", "Karl"), ("Ann", "Mary", "Rose"), ("lamp", "gate", "cart")
VERBS = ("lifted", "pushed", "turned")
# Each shape's tags, parents and relations.
NAMED = "NNP VBD DT NN .", (1, -1, 3, 1, 1), "nsubj root det obj punct"
PRONOUNS = "PRP VBD PRP .", (1, -1, 1, 1), "nsubj root obj punct"
WEATHER = "PRP VBD .", (1, -1, 1), "expl root punct"


def story(name):
    """Names and things, then "He" or "She" for the last of each, and "it" for the last thing."""
    choose, golds, last = random.Random(name).choice, [], {}
    entity = [*MEN, *WOMEN, *THINGS].index
    for _ in range(10):
        shape = choose([NAMED, NAMED, PRONOUNS, PRONOUNS, WEATHER] if last else [NAMED])
        if shape is NAMED:
            person, thing = choose(MEN + WOMEN), choose(THINGS)
            last |= {"He" if person in MEN else "She": person, "it": thing}
            words = [person, choose(VERBS), "the", thing, "."]
            mentions = Mention(entity(person), 0, 1, 0), Mention(entity(thing), 2, 4, 3)
        elif shape is PRONOUNS:
            words = [choose(sorted(last.keys() - {"it"})), choose(VERBS), "it", "."]
            mentions = tuple(Mention(entity(last[words[w]]), w, w + 1, w) for w in (0, 2))
        else:
            words, mentions = ["It", "rained", "."], ()
        tags, parents, relations = shape
        golds.append(
            GoldSentence(
                document=name,
                sentence=sentence_from_words(words, [True] * (len(words) - 2) + [False] * 2),
                marks_every_predicate=False,
                syntax=GoldSyntax(tuple(tags.split()), parents, tuple(relations.split())),
                mentions=mentions,
                marks_mentions="all",
            )
        )
    return golds


def text_of(golds):
    return " ".join(gold.sentence.text for gold in golds)


def read_gold(name):
    """`stories-N` is that many stories, and `trees-N` the same with no mentions."""
    kind, _, count = name.partition("-")
    if kind not in ("stories", "trees"):
        return load_gold(name)
    golds = [gold for number in range(int(count)) for gold in story(f"{count}/{number}")]
    if kind == "trees":
        return [replace(gold, mentions=(), marks_mentions="none") for gold in golds]
    return golds
