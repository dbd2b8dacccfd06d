"""Silver data as training data, and the confidences that it is filtered by."""

import json
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import raysrl
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.formats.catalogue import written
from raysrl.annotations.metrics.calibration import calibration_scores, count_confidence
from raysrl.core.annotation import Distributions, with_frames
from raysrl.core.errors import RaysrlError
from raysrl.inference.bundle import FINGERPRINTS, WEIGHTS, StoredBundle
from raysrl.models.architectures import architecture_of
from raysrl.models.confidence import Confidence, fit_confidence
from raysrl.models.decoding.spans import Spans
from raysrl.models.joint.arguments import ArgumentFinder
from raysrl.models.joint.tables import STORED_AS
from raysrl.training.data import load_data
from raysrl.training.plan import plan_rounds
from raysrl.training.recipe import SilverUse, load_recipe
from raysrl.training.silver_labels import SilverLabels
from raysrl.training.start import untrained_model
from tests.support.agreement import assert_engines_agree
from tests.support.commands import cli, run
from tests.support.models import smoke_bundle
from tests.support.silver import label, put

pytestmark = pytest.mark.integration

FEED_FORWARD = "words.encoder.encoder.layer.0.intermediate.dense.bias"


def lines_of(split):
    return cli("data", "text", split).splitlines()


def silver_of(folder, lines, teacher, **options):
    for index in range(0, len(lines), 40):
        rows = (json.dumps({"text": line}) for line in lines[index : index + 40])
        put(f"{folder}/text/{index}.jsonl", "\n".join(rows).encode())
    label(f"{folder}/text", f"{folder}/silver", teacher, shard_bytes=1000, **options)
    return f"{folder}/silver"


@pytest.fixture(scope="module")
def silver(tmp_path_factory, toy_model):
    return silver_of(tmp_path_factory.mktemp("taught"), lines_of("toy:train"), toy_model)


@pytest.fixture(scope="module")
def batcher(tmp_path_factory):
    recipe = load_recipe("smoke", ["model.dropout=0"])
    data, lexicon = load_data(recipe)
    spec, network = untrained_model(recipe, data, lexicon, tmp_path_factory.mktemp("cache"))
    return architecture_of(spec).builder.learner(spec, network, data.all_training()).batcher


def taught(frame_score, *argument_scores, training=(), **use):
    """A sentence with an agent and a patient, as a teacher with those scores would teach it."""
    gold = next(g for g in load_split("toy:train") if len(g.sentence.tokens) == 6 and g.rated_pairs)
    (frame,) = gold.sentence.frames
    rated = {"proto_roles": {"volition": 0.7}, "proto_ratings": {"volition": 3.5}}
    arguments = tuple(
        replace(each, score=score, **rated)
        for each, score in zip(frame.arguments, argument_scores, strict=True)
    )
    sentence = with_frames(gold.sentence, [replace(frame, score=frame_score, arguments=arguments)])
    return SilverLabels(SilverUse(floor=0.5, **use), training)(sentence, True, True)


@pytest.mark.slow
def test_teacher_silver_and_student_from_the_command_line(tmp_path, s3, registry):
    run("raysrl", "train", "smoke", "epochs=2", "output=teacher", "register_as=null")
    held_out = [*lines_of("toy:dev")[:7], *lines_of("toy:gate")[:5]]
    text = [*lines_of("toy:train"), *held_out]
    Path("text.txt").write_text("\n".join(text))
    options = [
        "--text-unit=line",
        "--split=none",
        "--model=teacher",
        "--shard-size=4000",
        "--distributions",
    ]
    run("raysrl", "label", "text.txt", "--output", s3, *options)
    # Alone, this little gold falls far short. The workers hold both cores.
    settings = ["train.toy:train=0.02", f"silver.data={s3}", "silver.weight=50", "workers=2"]
    printed = run("raysrl", "train", "smoke", *settings, "epochs=2", "output=student")

    assert f"Of {len(text)} silver sentences read, 12 overlapped held-out text" in printed
    provenance = json.loads(Path("student/training.json").read_text())
    assert provenance["dev_scores"]["spans"]["f1"] > 95
    assert "model-labelled" in Path("student/MODEL_CARD.md").read_text()
    version, teacher = registry.get_model_version("raysrl", "1"), raysrl.load("teacher").digest
    parameters = registry.get_run(version.run_id).data.params
    assert version.tags["teacher_digests"] == parameters["made_from.1.teacher_digest"] == teacher
    assert version.tags["silver_digests"] == parameters["made_from.1.digest"]
    assert parameters["made_from.1.address"] == s3
    assert parameters["made_from.1.teacher"] == str(tmp_path / "teacher")


def test_it_is_the_silver_that_teaches(silver):
    def span_f1(*overrides):
        bundle = smoke_bundle("train.toy:train=0.02", "epochs=2", *overrides)
        return bundle.provenance["dev_scores"]["spans"]["f1"]

    assert span_f1() < 80 < 95 < span_f1(f"silver.data={silver}", "silver.weight=50")


def test_a_run_goes_on_from_a_pruned_bundle(tmp_path):
    first = smoke_bundle("epochs=2", "prune=0.6")
    first.save(str(tmp_path / "first"))
    Path("more.jsonl").write_text("".join(written(load_split("toy:train")[:40], "jsonl")))
    second = smoke_bundle("start_from=first", "train=more.jsonl", "prune=0.5", "learning_rate=1e-4")
    widths = [
        len(safetensors.numpy.load(each.files[WEIGHTS])[FEED_FORWARD]) for each in (first, second)
    ]
    assert widths == [64, 32]
    assert second.provenance["dev_scores"]["spans"]["f1"] > 90
    assert second.provenance["started_from"] == first.digest
    assert second.files[FINGERPRINTS] == first.files[FINGERPRINTS]
    assert_engines_agree(second)
    assert smoke_bundle("start_from=first", "model.width=5", "max_steps=1").spec.config.width == 24


def test_a_sense_that_becomes_frequent_gains_a_learned_vector(tmp_path):
    def learned(bundle):
        tables = safetensors.numpy.load(bundle.files[WEIGHTS])
        vectors = tables[f"{STORED_AS}learned.weight"][tables[f"{STORED_AS}learned_row"]]
        return dict(zip(bundle.spec.inventory.senses, vectors, strict=True))

    golds = load_split("toy:train")
    known = [g for g in golds if all(frame.sense != "turn.01" for frame in g.sentence.frames)]
    Path("known.jsonl").write_text("".join(written(known, "jsonl")))
    first = smoke_bundle("train=known.jsonl", "frames=toy:train", "max_steps=5")
    first.save(str(tmp_path / "first"))
    second = smoke_bundle("start_from=first", "max_steps=5", "learning_rate=1e-6")
    before, after = learned(first), learned(second)
    assert after["turn.01"].any()
    assert not before["turn.01"].any()
    assert before["push.01"].any()
    assert after["push.01"] == pytest.approx(before["push.01"], abs=1e-4)
    assert_engines_agree(second)


def test_the_schedules_order_the_same_batches(silver, batcher):
    def is_gold(schedule):
        settings = [f"silver.data={silver}", "silver.weight=2", f"silver.schedule={schedule}"]
        recipe = load_recipe("smoke", settings)
        rounds = plan_rounds(recipe, load_data(recipe)[0], batcher)
        return [bool(batch) for each in rounds for batch in each.batches]

    mixed, first = is_gold("mixed"), is_gold("first")
    assert first == sorted(mixed) != mixed
    assert first.count(False) == 2 * first.count(True)


def test_what_is_under_the_floor_is_masked_and_never_negative(batcher):
    def batch_of(gold):
        return batcher([gold], random.Random(0))

    doubted = batch_of(taught(0.4, 0.9, 0.9))
    assert doubted["kinds"]["chances"].sum(1).tolist() == [1, 1, 0, 1, 1, 1]
    assert doubted.keys() == {"pass 0", "words", "kinds"}

    partly = batch_of(taught(0.9, 0.8, 0.4))
    (allowed,) = partly["role_targets"]["allowed"]
    assert allowed[:2].sum(1).tolist() == [1, 1]
    assert allowed[3:5].all()
    assert np.flatnonzero(allowed[5]).tolist() == [0]
    assert partly["proto_roles"]["heads"].tolist() == [1]
    assert partly["proto_roles"]["chances"].max() == pytest.approx(0.7)

    soft = batch_of(taught(0.9, 0.8, 0.6, soft=True))["role_targets"]
    assert soft["chances"].tolist() == pytest.approx([0.8, 0.8, 0.6, 0.6])


def test_a_teachers_distributions_are_the_targets(batcher):
    spans = [(2, "ARG0", 0, 2, 0.7), (2, "ARG1", 0, 2, 0.2), (2, "ARG1", 3, 5, 0.4)]
    stored = Distributions([(2, "verb", 0.6), (4, "noun", 0.1)], [], spans)
    batch = batcher([replace(taught(0.9, 0.9, 0.9), distributions=stored)], random.Random(0))
    assert batch["kinds"]["chances"][:, 0].tolist() == pytest.approx([1, 1, 0.4, 1, 0.9, 1])
    assert batch["role_targets"]["outside"][0] == pytest.approx([0.1, 0.1, 0, 0.6, 0.6, 1])


def test_a_gold_frame_replaces_the_teachers():
    silver = taught(0.9, 0.9, 0.9)
    frame = replace(silver.sentence.frames[0], sense="other.01", kind=None, score=1.0)
    example = replace(
        silver, sentence=with_frames(silver.sentence, [frame]), marks_every_predicate=False
    )
    assert taught(0.9, 0.9, 0.9, training=[example]).sentence.frames == (frame,)


def test_new_silver_is_a_new_run(tmp_path, toy_model):
    def digest(lines):
        recipe = load_recipe("smoke", [f"silver.data={silver_of(tmp_path, lines, toy_model)}"])
        return load_data(recipe)[0].digest

    lines = lines_of("toy:train")
    assert digest(lines[:5]) != digest(lines[:6])


def test_silver_that_cannot_teach_is_refused_by_its_cause(tmp_path, toy_model):
    silver = silver_of(tmp_path, lines_of("toy:dev"), toy_model)
    with pytest.raises(RaysrlError, match="every sentence overlaps dev, test or gate"):
        smoke_bundle(f"silver.data={silver}")
    assert "nothing was labelled into it" in cli("train", "smoke", "silver.data=text", code=1)
    assert "only a joint model" in cli("train", "zhang-smoke", f"silver.data={silver}", code=1)
    assert "did you mean silver.floor?" in cli("train", "smoke", "floor=0.5", code=1)
    (shard := next(Path(silver).glob("part-*"))).write_text("cut short")
    refusal = cli("train", "smoke", f"silver.data={silver}", code=1)
    assert f"{shard}: missing or of the wrong size" in refusal


def test_fitting_brings_overconfident_scores_down_to_their_accuracy():
    generator = random.Random(0)
    golds = [gold for gold in load_split("toy:train") if gold.rated_pairs] * 4

    def guess(argument):
        chance = generator.uniform(0.3, 1)
        role = argument.role if generator.random() < chance else "ARG5"
        return replace(argument, role=role, score=chance**0.3)

    def error(scored):
        counts = Counter()
        for gold, frame in zip(golds, frames, strict=True):
            arguments = tuple(replace(each, score=scored(each)) for each in frame.arguments)
            count_confidence(counts, gold, [replace(frame, arguments=arguments)], by_heads=False)
        return calibration_scores(counts)["error"]

    frames = [
        replace(frame, arguments=tuple(map(guess, frame.arguments)))
        for gold in golds
        for frame in gold.sentence.frames
    ]
    predictions = [with_frames(g.sentence, [f]) for g, f in zip(golds, frames, strict=True)]
    fitted = fit_confidence(golds, predictions, heads_only=False)
    assert error(lambda each: each.score) == pytest.approx(0.22, abs=0.02)
    assert error(lambda each: float(fitted.arguments(each.score, each.end - each.start, 1))) < 0.03


def test_a_bundle_scores_by_its_fitted_confidence():
    # No span of so weak a model has a high enough marginal.
    files = smoke_bundle("max_steps=2", "model.decoding=viterbi").files
    scores = json.loads(files["training.json"])["dev_scores"]
    bands = scores["calibration"]["bands"].values()
    claimed, right = (
        sum(b["arguments"] * b[key] for b in bands) for key in ("mean_score", "right")
    )
    assert "confidence" in json.loads(files["model.json"])
    assert abs(claimed - right) < 0.05 * sum(band["arguments"] for band in bands)


@pytest.mark.parametrize(
    ("floor", "scores", "kept"),
    [
        (0, (0.1, 0.1, 0.1), ["ARG1", "ARG0", "C-ARG1"]),
        (0.4, (0.5, 0.3, 0.5), ["ARG1", "C-ARG1"]),
        (0.4, (0.5, 0.5, 0.3), ["ARG1", "ARG0"]),
        (0.4, (0.3, 0.5, 0.9), ["ARG0"]),
    ],
)
def test_unlikely_arguments_are_left_out_with_their_continuations(toy_model, floor, scores, kept):
    spec = StoredBundle.at(str(toy_model)).load().spec
    config = spec.config.model_copy(update={"argument_floor": floor})
    spec = replace(spec, config=config, confidence=Confidence([0, 1], [0, 1, 0, 0]))
    roles = ["V", "ARG1", "ARG0", "C-ARG1"]
    spec, words = replace(spec, labels=replace(spec.labels, roles=roles)), np.array([0, 1, 3])
    spans = Spans(np.zeros(3, int), np.arange(1, 4), words, words + 1, words, np.array(scores))
    found = ArgumentFinder(spec, None)._kept(spans, np.ones(1))
    assert [roles[role] for role in found.roles] == kept
