"""The measures of references and of parses, on documents small enough to count by eye."""

from collections import Counter
from dataclasses import replace

import pytest

from raysrl.annotations.metrics.counts import summed
from raysrl.annotations.metrics.references import (
    ResolvedDocument,
    count_references,
    reference_scores,
)
from raysrl.annotations.metrics.syntax import count_syntax, syntax_scores
from raysrl.core.annotation import (
    Frame,
    GoldSentence,
    GoldSyntax,
    Mention,
    Reference,
    Syntax,
    argument_over,
    sentence_from_words,
    with_frames,
)


def scored(text, mentions, marks, links):
    """`links` maps a pronoun's word to the words of its reference."""
    sentence = sentence_from_words(text.split())
    gold = GoldSentence(document="d", sentence=sentence, mentions=mentions, marks_mentions=marks)
    offsets, references = [(t.start, t.end) for t in sentence.tokens], {}
    for pronoun, (first, last) in links.items():
        start, end = offsets[first][0], offsets[last][1]
        references[offsets[pronoun][0]] = Reference(pronoun, text[start:end], start, end, 1)
    document = ResolvedDocument([gold], [offsets], references)
    return reference_scores(summed(count_references(document)))


@pytest.mark.parametrize(
    ("links", "precision", "recall"),
    [
        ({3: (1, 1), 7: (0, 1)}, 100, 100),
        ({3: (0, 0)}, 0, 0),  # It misses the head.
        ({3: (1, 1), 7: (3, 3)}, 50, 50),  # A pronoun is no answer.
        ({3: (1, 1), 5: (1, 1)}, 50, 50),  # This "it" stands for nothing.
        ({9: (11, 11)}, 100, 0),  # The noun comes later.
        ({3: (0, 12)}, 0, 0),  # Too long.
    ],
)
def test_a_reference_must_cover_a_nouns_head(links, precision, recall):
    text = "The pilot said he knew it upset him and her boss Ann too"
    mentions = [Mention(0, 0, 2, 1), Mention(0, 3, 4, 3), Mention(0, 7, 8, 7)]
    mentions += [Mention(1, 9, 10, 9), Mention(1, 11, 12, 11)]
    scores = scored(text, tuple(mentions), "all", links)
    assert (scores["all"]["precision"], scores["all"]["recall"]) == (precision, recall)
    assert set(scores) == {"all", "he"}


@pytest.mark.parametrize(
    ("reference", "correct", "predicted"),
    [((0, 0), 1, 1), ((3, 4), 1, 1), ((6, 7), 0, 1), ((7, 7), 0, 1), ((9, 9), 0, 0)],
)
def test_a_name_is_chosen_by_overlap_or_a_word_of_its_own(reference, correct, predicted):
    text = "Ann left , Ann Lee told Mary Lee and Lee that she won"
    mentions = Mention(0, 3, 5), Mention(2, 6, 8), Mention(0, 11, 12)
    scores = scored(text, mentions, "choice", {11: reference})["she"]
    assert (scores["correct"], scores["predicted"], scores["gold"]) == (correct, predicted, 1)


def test_conjuncts_are_scored_within_gold_arguments():
    sentence = sentence_from_words("Ann , Tom and Bill ran and hid".split())
    arguments = (argument_over(sentence, "ARG0", 0, 5, 0),)
    frame = Frame(predicate=5, lemma="run", sense=None, kind="verb", arguments=arguments)
    relations = tuple("nsubj punct conj cc conj root cc conj".split())
    tree = GoldSyntax(("X",) * 8, (5, 2, 0, 4, 0, -1, 7, 5), relations)
    gold = GoldSentence(document="d", sentence=with_frames(sentence, [frame]), syntax=tree)
    parse = Syntax(tree.tags, (5, 2, 0, 4, 2, -1, 7, 5), ("nsubj:pass", *relations[1:]))
    count_syntax(counts := Counter(), gold, replace(parse, relations=(*parse.relations[:7], "dep")))
    scores = syntax_scores(counts)
    assert (scores["uas"], scores["las"]) == (87.5, 75)
    assert (scores["conjuncts"]["precision"], scores["conjuncts"]["recall"]) == (100, 50)
