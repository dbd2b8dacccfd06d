"""The parser and the pronoun stages, trained on generated stories."""

import random
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import torch

import raysrl
from raysrl.api import locate
from raysrl.core.errors import RaysrlError
from raysrl.document import Document
from raysrl.engines.kernels.library import fastest_library
from raysrl.inference.cpu_engine import CpuEngine
from raysrl.inference.labeler import Labeler
from raysrl.inference.pipeline import label_texts
from raysrl.inference.torch_engine import TorchEngine
from raysrl.models.architectures import predictor_for
from raysrl.models.joint.syntax.parsing import best_parents
from raysrl.silver.sentences import sentences_in
from tests.support.environment import ROOT
from tests.support.models import smoke_bundle, smoke_training
from tests.support.silver import label
from tests.support.stories import story, text_of

START = ROOT / "tests/stored/2/bundle"
QUICK = "eval_steps=1000", "dev=stories-8"
TEXT = "Tom lifted the lamp. Ann pushed the gate. It rained. He turned it. She lifted it."
ANSWERS = ["He=Tom", "it=gate", "She=Ann", "it=gate"]
LONG = " ".join(text_of(story(f"long/{number}")) for number in range(25))
GERMAN = "Die Regierung hat gestern beschlossen, dass alle Schulen im Land geschlossen bleiben."


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("parser"))
    settings = "train_only=syntax", "train=trees-20", f"start_from={START}"
    smoke_bundle(*settings, *QUICK, "epochs=15").save(folder)
    return folder


@pytest.fixture(scope="module")
def resolver(parser, tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("resolver"))
    settings = "train_only=references", "train=stories-100", f"start_from={parser}"
    smoke_bundle(*settings, *QUICK, "epochs=6").save(folder)
    return folder


def answers(document):
    for sentence in document.sentences:
        assert all(document.text[r.char_start : r.char_end] == r.text for r in sentence.references)
    return [f"{s.tokens[r.token].text}={r.text}" for s in document.sentences for r in s.references]


def labeler_on(engine, bundle):
    return Labeler(predictor_for(bundle.spec, engine), bundle.digest)


def test_the_stages_learn_and_the_frames_stay_exactly(resolver):
    text = f"{TEXT} The child lifted the lamp."
    (before,), (after,) = (raysrl.load(model)([text]) for model in (START, resolver))
    assert answers(after) == ANSWERS
    assert after.sentences[0].syntax == raysrl.Syntax(
        ("NNP", "VBD", "DT", "NN", "."), (1, -1, 3, 1, 1), ("nsubj", "root", "det", "obj", "punct")
    )
    assert before.sentences[-1].frames
    assert before.sentences == tuple(
        replace(s, syntax=None, references=()) for s in after.sentences
    )
    scores = locate(resolver).load().provenance["dev_scores"]
    assert min(scores["references"][pronoun]["f1"] for pronoun in ("he", "she", "it")) > 90


def test_batches_threads_and_other_documents_change_nothing(resolver):
    texts = [LONG, "", "He lifted it.", TEXT, "<br>", GERMAN, TEXT]
    labeler = raysrl.load(resolver, device="cpu", threads=2)
    alone = [labeler([text])[0].sentences for text in texts]
    assert sum(len(sentence.references) for sentence in alone[0]) > 100
    assert alone[2][0].references == ()
    for batch_words in (40, 100_000):
        labeler._predictor.engine.chunk_pieces = batch_words
        assert [document.sentences for document in labeler(texts)] == alone


def test_a_chain_of_pronouns_reaches_past_the_words_searched(resolver):
    engine = CpuEngine(bundle := locate(resolver).load(), fastest_library(), 1)
    engine.chunk_pieces = 50
    uncalibrated = Labeler(predictor_for(replace(bundle.spec, confidence=None), engine), "")
    text = "Tom lifted the lamp. " + ("It rained. " * 40 + "He turned it. ") * 4
    assert answers(uncalibrated([text])[0]).count("He=Tom") == 4


def test_memory_does_not_grow_with_the_document(resolver):
    predictor = raysrl.load(resolver, threads=1)._predictor
    predictor.engine.chunk_pieces = 200
    tracemalloc.start()
    held = [tracemalloc.get_traced_memory()[0] for _ in label_texts(predictor, [(LONG + " ") * 4])]
    tracemalloc.stop()
    # Remembering every pronoun would take 400 kB.
    assert len(held) > 20
    assert held[-2] - held[7] < 100_000


def test_a_sentence_of_any_length_is_parsed_in_bounded_memory(parser):
    labeler, words = raysrl.load(parser, threads=1), "Tom lifted the lamp .".split() * 2000
    tracemalloc.start()
    (sentence,) = labeler.label_tokens([words], [[]])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # Scoring every pair of words would take 400 MB.
    assert peak < 80e6
    assert len(sentence.syntax.parents) == len(words)
    assert all(p < 0 or p // 400 == w // 400 for w, p in enumerate(sentence.syntax.parents))


def test_every_engine_agrees(resolver):
    bundle = locate(resolver).load()
    (expected,) = raysrl.load(resolver)([TEXT])
    for engine in (CpuEngine(bundle, None, 1), TorchEngine.from_bundle(bundle, "cpu")):
        (found,) = labeler_on(engine, bundle)([TEXT])
        assert answers(found) == ANSWERS
        assert [s.syntax for s in found.sentences] == [s.syntax for s in expected.sentences]


@pytest.mark.skipif(not fastest_library(), reason="needs the kernels")
def test_the_stages_need_no_onnx_runtime(resolver, monkeypatch):
    monkeypatch.delattr("raysrl.inference.cpu_engine._session")
    assert answers(raysrl.load(resolver, device="cpu")([TEXT])[0]) == ANSWERS


def test_markup_is_in_no_tree_and_every_format_keeps_both(resolver):
    text = f"<b>Tom</b> lifted the <i>lamp</i>.\n\n{GERMAN}\n\nHe turned it."
    (document,) = raysrl.load(resolver)([text])
    first, german, _ = document.sentences
    assert first.syntax.parents == (-1, 3, -1, -1, 6, -1, 3, -1, 3)
    assert first.syntax.relations[:4] == ("", "nsubj", "", "root")
    assert (german.syntax, answers(document)) == (None, ["He=Tom", "it=lamp"])
    assert Document.from_dict(document.to_dict()) == document
    Path("a.txt").write_text(text)
    label(Path("a.txt").absolute(), Path("out").absolute(), resolver)
    stored = sentences_in(pq.read_table("out"))
    assert [(s.syntax, s.references) for s in stored] == [
        (s.syntax, s.references) for s in document.sentences
    ]


def test_a_student_learns_from_a_teachers_references(parser, resolver):
    for number in range(60):
        Path(f"{number}.txt").write_text(text_of(story(f"silver/{number}")))
    label(Path.cwd() / "*.txt", Path("out").absolute(), resolver)
    settings = "train_only=references", f"start_from={parser}", "train=trees-1", "epochs=8"
    with pytest.raises(RaysrlError, match="marks no references"):
        smoke_training(*settings, *QUICK)
    # Generated stories share runs of words, so a larger dev would exclude them all.
    student = smoke_bundle(*settings, "eval_steps=1000", "dev=stories-1", "silver.references.out=1")
    student.save(str(Path("student").absolute()))
    assert answers(raysrl.load("student")([TEXT])[0]) == ANSWERS


@pytest.mark.parametrize("dropout", [0, 0.2])
def test_the_stages_take_their_dropout_from_their_own_recipe(resolver, dropout):
    settings = "train_only=references", "train=stories-1", f"start_from={resolver}"
    training, _ = smoke_training(*settings, *QUICK, f"model.dropout={dropout}")
    assert bool(training._network.mentions.dropout.p) == bool(dropout)


def test_the_loss_of_references_reaches_the_encoder(resolver):
    training, _ = smoke_training(f"start_from={resolver}", "train=[toy:train,stories-1]")
    learner = training._learner
    (excerpt,) = learner.batcher.items(training._data.train["stories-1"])
    frames = training._data.train["toy:train"][:2]
    batch = learner.batcher([excerpt, *frames], random.Random(0))
    assert batch["mentions"]["rows"][0] == sum(len(gold.sentence.tokens) for gold in frames)
    groups = "pass 0", "words", "kinds", "mentions", "antecedents", "antecedent_targets"
    tensors = {g: {name: torch.tensor(a) for name, a in batch[g].items()} for g in groups}
    tensors["kinds"]["chances"].zero_()
    learner.loss(tensors).backward()
    assert learner.encoder.encoder.layer[0].output.dense.weight.grad.abs().sum() > 0


def test_training_on_frames_alone_keeps_the_stages(resolver):
    bundle = smoke_bundle(f"start_from={resolver}", "max_steps=5", "encoder_learning_rate=3e-5")
    before = locate(resolver).load()
    assert bundle.spec.confidence.of_references == before.spec.confidence.of_references != (0, 1)
    old, new = (safetensors.numpy.load(b.files["weights.safetensors"]) for b in (before, bundle))
    assert np.array_equal(old["antecedents.pair.weight"], new["antecedents.pair.weight"])
    assert answers(labeler_on(CpuEngine(bundle, None, 1), bundle)([TEXT])[0]) == ANSWERS


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["train_only=syntax"], "needs start_from"),
        (["model.syntax=true"], "marks no syntax"),
        ([f"start_from={START}", "train_only=references"], "need a parser"),
        (["train=gap:test"], "held out"),
    ],
)
def test_a_stage_that_cannot_learn_is_refused(settings, message):
    with pytest.raises(RaysrlError, match=message):
        smoke_training(*settings)


@pytest.mark.parametrize("start", [[], [f"start_from={START}"]], ids=["new", "warm"])
@pytest.mark.parametrize(
    ("train", "layers"), [("toy:train", ()), ("[toy:train,trees-1]", ("syntax",))]
)
def test_auto_adds_a_parser_where_the_data_has_trees(start, train, layers):
    bundle = smoke_bundle(*start, "model.syntax=auto", f"train={train}", "max_steps=1")
    assert bundle.spec.abilities.layers == layers
    assert bundle.spec.config.syntax is bool(layers)


@pytest.mark.parametrize("length", [1, 2, 7, 16, 33])
def test_any_scores_give_parents_with_no_cycle(length):
    generator = np.random.default_rng(length)
    is_word = np.arange(length) < generator.integers(1, length + 1, (200, 1))
    arcs = np.where(is_word[:, None], generator.normal(size=(200, length, length)), -np.inf)
    greedy, parents = arcs.argmax(2), best_parents(arcs, is_word)
    for best, chosen, count in zip(greedy, parents, is_word.sum(1), strict=True):
        ends, greedy_ends = np.arange(count), np.arange(count)
        for _ in range(count):
            ends, greedy_ends = chosen[ends], best[greedy_ends]
        assert (chosen[ends] == ends).all()
        assert (chosen[:count] < count).all()
        # Only a word on a cycle gives up its likeliest parent.
        on_cycles = set(greedy_ends[best[greedy_ends] != greedy_ends])
        assert set(np.flatnonzero(chosen[:count] != best[:count])) <= on_cycles
