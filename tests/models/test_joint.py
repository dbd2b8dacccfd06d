"""Changing `joint`, and what it learns from partial gold."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import raysrl
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.corpus.toy import toy_lexicon
from raysrl.annotations.formats.catalogue import written
from raysrl.core.annotation import with_frames, words_of
from raysrl.core.columns import Words
from raysrl.core.lexicon import Alias, Role, merged
from raysrl.core.rewriting import joined
from raysrl.engines.kernels.library import fastest_library
from raysrl.inference.labeler import make_predictor
from raysrl.models.architectures import ARCHITECTURES, architecture_of
from raysrl.models.joint import network, outputs
from raysrl.models.joint.targets import PASS
from raysrl.models.senses.build import build_inventory
from raysrl.training.recipe import load_recipe
from tests.support.environment import SCRATCH
from tests.support.models import smoke_bundle

JOINT = ARCHITECTURES["joint"].builder


def has_time(frame):
    return any(each.role == "ARGM-TMP" for each in frame.arguments)


@pytest.mark.integration
def test_a_new_output_needs_only_its_entry(monkeypatch):
    upward = outputs.Output(lambda frame: float(frame.lemma == "lift"), 0, 1)
    monkeypatch.setitem(outputs.OUTPUTS, "upward", upward)
    predictor = make_predictor(smoke_bundle("epochs=2"), device="cpu")
    golds = [gold for gold in load_split("toy:gate") if gold.sentence.frames]
    found = predictor.label(Words.of([words_of(gold.sentence) for gold in golds])).outputs["upward"]
    assert (found > 0.5).tolist() == [gold.sentence.frames[0].lemma == "lift" for gold in golds]
    assert list(predictor.engine.kernels) == (["words", "roles"] if fastest_library() else [])


@pytest.mark.integration
def test_a_changed_role_layer_keeps_the_encoders_kernel(monkeypatch):
    class Squashed(network.RoleStage):
        def forward(self, vectors, features, predicates, senses, rows, positions, mirror):
            rest = predicates, senses, rows, positions, mirror
            return super().forward(vectors, features.tanh(), *rest)

    monkeypatch.setattr(network, "RoleStage", Squashed)
    bundle = smoke_bundle("epochs=2")
    engine = make_predictor(bundle, device="cpu").engine
    assert list(engine.kernels) == (["words"] if fastest_library() else [])
    assert bundle.provenance["dev_scores"]["spans"]["f1"] > 99


@pytest.mark.integration
def test_factuality_is_learned_scored_and_given(toy_model):
    def rated(gold):
        frames = [replace(f, factuality=0.9 if has_time(f) else -0.7) for f in gold.sentence.frames]
        return replace(gold, sentence=with_frames(gold.sentence, frames))

    for split in ("train", "dev"):
        golds = map(rated, load_split(f"toy:{split}"))
        Path(f"{split}.jsonl").write_text("".join(written(golds, "jsonl")))
    # The bundle that it goes on from has no such output.
    bundle = smoke_bundle("train=train.jsonl", "dev=dev.jsonl", f"start_from={toy_model}")
    assert bundle.provenance["dev_scores"]["factuality"]["pearson"] > 0.95
    bundle.save(str(Path("bundle").absolute()))
    texts = ["The nurse lifted the lamp at dawn.", "The nurse lifted the lamp."]
    found = [each.sentences[0].frames[0].factuality for each in raysrl.load("bundle")(texts)]
    assert found == pytest.approx([0.9, -0.7], abs=0.25)
    assert raysrl.load(toy_model)(texts)[0].sentences[0].frames[0].factuality is None


@pytest.fixture(scope="module")
def untrained():
    training, config = load_split("toy:train"), load_recipe("smoke", ["model.dropout=0"]).model
    spec, made = JOINT.build(config, toy_lexicon(), training, SCRATCH / "cache")
    return made, architecture_of(spec).builder.learner(spec, made, training)


def tag_gradients(untrained, gold):
    """Of the loss, by each word's tag scores, for the sentence's one predicate."""
    made, learner = untrained
    batch = learner.batcher([gold], random.Random(0))
    tensors = {k: {n: torch.tensor(a) for n, a in group.items()} for k, group in batch.items()}
    seen = []
    hook = made.roles.register_forward_hook(lambda module, inputs, output: seen.append(output[0]))
    loss = learner.loss(tensors)
    hook.remove()
    return torch.autograd.grad(loss, seen[0])[0][0]


def test_a_batch_of_unlike_lengths_is_encoded_in_parts_and_has_the_same_loss(untrained):
    _, learner = untrained
    short = load_split("toy:train")[:30]
    golds = [*short[:15], joined(short[:12]), *short[15:]]

    def loss_and_passes(golds):
        batch = learner.batcher(golds, random.Random(0))
        tensors = {k: {n: torch.tensor(a) for n, a in group.items()} for k, group in batch.items()}
        return learner.loss(tensors).item(), sum(name.startswith(PASS) for name in batch)

    loss, passes = loss_and_passes(golds)
    assert passes > 1
    assert loss == pytest.approx(sum(loss_and_passes([gold])[0] for gold in golds), rel=1e-4)


def test_an_argument_that_a_filter_dropped_is_not_taught_as_absent(untrained):
    gold = next(g for g in load_split("toy:train") if len(g.sentence.tokens) == 6 and g.rated_pairs)
    (frame,) = gold.sentence.frames
    kept = with_frames(gold.sentence, [replace(frame, arguments=frame.arguments[:1])])
    whole = tag_gradients(untrained, replace(gold, sentence=kept))
    filtered = tag_gradients(untrained, replace(gold, sentence=kept, marks_every_argument=False))
    assert whole[3:5, 0].max() < -0.5
    assert filtered[3:].abs().max() < 1e-5
    torch.testing.assert_close(filtered[:2], whole[:2])


def test_a_noun_has_its_own_definitions_where_a_verb_shares_its_id():
    verb = toy_lexicon()["lift.01"]
    noun = replace(verb, aliases=(Alias("lift", "n"),), roles={"ARG3": Role("the shaft", "LOC")})
    lexicon = merged([*toy_lexicon().values(), noun])
    spec, made = JOINT.build(load_recipe("smoke").model, lexicon, load_split("toy:train"), SCRATCH)
    inventory, table = spec.inventory, made.roles.definitions.of_roles.numpy()
    for kind, roles in (("verb", [0, 1]), ("noun", [3])):
        number = inventory.as_kind(inventory.numbers["lift.01"], kind)
        assert (inventory.senses[number], np.flatnonzero(table[number]).tolist()) == (
            "lift.01",
            roles,
        )


def test_a_hyphenated_verb_that_the_lexicon_has_whole_is_one_word():
    whole = replace(toy_lexicon()["lift.01"], id="airlift.01", aliases=(Alias("airlift", "v"),))
    inventory = build_inventory({**toy_lexicon(), whole.id: whole}, [])

    def senses(text):
        return [inventory.senses[each.sense] for each in inventory.candidates(text.split(), 3)]

    assert senses("They air - lifted it") == ["airlift.01"]
    assert senses("They half - lifted it") == ["lift.01"]
