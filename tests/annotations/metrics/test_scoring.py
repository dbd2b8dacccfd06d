import json
import random
from collections import Counter

import numpy as np
import pytest

from raysrl.annotations.corpus.alignment import aligned_sentences
from raysrl.annotations.metrics.bootstrap import resampled_gains
from raysrl.annotations.metrics.counts import precision_recall_f1
from raysrl.annotations.metrics.frames import count_frames, frame_scores
from raysrl.annotations.metrics.proto_roles import count_ratings, proto_role_scores
from raysrl.core.annotation import Frame, RatedPair, argument_over, sentence_from_words

SENTENCE = sentence_from_words(["word"] * 200)


def frame(predicate, *spans, sense="go.01"):
    arguments = tuple(argument_over(SENTENCE, *span, head=span[1]) for span in spans)
    return Frame(predicate=predicate, lemma="go", sense=sense, kind="verb", arguments=arguments)


def test_span_counts_match_the_official_scorer(reference_data):
    folder, counts = reference_data / "scoring", Counter()
    files = (str(folder / f"{name}.conll05") for name in ("gold", "system"))
    for gold, system in aligned_sentences(*files, "conll05", "conll05"):
        count_frames(counts, gold.sentence.frames, system.sentence.frames, ["spans"])
    ours = precision_recall_f1(counts, "spans")
    official = json.loads((folder / "expected.json").read_text())["conll05"]
    assert ours["correct"] == official["correct"]
    assert ours["predicted"] - ours["correct"] == official["excess"]
    assert ours["gold"] - ours["correct"] == official["missed"]


def test_a_split_argument_counts_once_and_a_missed_predicate_loses_its_spans():
    gold = [frame(2, ("ARG1", 0, 2), ("C-ARG1", 3, 5), ("ARG0", 6, 7)), frame(9, ("ARG0", 8, 9))]
    counts = Counter()
    count_frames(counts, gold, [frame(2, ("ARG1", 0, 2), ("ARG0", 6, 7), sense="go.02")], ["spans"])
    scores = frame_scores(counts)
    assert [scores["spans"][key] for key in ("correct", "predicted", "gold")] == [1, 2, 3]
    assert scores["predicates"]["recall"] == 50
    assert scores["senses"] == {
        "accuracy": 0,
        "correct": 0,
        "scored": 1,
        "phrasal_accuracy": None,
        "phrasal_scored": 0,
    }


def test_proto_role_scores_agree_with_numpy():
    generator = np.random.default_rng(0)
    gold = generator.uniform(1, 5, 200)
    guessed = gold + generator.normal(size=200)
    counts = Counter()
    for x, y in zip(gold.tolist(), guessed.tolist(), strict=True):
        count_ratings(counts, RatedPair(0, 1, {"p": x}), {"p": float(y >= 4)}, {"p": y}, 4, ["p"])
    scores = proto_role_scores(counts, 4)
    both, either = ((gold >= 4) & (guessed >= 4)).sum(), (gold >= 4).sum() + (guessed >= 4).sum()
    assert scores["micro_f1"] == pytest.approx(200 * both / either)
    assert scores["mean_pearson"] == pytest.approx(np.corrcoef(gold, guessed)[0, 1])
    holding = (gold >= 4).sum()
    always_yes = 200 * holding / (holding + len(gold))
    assert scores["majority_baseline"]["micro_f1"] == pytest.approx(always_yes)


def test_the_bootstrap_tells_a_steady_gain_from_luck():
    generator = random.Random(0)
    base = [generator.randrange(100) for _ in range(50)]

    def chance(gains):
        first = [Counter(right=each + gain) for each, gain in zip(base, gains, strict=True)]
        resampled = resampled_gains(first, [Counter(right=x) for x in base], dict)
        return np.mean(resampled["right"] <= 0)

    assert chance([1] * 50) == 0
    assert chance([0] * 50) == 1
    # One unit holds the whole gain, and a resample misses it with probability (49/50)**50.
    assert chance([50] + [0] * 49) == pytest.approx(0.364, abs=0.04)
