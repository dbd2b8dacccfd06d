"""The models of Zhang et al. (2022)."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import raysrl
from raysrl.annotations.corpus.splits import load_lexicon, load_split
from raysrl.core.annotation import Frame, argument_over, sentence_from_words, with_frames, words_of
from raysrl.core.lexicon import Role, Roleset
from raysrl.evaluation.evaluate import evaluate, predictions_for
from raysrl.inference.bundle import StoredBundle
from raysrl.inference.labeler import make_predictor
from raysrl.inference.torch_engine import TorchEngine
from raysrl.models.architectures import blank_network, predictor_for
from raysrl.models.batching.pieces import PieceCutter
from raysrl.models.decoding.viterbi import begin_tag
from raysrl.models.definitions.config import DefinitionsConfig
from raysrl.models.definitions.examples import Example, encode, examples_of
from raysrl.models.definitions.shuffling import with_shuffled_definitions
from raysrl.models.layers.encoder import TINY_ENCODER, load_encoder
from tests.support.annotations import write_split, write_toy_frames
from tests.support.commands import cli, run
from tests.support.models import smoke_training
from tests.support.well_formed import LONG, QUOTED, check_well_formed

pytestmark = pytest.mark.integration

SENTENCE = sentence_from_words("The cook who worked for us last May is not here".split())
HEADS = [("ARG0", 1), ("R-ARG0", 2), ("ARG2", 5), ("ARGM-TMP", 7)]
WORK = Frame(
    predicate=3,
    lemma="work",
    sense="work.01",
    kind="verb",
    arguments=tuple(argument_over(SENTENCE, role, word, word + 1, word) for role, word in HEADS),
)
ROLES = {"ARG0": "who toils", "ARG2": "who pays", "ARG1": "the task"}
LEXICON = {"work.01": Roleset("work.01", "toil", (), {k: Role(v, "") for k, v in ROLES.items()})}
CUTTER = PieceCutter(load_encoder(TINY_ENCODER).tokenizer_json, 1, 64)


def questions(frame=WORK, **settings):
    return [
        (example.definition, [(label, argument.text) for label, argument in example.answers()])
        for example in examples_of(SENTENCE, frame, DefinitionsConfig(**settings), LEXICON)
    ]


def trained(*overrides):
    """The saved bundle, and the model as it was in memory."""
    training, finish = smoke_training(*overrides, recipe="zhang-smoke")
    *_, last = training.epochs()
    finish(last).save(folder := str(Path(f"bundle-{len(list(Path().iterdir()))}").absolute()))
    bundle = StoredBundle.at(folder).load()
    (network := blank_network(bundle.spec)).load_state_dict(last.best)
    return folder, predictor_for(bundle.spec, TorchEngine(network.eval(), torch.device("cpu")))


def test_work_yields_an_example_for_each_role_and_one_for_the_modifiers():
    assert questions() == [
        ("who toils", [("A", "cook"), ("R-A", "who")]),
        ("who pays", [("A", "us")]),
        ("the task", []),
        ("contextual", [("ARGM-TMP", "May")]),
    ]
    assert [text for text, _ in questions(symbolic=True)] == ["A0", "A2", "A1", "contextual"]
    assert questions(task="ac") == [(None, [(a.role, a.text) for a in WORK.arguments])]


def test_definitions_are_shuffled_between_roles_of_one_number():
    labels = ["ARG0", "ARG1", "ARG2"]
    true = {
        sense: Roleset(sense, sense, (), {n: Role(f"{n} {sense}", "") for n in labels[index % 3 :]})
        for index, sense in enumerate(map("go.{:02}".format, range(30)))
    }

    def texts(lexicon):
        return [(n, role.definition) for r in lexicon.values() for n, role in r.roles.items()]

    shuffled = with_shuffled_definitions(true, 1)
    assert len(set(enumerate(texts(shuffled))) & set(enumerate(texts(true)))) < 10
    assert sorted(texts(shuffled)) == sorted(texts(true))
    assert all(shuffled[sense].roles.keys() == true[sense].roles.keys() for sense in true)
    assert with_shuffled_definitions(true, 1) == shuffled != with_shuffled_definitions(true, 2)


def test_the_shuffled_control_reads_the_lexicon_that_its_seed_gives():
    training, _ = smoke_training("model.shuffled=true", "seed=2", recipe="zhang-smoke")
    true = load_lexicon(["toy:train"])
    assert training.predictor().spec.lexicon == with_shuffled_definitions(true, 2) != true


def test_a_sense_without_a_frame_gets_four_unknown_roles():
    assert questions(replace(WORK, sense="work.99")) == [
        ("unknown", [("A", "cook"), ("R-A", "who")]),
        ("unknown", []),
        ("unknown", [("A", "us")]),
        ("unknown", []),
        ("contextual", [("ARGM-TMP", "May")]),
    ]


def test_separators_enclose_the_predicate_and_come_before_the_definition():
    sentence = sentence_from_words(["we", "go", "up"])
    window, _ = encode(Example(sentence, replace(WORK, predicate=1), "ARG0", "he"), CUTTER)
    (we,), (go,), (up,), (he,) = CUTTER.pieces_of(["we", "go", "up", "he"])
    (start,), (separator,) = CUTTER.prefix, CUTTER.suffix
    assert window.ids == [start, we, separator, go, separator, up, separator, he, separator]
    assert window.first_pieces == [1, 3, 5]


def test_a_long_sentence_keeps_the_words_nearest_its_predicate():
    generator = random.Random(0)
    for _ in range(100):
        words = ["x" * generator.randint(1, 30) for _ in range(generator.randint(1, 150))]
        frame = replace(WORK, predicate=generator.randrange(len(words)))
        example = Example(
            sentence_from_words(words), frame, "ARG0", "so " * generator.randrange(50)
        )
        window, kept = encode(example, CUTTER)
        assert len(window.ids) <= 64
        assert frame.predicate in kept
        firsts = [pieces[0] for pieces in CUTTER.pieces_of(words[kept.start : kept.stop])]
        assert [window.ids[place] for place in window.first_pieces] == firsts


def test_a_clash_goes_to_the_first_role_in_the_frame_file():
    class SaysUsIsEverything:
        batch_pieces = 10_000

        def run(self, stage, ids, picks, mask=None):
            tags = np.full((*picks.shape, 1 + 2 * len(spec.labels)), -9.0)
            tags[..., 0] = -1
            tags[:, 5, begin_tag(0) :: 2] = [0, -9, -9, 0]
            return tags, np.zeros(picks.shape)

    spec = smoke_training("max_steps=1", recipe="zhang-smoke")[0].predictor().spec
    roles = dict(reversed(list(LEXICON["work.01"].roles.items())))
    spec = replace(spec, lexicon={"work.01": replace(LEXICON["work.01"], roles=roles)})
    (sentence,) = predictor_for(spec, SaysUsIsEverything()).complete(
        [with_frames(SENTENCE, [WORK])]
    )
    assert [(a.role, a.text) for a in sentence.frames[0].arguments] == [("ARG1", "us")]


@pytest.mark.parametrize(
    ("overrides", "perfect"),
    [
        (["model.task=psd"], ["senses"]),
        (["model.task=ac"], ["heads"]),
        (["model.task=acd"], ["heads"]),
        (
            ["model.task=acd", "model.symbolic=true", "model.arguments=spans", "epochs=10"],
            ["spans", "heads"],
        ),
        (["model.task=ac", "model.arguments=spans"], ["spans", "heads"]),
    ],
    ids=lambda value: " ".join(value).replace("model.", ""),
)
def test_each_model_overfits_and_gives_the_same_after_reloading(overrides, perfect):
    folder, in_memory = trained(*overrides)
    golds, predictor = load_split("toy:train")[:100], make_predictor(StoredBundle.at(folder).load())
    scores = evaluate(predictor, golds, "senses")
    assert [scores[layer].get("f1", scores[layer].get("accuracy")) for layer in perfect] == [
        100
    ] * len(perfect)
    reloaded = predictions_for(predictor, golds, "senses")
    assert reloaded == predictions_for(in_memory, golds, "senses")
    (alone,) = predictions_for(predictor, golds[:1], "senses")[0].frames
    assert [a.text for a in alone.arguments] == [a.text for a in reloaded[0].frames[0].arguments]
    for document in raysrl.load(folder)([QUOTED, LONG, "The pilot turned the gate over.", ""]):
        check_well_formed(document, rates=False)


def test_senses_come_from_the_bundled_sense_model(weak_model):
    psd, _ = trained("model.task=psd")
    acd, _ = trained("max_steps=1", f"predicate_model={weak_model}", f"sense_model={psd}")
    golds = [gold.sentence for gold in load_split("toy:dev") if gold.sentence.frames]
    labelled = raysrl.load(acd).label_tokens(map(words_of, golds), [[2]] * len(golds))
    assert [each.frames[0].sense for each in labelled] == [each.frames[0].sense for each in golds]
    assert "is not a model of senses alone" in cli(
        "train", "zhang-smoke", f"sense_model={acd}", code=1
    )


def test_training_stops_when_dev_has_not_improved_or_time_is_up():
    def history(*overrides):
        training, _ = smoke_training(
            "model.task=psd", "eval_steps=10", *overrides, recipe="zhang-smoke"
        )
        *_, last = training.epochs()
        return [(each["step"], each["dev_score"]) for each in last.history]

    scores = history("epochs=100", "patience=30", "warmup=0")
    first_best = max(scores, key=lambda each: each[1])
    assert scores[-1][0] == first_best[0] + 30
    assert [step for step, _ in history("max_hours=1e-9")] == [10]


@pytest.mark.slow
def test_conll09_files_and_a_frames_folder_alone_train_label_and_score(registry):
    write_split("train.txt", "toy:train", "conll09")
    write_split("dev.txt", "toy:dev", "conll09")
    write_toy_frames("frames")
    data = ["train=train.txt", "dev=dev.txt", "frames=frames"]
    assert "models:/raysrl-zhang/1" in run("raysrl", "train", "zhang-smoke", *data, "output=acd")
    assert json.loads(Path("acd/manifest.json").read_text())["arguments"] == "heads"

    scores = json.loads(cli("evaluate", "dev.txt", "--model=acd", "--senses=gold", "--json"))
    assert (scores["conll09"]["f1"], scores["spans"]) == (100, None)
    text = "\n\n".join(gold.sentence.text for gold in load_split("toy:dev"))
    Path("system.txt").write_text(cli("parse", text, "--model=acd", "--format=conll09"))
    assert json.loads(cli("score", "dev.txt", "system.txt", "--json"))["f1"] > 80
    assert "what is moved" in cli("parse", "The nurse lifted the lamp.", "--model=acd")


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["train=heads.conll09"], "frames: acd needs frame files"),
        (["train=heads.conll09", "model.task=ac", "model.arguments=spans"], "marks no spans"),
        (["dev=spans.conll2012"], "dev: spans.conll2012 does not mark what head_f1 is scored on"),
        (["train=missing.txt"], "missing.txt: no such file"),
    ],
)
def test_data_that_cannot_teach_the_model_is_refused(overrides, cause):
    write_split("heads.conll09", "toy:dev", "conll09")
    write_split("spans.conll2012", "toy:dev", "conll2012")
    assert cause in cli("train", "zhang-smoke", *overrides, code=1)


def test_the_papers_recipe_asks_for_its_files_before_it_downloads_anything():
    assert "CoNLL2009-ST-English-train.txt: no such file" in cli("train", "zhang-acd", code=1)
