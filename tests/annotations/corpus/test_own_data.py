"""Training on the user's files, alone, mixed and sampled."""

import json

import pytest

from raysrl.annotations.corpus.sampling import sample_predicates
from raysrl.annotations.corpus.splits import load_split
from raysrl.core.annotation import sentence_from_words
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.labeler import Labeler, make_predictor
from tests.support.annotations import write_split, write_toy_frames
from tests.support.commands import cli
from tests.support.models import smoke_bundle

TEXT = "The nurse lifted the lamp at dawn."


def arguments_from(bundle):
    (frame,) = Labeler(make_predictor(bundle), "")([TEXT])[0].sentences[0].frames
    return [(each.text, each.definition) for each in frame.arguments]


@pytest.mark.integration
def test_joint_learns_from_heads_alone_and_its_bundle_says_so():
    write_split("train.conll09", "toy:train", "conll09")
    write_toy_frames("frames")
    bundle = smoke_bundle("epochs=2", "train=train.conll09", "frames=frames")
    assert bundle.manifest()["arguments"] == "heads"
    assert arguments_from(bundle) == [
        ("nurse", "what acts"),
        ("lamp", "what is moved"),
        ("dawn", "when"),
    ]


@pytest.mark.integration
def test_joint_learns_from_spans_alone_with_no_frames():
    write_split("train.conll2012", "toy:train", "conll2012")
    bundle = smoke_bundle("epochs=2", "train=train.conll2012")
    (sentence,) = make_predictor(bundle).predict([sentence_from_words([*TEXT[:-1].split(), "."])])
    found = [(a.text, sentence.tokens[a.head].text) for a in sentence.frames[0].arguments]
    assert found == [("The nurse", "nurse"), ("the lamp", "lamp"), ("at dawn", "dawn")]


@pytest.mark.parametrize(
    ("recipe", "overrides"), [("smoke", []), ("zhang-smoke", ["model.arguments=spans"])]
)
@pytest.mark.integration
def test_heads_mixed_in_do_not_teach_that_spans_are_short(recipe, overrides):
    write_split("many.conllu", "toy:train", "conllu")
    mixed = "train={many.conllu: 1, 'toy:train': 0.2}"
    bundle = smoke_bundle(mixed, *overrides, recipe=recipe)
    assert evaluate(make_predictor(bundle), load_split("toy:dev"), "senses")["spans"]["f1"] > 95


def test_a_sample_has_that_many_predicates_and_lies_within_a_larger():
    def sampled(count, seed):
        golds = sample_predicates(load_split("toy:train"), count, seed)
        assert not any(gold.marks_every_predicate for gold in golds)
        return {(gold.document, frame) for gold in golds for frame in gold.sentence.frames}

    assert len(sampled(30, 1)) == 30
    assert sampled(30, 2) != sampled(30, 1) < sampled(90, 1)


def test_a_genre_is_kept_or_held_out(corpus):
    whole, inside, outside = map(load_split, ["ewt:dev", "ewt:dev:email", "ewt:dev:-email"])
    assert {gold.document.partition("/")[0] for gold in inside} == {"email"}
    assert len(inside) + len(outside) == len(whole)
    assert "choose from answers, email" in cli("evaluate", "ewt:dev:mail", code=1)
    assert "ewt:test is held out" in cli("train", "smoke", "dev=ewt:test:email", code=1)


def test_scores_break_down_by_the_senses_frequency_and_frame(toy_model, tmp_path):
    write_split("gold.jsonl", "toy:dev", "jsonl")
    path = tmp_path / "gold.jsonl"
    unseen = (text := path.read_text()).count("lift.01")
    path.write_text(text.replace("lift.01", "lift.09"))
    options = ["evaluate", path, "--model", toy_model, "--predicates=gold"]
    scores = json.loads(cli(*options, "--json"))
    total = scores["predicates"]["gold"]
    sizes = {name: subset["predicates"] for name, subset in scores["subsets"].items()}
    assert sizes == {"purged": total - unseen, "unseen": unseen, "seen 100+": total - unseen}
    rows = [line.split() for line in cli(*options, "--breakdown").splitlines()]
    assert ["unseen", str(unseen), "100.00", "100.00"] in rows
