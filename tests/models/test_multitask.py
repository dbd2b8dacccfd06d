"""The models of Arora et al."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import raysrl
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.metrics.tags import count_role_tags, shares, tag_scores
from raysrl.core.annotation import Frame, argument_over, sentence_from_words
from raysrl.core.errors import RaysrlError
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.bundle import StoredBundle
from raysrl.inference.labeler import make_predictor
from raysrl.models.assisted import without_arguments
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.diagnostics import count_located
from raysrl.models.multitask.embeddings import Embeddings
from raysrl.models.multitask.glove import read_glove
from raysrl.models.multitask.inputs import Place, Query, nameless_marks, pair_inputs, word_inputs
from raysrl.models.multitask.located import decode_located
from raysrl.training.recipe import BUILT_IN, load_recipe
from raysrl.training.settings import built_in_names
from tests.support.commands import cli
from tests.support.models import smoke_bundle, smoke_training
from tests.support.well_formed import LONG, QUOTED, check_well_formed

pytestmark = pytest.mark.integration

RECIPES = [
    name for name in built_in_names(BUILT_IN) if name.startswith("arora") and "smoke" not in name
]
TINY = [
    *("model.encoder=tiny-random", "model.width=8", "model.locator_epochs=1", "epochs=2"),
    *("train=toy:train", "dev=toy:dev", "sample=48", "dev_sample=20"),
]
SENTENCE = sentence_from_words("The cat ate the rat in it".split())
GLOVE = "the 1 0\ncat 0 1\nrat 0 4\nin 2 2\n. . . 3 3\n"


@pytest.fixture(scope="module")
def predicted(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("multitask"))
    smoke_bundle(recipe="arora-smoke").save(folder)
    return folder


def predictor_of(folder):
    return make_predictor(StoredBundle.at(folder).load(), to_score=True)


def test_it_overfits_and_labels_after_reloading(predicted):
    scores = evaluate(predictor_of(predicted), load_split("toy:gate"), "senses")
    assert (scores["core_spans"]["f1"], scores["proto_roles"]["micro_f1"]) == (100, 100)
    assert scores["tags"]["heads_given_predicted_spans"]["macro_f1"] == 100
    labeler, text = raysrl.load(predicted), "The pilot pushed the gate."
    (frame,) = labeler([text])[0].sentences[0].frames
    assert [(a.text, a.head, a.proto_roles["volition"] > 0.5) for a in frame.arguments] == [
        ("The pilot", 1, True),
        ("the gate", 4, False),
    ]
    documents = labeler([QUOTED, LONG, "", text])
    for document in documents:
        check_well_formed(document, rates=False)
    assert [a.score for a in documents[3].sentences[0].frames[0].arguments] == pytest.approx(
        [a.score for a in frame.arguments], abs=1e-3
    )


def test_the_table_has_the_papers_measures_beside_the_baselines(predicted):
    printed = cli("evaluate", "toy:dev", "--model", predicted, "--senses=gold", "--breakdown")
    starts = [line.split("  ")[0] for line in printed.splitlines()]
    wanted = ["Numbered", "B-A0", "micro, always O", "spans_with_no_head", "volition"]
    assert {*wanted, "Majority baseline"} <= set(starts)


@pytest.mark.parametrize("name", RECIPES)
def test_each_column_trains_and_only_gold_recipes_see_the_gold(name):
    training, _ = smoke_training(*TINY, recipe=name)
    *_, last = training.epochs()
    assert last.history[-1]["phase"] == 1
    model = training.predictor()
    golds = [gold.sentence for gold in load_split("toy:dev")[:30]]
    is_blind = model.complete(golds) == model.complete(list(map(without_arguments, golds)))
    config = load_recipe(name).model
    assert is_blind == (not config.tags_roles or "gold" not in (config.spans, config.heads))
    assert config.reads_gold != ("predicted" in name or name.endswith("-srl"))


def test_a_model_that_reads_gold_is_scored_but_labels_nothing(tmp_path):
    smoke_bundle(*TINY, recipe="arora-mtl-gold").save(str(tmp_path / "gold"))
    assert "upper bound" in cli("evaluate", "toy:dev", "--model=gold")
    Path("a.txt").write_text("The choir sang.")
    for command in (["parse", "Hello."], ["label", "a.txt", "--output=out"]):
        assert "works in `raysrl evaluate` only" in cli(*command, "--model=gold", code=1)
    assert "needs gold" in cli(
        "evaluate", "toy:dev", "--model=gold", "--predicates=predicted", code=1
    )


@pytest.mark.parametrize("transfer", ["none", "spans", "spans_and_heads"])
def test_transfer_starts_the_shared_layer_from_the_locators(transfer):
    settings = [*TINY, f"model.transfer={transfer}", "max_steps=4", "learning_rate=1e-4"]
    first, last = (
        {name: tensor.clone() for name, tensor in each.weights.items()}
        for each in smoke_training(*settings, recipe="arora-smoke")[0].epochs()
    )
    shared, own = (f"network.{part}reader.rightward.weight_ih_l0" for part in ("", "locator."))
    assert torch.equal(first[own], last[own])
    assert not torch.allclose(first[shared], first[own], atol=1e-3)
    assert torch.allclose(last[shared], last[own], atol=1e-3) == (transfer != "none")


def test_cached_vectors_are_the_same_and_need_no_encoder(tmp_path):
    config, sentences = MultitaskConfig(encoder="tiny-random"), [("The", "cat"), ("a",) * 600]
    first = Embeddings.load(config, tmp_path).of(sentences, "cpu")
    assert [each.shape for each in first] == [(3, 64), (601, 64)]
    without_weights = replace(Embeddings.load(config, tmp_path), tensors={})
    assert all(map(np.array_equal, first, without_weights.of(sentences, "cpu")))


def test_the_inputs_are_the_papers(tmp_path):
    Path("glove.txt").write_text(GLOVE)
    settings = {"span_vector": True, "sentence_vector": "mean"}
    config = MultitaskConfig(encoder="glove.txt", embeddings="glove", **settings)
    queries = [Query.of(SENTENCE, 2, 100)]
    words = word_inputs(queries, Embeddings.load(config, tmp_path), "cpu")
    assert words["words"][[0, 2, 4], 0].ravel() == pytest.approx(
        [1, 0, 0, -0.2, 0, 0, 1, 0, 0, 4, 0, 0.2]
    )
    # "the" is left out of the span's mean. "in" stays, and so does "it", which GloVe lacks here.
    pairs = pair_inputs(queries, words, [(0, Place(3, 7, 4))], config)
    assert pairs["extras"][0] == pytest.approx([2 / 3, 2, 4 / 7, 1])


def test_a_glove_bundle_needs_its_file_no_more():
    words = sorted({t.text.lower() for g in load_split("toy:train") for t in g.sentence.tokens})
    rows = [
        f"{word} {' '.join(map(str, row))}\n"
        for word, row in zip(words, np.eye(len(words)), strict=True)
    ]
    Path("glove.txt").write_text("".join(rows))
    settings = ["model.embeddings=glove", "model.encoder=glove.txt", "model.one_head_per_span=true"]
    bundle = smoke_bundle(*settings, recipe="arora-smoke")
    Path("glove.txt").unlink()
    scores = evaluate(make_predictor(bundle), load_split("toy:dev"), "senses")
    assert min(scores["core_spans"]["f1"], scores["proto_roles"]["micro_f1"]) > 98


def test_glove_is_read_as_people_save_it_or_refused_by_line():
    def read(text):
        Path("glove.txt").write_bytes(text.encode())
        words, table = read_glove("glove.txt")
        return words, table.tolist()

    assert read(GLOVE)[0][-1] == ". . ."
    assert read("\ufeff5 2\r\n\r\n" + GLOVE.replace("\n", " \r\n")) == read(GLOVE)
    for bad in ("cat 0", "cat 0 x", "cat 0 nan"):
        with pytest.raises(RaysrlError, match=r"glove\.txt:2: not a word and then 2 numbers"):
            read(GLOVE.replace("cat 0 1", bad))


def test_the_diagnostics_count_stray_missing_and_doubled_heads():
    queries = [Query.of(SENTENCE, 2, 100)]
    gold = nameless_marks(queries, [[Place(0, 2, 1), Place(3, 5, 4)]])
    heads = np.stack([np.zeros(7), [1, 2, -1, -2, -1, 3, -1]], -1)[None]
    scores = [np.eye(4)[gold["spans"]], heads]
    counts, located = Counter(), decode_located(queries, scores, one_head_per_span=False)
    count_located(counts, queries, gold, located, located.heads)
    assert list(shares(counts).values()) == pytest.approx([100 / 3, 50, 50])
    assert located.argument_for(0, 4) == Place(5, 6, 5)
    assert decode_located(queries, scores, True).heads.tolist() == gold["heads"].tolist()


def test_word_by_word_scores_flatter_a_span_that_is_wrong():
    def frame(*spans):
        arguments = tuple(argument_over(SENTENCE, *span, None) for span in spans)
        return [Frame(predicate=2, lemma="eat", sense=None, kind=None, arguments=arguments)]

    counts = Counter()
    gold = frame(("ARG0", 0, 2), ("ARG1", 3, 5), ("ARGM-LOC", 5, 7))
    count_role_tags(counts, 7, gold, frame(("ARG0", 0, 2), ("ARG1", 3, 6)))
    scores = tag_scores(counts)["roles"]
    assert scores["micro_f1"] == pytest.approx(600 / 7)
    assert scores["macro_f1"] == pytest.approx((400 + 2 * 200 / 3) / 14)
    assert scores["majority_baseline"]["micro_f1"] == pytest.approx(300 / 7)


@pytest.mark.parametrize(("above", "usual"), [(1, ["change_of_location", "volition"]), (2, [])])
def test_a_rating_must_pass_the_threshold(above, usual):
    golds = [gold for gold in load_split("toy:dev") if gold.rated_pairs]
    lines = [
        {
            "tokens": [token.text for token in gold.sentence.tokens],
            "frames": [],
            "marks_every_predicate": False,
            "rated_pairs": [
                {"predicate": 2, "head": 1, "ratings": {"change_of_location": 2, "volition": 2}}
            ],
        }
        for gold in golds
    ]
    Path("pairs.jsonl").write_text("\n".join(map(json.dumps, lines)))
    settings = [*TINY, "train=pairs.jsonl", "sample=null", f"model.rating_above={above}"]
    bundle = smoke_bundle(*settings, recipe="arora-sprl")
    assert bundle.spec.abilities.usual_properties == usual


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["epochs=2"], "epochs: 2 are too few, since its first 2 only prepare"),
        (["model.cell=none"], "no weights to transfer"),
        (["model.embeddings=table", "model.sentence_vector=cls"], "cls needs contextual"),
        (["model.embeddings=glove"], "tiny-random: no such GloVe file"),
    ],
)
def test_settings_that_cannot_work_are_refused(overrides, cause):
    assert cause in cli("train", "arora-smoke", *overrides, code=1)
