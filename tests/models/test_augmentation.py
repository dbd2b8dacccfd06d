"""Text that is derived from a labelled sentence keeps its labels."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from raysrl.annotation import (
    Distributions,
    Frame,
    GoldSentence,
    RatedPair,
    Syntax,
    argument_over,
    sentence_from_words,
    with_frames,
    words_of,
)
from raysrl.models.joint.augmentation import as_transcript, with_particle_shifted
from raysrl.models.joint.clauses import derived_clauses
from raysrl.models.joint.rewriting import joined
from tests.support.annotations import random_gold


def phrasal(text, end):
    """The second word is the verb, the third its particle, and its object runs up to `end`."""
    sentence = sentence_from_words(text.split())
    arguments = (
        argument_over(sentence, "ARG0", 0, 1, 0),
        argument_over(sentence, "ARG1", 3, end, 4),
    )
    frame = Frame(
        predicate=1, particles=(2,), lemma="x", sense=None, kind="verb", arguments=arguments
    )
    return GoldSentence(document="d", sentence=with_frames(sentence, [frame]))


def labels_by_word(gold):
    words, tree = words_of(gold.sentence), gold.syntax
    frames = [
        (
            words[frame.predicate],
            {words[each] for each in frame.particles},
            [(a.role, set(words[a.start : a.end]), words[a.head]) for a in frame.arguments],
        )
        for frame in gold.sentence.frames
    ]
    parents = [[*words, "root"][parent] for parent in tree.parents]
    pairs = [(words[pair.predicate], words[pair.head]) for pair in gold.rated_pairs]
    return frames, set(zip(words, tree.tags, parents, tree.relations, strict=True)), pairs


def test_every_layer_of_labels_follows_its_words():
    generator, outcomes = random.Random(1), Counter()
    for _ in range(1000):
        others = random_gold(generator).sentence.frames
        gold = phrasal("Ann turned off the old tap a b c d e f", generator.randint(5, 7))
        words = tuple(words_of(gold.sentence))
        gold = replace(
            gold,
            sentence=with_frames(gold.sentence, [*gold.sentence.frames, *others]),
            rated_pairs=(RatedPair(*generator.sample(range(12), 2), {}),),
            syntax=Syntax(words, tuple(generator.choices(range(-1, 12), k=12)), words[::-1]),
        )
        shifted = with_particle_shifted(gold, 1, generator)
        assert labels_by_word(shifted) == labels_by_word(gold)
        if shifted is not gold:
            (particle,) = shifted.sentence.frames[0].particles
            assert particle == shifted.sentence.frames[0].arguments[1].end
        outcomes[shifted is gold] += 1
    assert min(outcomes[True], outcomes[False]) > 100


@pytest.mark.parametrize(
    ("text", "end", "chance"),
    [
        ("Ann came across the road", 5, 1),
        ("Ann found out who knocked", 5, 1),
        ("Ann turned off the very old brass tap", 8, 1),
        ("Ann turned off the tap", 5, 0),
    ],
)
def test_a_particle_stays_where_english_keeps_it(text, end, chance):
    gold = phrasal(text, end)
    assert with_particle_shifted(gold, chance, random.Random(1)) is gold


def sold():
    sentence = sentence_from_words(["The", "old", "baker", "has", "sold", "a", "loaf", "."])
    arguments = (argument_over(sentence, "ARG0", 0, 3, 2), argument_over(sentence, "ARG1", 5, 7, 6))
    frames = [
        Frame(predicate=3, lemma="have", sense="have.01", kind="auxiliary"),
        Frame(predicate=4, lemma="sell", sense="sell.01", kind="verb", arguments=arguments),
    ]
    stored = Distributions([(4, "verb", 0.9)], [(4, "sell.01", 0.8)], [(4, "ARG1", 5, 8, 0.3)])
    return GoldSentence(document="d", sentence=with_frames(sentence, frames), distributions=stored)


def test_a_transcript_of_two_sentences_keeps_their_frames_and_distributions():
    gold = joined([as_transcript(sold())] * 2)
    assert gold.sentence.text == "the old baker has sold a loaf the old baker has sold a loaf"
    last = gold.sentence.frames[-1]
    assert (last.predicate, [(a.start, a.end, a.head) for a in last.arguments]) == (
        11,
        [(7, 10, 9), (12, 14, 13)],
    )
    assert gold.distributions.spans == [(4, "ARG1", 5, 7, 0.3), (11, "ARG1", 12, 14, 0.3)]


def derived_from(gold):
    return [each for seed in range(2000) for each in derived_clauses(gold, random.Random(seed))]


def test_a_clause_becomes_a_headline_an_order_or_a_complement():
    derived = {
        each.sentence.text: ([a.text for a in frame.arguments], frame.factuality)
        for each in derived_from(sold())
        for frame in each.sentence.frames
    }
    assert derived["Baker sells loaf"] == (["Baker", "loaf"], None)
    assert derived["Old baker sells loaf"] == (["Old baker", "loaf"], None)
    assert derived["Baker to sell loaf"] == (["Baker", "loaf"], None)
    assert derived["The old baker sells loaf ."] == (["The old baker", "loaf"], None)
    assert derived["Sell a loaf ."] == (["a loaf"], None)
    assert derived["The old baker failed to sell a loaf ."] == (["The old baker", "a loaf"], -0.8)


def test_a_controlled_verb_keeps_its_agent_on_either_side_of_the_other_verb():
    derived = {each.sentence.text: each for each in derived_from(sold())}
    for verb, place in (("promised", 0), ("told", -1)):
        texts = [text for text in derived if f" {verb} " in text]
        assert texts
        for text in texts:
            (frame,) = derived[text].sentence.frames
            parties = (
                text.removesuffix(" to sell a loaf .").replace(" had ", " ").split(f" {verb} ")
            )
            assert frame.arguments[0].text == parties[place]
            assert parties[place].lower() == "the old baker"
            assert not derived[text].marks_every_predicate


def test_a_noun_phrase_alone_has_no_predicate():
    fragments = [each for each in derived_from(sold()) if not each.sentence.frames]
    texts = {each.sentence.text.removesuffix(" .") for each in fragments}
    assert texts == {"The old baker", "Old baker", "A loaf", "Loaf"}
    assert all(each.marks_every_predicate and not each.distributions.kinds for each in fragments)
    unsure = replace(sold(), marks_every_predicate=False)
    assert all(each.sentence.frames for each in derived_from(unsure))
