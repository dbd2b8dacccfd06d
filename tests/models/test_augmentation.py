"""Text that is derived from a labelled sentence keeps its labels."""

import io
import random
from collections import Counter
from dataclasses import replace
from itertools import accumulate, pairwise

import pytest

from raysrl.annotations.formats.conllu import read_trees
from raysrl.core.annotation import (
    Distributions,
    Frame,
    GoldSentence,
    GoldSyntax,
    RatedPair,
    argument_over,
    sentence_from_words,
    with_frames,
    words_of,
)
from raysrl.core.rewriting import joined
from raysrl.inference.bundle import STARTER
from raysrl.inference.locating import locate_bundle
from raysrl.models.architectures import architecture_of, blank_network
from raysrl.models.joint.augmentation import as_transcript, with_particle_shifted
from raysrl.models.joint.clauses import as_passive, derived_clauses
from raysrl.models.joint.displaced import displaced_clauses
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
            syntax=GoldSyntax(words, tuple(generator.choices(range(-1, 12), k=12)), words[::-1]),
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


def test_displaced_arguments_keep_their_roles_and_added_words_get_theirs():
    generator, forms = random.Random(1), Counter()
    for _ in range(400):
        (gold,) = displaced_clauses(sold(), generator)
        (frame,), words = gold.sentence.frames, words_of(gold.sentence)
        roles = {argument.role: argument for argument in frame.arguments}
        assert words[frame.predicate] in ("sell", "sells")
        assert not gold.marks_every_predicate
        assert roles.pop("ARG0").text.lower() == "the old baker"
        patient = roles.pop("ARG1")
        assert patient.text.lower() == "a loaf"
        has_pronoun = patient.start == 0 and words[2] in ("that", "which")
        assert ("R-ARG1" in roles) == has_pronoun
        forms.update([*roles, "shared"] if patient.start > frame.predicate + 1 else roles.keys())
    assert forms.keys() == {"R-ARG1", "ARGM-MOD", "shared"}


def test_enhanced_subjects_and_objects_are_read_and_follow_their_words():
    rows = [
        "1 Ann _ _ NNP _ 3 nsubj 3:nsubj|5:nsubj:xsubj _",
        "2 , _ _ , _ 3 punct 3:punct _",
        "3 tried _ _ VBD _ 0 root 0:root _",
        "4 to _ _ TO _ 5 mark 5:mark _",
        "5 sell _ _ VB _ 3 xcomp 3:xcomp _",
        "6 it _ _ PRP _ 5 obj 5:obj|5.1:obj _",
    ]
    (tree,) = read_trees(io.BytesIO("\n".join(rows).replace(" ", "\t").encode()))
    assert (tree.syntax.subjects, tree.syntax.objects) == (
        (-1, -1, 0, -1, 0, -1),
        (-1,) * 4 + (5, -1),
    )
    gold = GoldSentence(document="d", sentence=tree.sentence, syntax=tree.syntax)
    twice = joined([as_transcript(gold)] * 2).syntax
    assert (twice.subjects[5:], twice.objects[5:]) == ((-1, 5, -1, 5, -1), (-1, -1, -1, 9, -1))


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


def example(text):
    """Parts between bars are a role and its words, or the verb and its particle after a V."""
    parts = [part.split() for part in text.split("|")]
    sentence = sentence_from_words([word for _, *words in parts for word in words])
    starts = [0, *accumulate(len(part) - 1 for part in parts)]
    spans = {part[0]: range(*ends) for part, ends in zip(parts, pairwise(starts), strict=True)}
    verb, *particles = spans.pop("V")
    frame = Frame(
        predicate=verb,
        particles=tuple(particles),
        lemma="x",
        sense="x.01",
        kind="verb",
        arguments=tuple(
            argument_over(sentence, r, s.start, s.stop, None) for r, s in spans.items()
        ),
    )
    sentence = with_frames(sentence, [frame])
    return GoldSentence(document="d", sentence=sentence, marks_every_predicate=False)


@pytest.mark.parametrize(
    ("active", "passive"),
    [
        (
            "ARG0 The crew|V painted|ARG1 the hull|ARGM-TMP in May",
            "ARG1 The hull|V was painted|ARG0 by the crew|ARGM-TMP in May",
        ),
        (
            "ARGM-TMP Then|ARG0 she|V wrapped up|ARG1 two parcels",
            "ARG1 Two parcels|V were wrapped up|ARG0 by her",
        ),
    ],
)
def test_a_passive_keeps_its_sense_and_gives_by_to_its_agent(active, passive):
    derived = as_passive(example(active))
    parts = [part.split(" ", 1) for part in passive.split("|")]
    (frame,) = derived.sentence.frames
    assert derived.sentence.text == " ".join(words for _, words in parts) + " ."
    assert [[a.role, a.text] for a in frame.arguments] == [p for p in parts if p[0] != "V"]
    assert (frame.sense, words_of(derived.sentence)[frame.predicate][-2:]) == ("x.01", "ed")
    assert not derived.marks_every_predicate


@pytest.mark.parametrize(
    "gold",
    [
        example("ARG0 She|V took|ARG1 the van"),
        example("ARG0 She|V decided|ARG1 to leave"),
        example("ARG0 She|V enjoyed|ARG1 sailing boats"),
        example("ARG0 She|V thanked|ARG1 them"),
        example("ARGM-NEG Never|ARG0 she|V painted|ARG1 the hull"),
        replace(example("ARG0 She|V painted|ARG1 the hull"), marks_every_predicate=True),
    ],
)
def test_a_clause_stays_active_if_its_passive_would_be_wrong_or_lose_labels(gold):
    assert as_passive(gold) is gold


def test_a_rating_is_moved_to_agree_with_its_status_before_it_is_learned():
    sentence = sentence_from_words("Nobody sold a loaf .".split())
    roles = (argument_over(sentence, "ARG0", 0, 1, 0), argument_over(sentence, "ARG1", 2, 4, 3))
    frame = Frame(
        predicate=1, lemma="sell", sense="sell.01", kind="verb", arguments=roles, factuality=1
    )
    gold = GoldSentence(document="d", sentence=with_frames(sentence, [frame]))
    spec = locate_bundle(str(STARTER)).load().spec
    batcher = architecture_of(spec).builder.learner(spec, blank_network(spec), [gold]).batcher
    (target,) = batcher([gold], random.Random(1))["factuality"]["values"]
    assert target < 0
