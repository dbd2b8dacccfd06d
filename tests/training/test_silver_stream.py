"""Which silver rows reach a student, and which rank decodes them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.formats.catalogue import written
from raysrl.core.annotation import (
    Distributions,
    Frame,
    GoldSentence,
    argument_over,
    sentence_from_words,
    with_frames,
    words_of,
)
from raysrl.core.errors import RaysrlError
from raysrl.inference.bundle import FINGERPRINTS, StoredBundle
from raysrl.training import silver_pools
from raysrl.training.checkpoint import Checkpoint
from raysrl.training.data import load_data
from raysrl.training.ranks import Ranks
from raysrl.training.recipe import load_recipe
from raysrl.training.seen import run_checksums
from raysrl.training.silver_stream import SilverStream
from raysrl.training.silver_words import as_read
from tests.support.commands import run
from tests.support.environment import ROOT
from tests.support.models import smoke_bundle, smoke_training
from tests.support.silver import label, put

pytestmark = pytest.mark.integration

GERMAN = "Der Pilot hat das Tor am frühen Morgen geöffnet, weil die Kinder schon gewartet haben."
TEXTS = [gold.sentence.text for gold in load_split("toy:train")[:240]]


def labelled(folder, texts, teacher, **options):
    for index in range(0, len(texts), 20):
        rows = (json.dumps({"text": text}) for text in texts[index : index + 20])
        put(f"{folder}/text/{index}.jsonl", "\n".join(rows))
    label(f"{folder}/text", f"{folder}/silver", teacher, shard_bytes=1000, **options)
    return f"silver.data={folder}/silver"


def labelled_in_order(folder, texts, teacher):
    """One shard to an output, since shards go by names that vary with their files' paths and times.

    A test that compares weights within a tolerance needs the same batches in every run.
    """
    outputs = [f"{folder}/silver-{index}" for index in range(6)]
    for index, output in enumerate(outputs):
        rows = (json.dumps({"text": text}) for text in texts[index :: len(outputs)])
        put(f"{output}.jsonl", "\n".join(rows))
        label(f"{output}.jsonl", output, teacher)
    return f"silver.data={json.dumps(outputs)}"


@pytest.fixture(scope="module")
def silver(tmp_path_factory, toy_model):
    return labelled(tmp_path_factory.mktemp("taught"), TEXTS, toy_model)


@pytest.fixture
def first_pass(toy_model):
    """The batches that a rank decodes in one pass."""
    spec = StoredBundle.at(str(toy_model)).load().spec

    def batches(*overrides, ranks=None, read=silver_pools.read_here):
        recipe = load_recipe("smoke", overrides)
        data = load_data(recipe)[0]
        stream = SilverStream(recipe, data, spec, ranks or Ranks(), read, {})
        pools = silver_pools.pools_in_a_pass(data.silver.parts)
        while (batch := next(stream)).position["silver_pools"] < pools:
            yield stream.sentences_of(batch)

    return batches


def texts_in(batches):
    return sorted(gold.sentence.text for batch in batches for gold in batch)


def test_a_pass_shows_each_sentence_once_and_reads_a_pool_at_a_time(
    silver, first_pass, monkeypatch
):
    monkeypatch.setattr(silver_pools, "_POOL_PARTS", 3)
    read = []

    def reader(pools, reading):
        for pool in pools:
            read.extend(pool.parts)
            yield silver_pools.read_pool(pool, reading)

    batches = first_pass(silver, read=reader)
    first = next(batches)
    assert len(read) <= 3
    assert texts_in([first, *batches]) == sorted(TEXTS)
    assert len(set(read)) > 6


def test_ranks_divide_the_batches_that_one_would_have(silver, first_pass):
    shares = [first_pass(silver, ranks=Ranks(own, 3)) for own in range(3)]
    for whole, *parts in zip(first_pass(silver), *shares, strict=True):
        assert texts_in(parts) == texts_in([whole])
        assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_each_of_four_workers_decodes_a_quarter(silver):
    settings = [silver, "train.toy:train=0.02", "silver.weight=14", "epochs=1", "dev_sample=8"]
    run("python", Path(__file__).with_name("four_workers.py"), *settings, PYTHONPATH=ROOT)
    counts = [json.loads(Path(f"{rank}.json").read_text()) for rank in range(4)]
    assert counts[0]["silver_sentences"] == len(TEXTS)
    assert len({each["loss"] for each in counts}) == 1
    for stage in ("tokenised", "decoded"):
        total = sum(each[stage] for each in counts)
        assert len(TEXTS) <= total <= 2 * len(TEXTS)
        assert [each[stage] / total for each in counts] == pytest.approx([0.25] * 4, abs=0.02)


def test_resuming_goes_on_from_the_same_silver_batch(silver, monkeypatch):
    monkeypatch.setattr(silver_pools, "_POOL_PARTS", 3)
    settings = [silver, "silver.weight=10", "train.toy:train=0.02", "epochs=2", "dev_sample=8"]
    settings.append("checkpoint_minutes=0")
    *earlier, whole = (each.snapshot() for each in smoke_training(*settings)[0].epochs())
    stop = next(each for each in earlier if each.unscored.get("silver_pools"))
    stop.save(Path())
    *_, resumed = smoke_training(*settings)[0].epochs(Checkpoint.load(Path()))
    torch.testing.assert_close(resumed.weights, whole.weights, rtol=0, atol=0)
    assert [each.history[-1]["silver_sentences"] for each in (resumed, whole)] == [len(TEXTS)] * 2


def test_markup_code_and_other_languages_teach_nothing(tmp_path, toy_model, first_pass):
    texts = [
        "<p>The <b>pilot</b> pushed the **gate** again[3].</p>",
        "```python\nresult = gate.push(pilot)\n```",
        GERMAN,
    ]
    ((gold,),) = first_pass(labelled(tmp_path, texts, toy_model))
    words, (frame,) = words_of(gold.sentence), gold.sentence.frames
    assert words == ["The", "pilot", "pushed", "the", "gate", "again", "."]
    assert words[frame.predicate] == "pushed"
    assert words[frame.arguments[0].start : frame.arguments[0].end] == ["The", "pilot"]


def test_silver_with_no_english_is_refused(tmp_path, toy_model, first_pass):
    with pytest.raises(RaysrlError, match="holds no English sentences"):
        list(first_pass(labelled(tmp_path, [GERMAN], toy_model)))


def test_both_versions_of_the_table_teach_with_any_stored_distributions(
    tmp_path, toy_model, first_pass
):
    labelled(tmp_path, TEXTS[:5], toy_model, distributions=True)
    shutil.copytree(ROOT / "tests/stored/1/silver", "released")
    both = "silver.data=[silver, released]"
    golds = [gold for batch in first_pass(both) for gold in batch]
    new = [gold for gold in golds if gold.distributions is not None]
    assert texts_in([new]) == sorted(TEXTS[:5])
    for gold in new:
        spans = {span[:4] for span in gold.distributions.spans}
        for frame in gold.sentence.frames:
            assert {(frame.predicate, a.role, a.start, a.end) for a in frame.arguments} <= spans
    assert any(gold.sentence.frames for gold in golds if gold.distributions is None)


def test_labels_are_renumbered_past_hidden_tokens():
    sentence = sentence_from_words(["<b>", "Ann", "</b>", "ran", "<br>"])
    spans = [("ARG0", 0, 3, 2), ("ARG1", 4, 5, 4)]
    arguments = tuple(argument_over(sentence, *span) for span in spans)
    frames = [
        Frame(predicate=word, lemma="run", sense="run.02", kind="verb", arguments=arguments)
        for word in (0, 3)
    ]
    stored = Distributions(
        [(0, "verb", 0.6), (3, "verb", 0.9)],
        [(3, "run.02", 0.8)],
        [(3, "ARG0", 0, 3, 0.7), (3, "ARG1", 4, 5, 0.5)],
    )
    read, moved = as_read(with_frames(sentence, frames), stored, [None, "Ann", None, "ran", None])
    ((predicate, (argument,)),) = [(frame.predicate, frame.arguments) for frame in read.frames]
    assert (predicate, argument.start, argument.end, argument.head) == (1, 0, 1, None)
    assert moved == ([(1, "verb", 0.9)], [(1, "run.02", 0.8)], [(1, "ARG0", 0, 1, 0.7)])


@pytest.mark.parametrize("forms", [[None, "Run", "home"], ["Ann", "ran", None]])
def test_the_second_token_is_renumbered_to_an_index_that_numpy_takes_for_no_mask(forms):
    frame = Frame(predicate=1, lemma="run", sense="run.02", kind="verb")
    sentence = with_frames(sentence_from_words([form or "<b>" for form in forms]), [frame])
    read, moved = as_read(sentence, Distributions([(1, "verb", 0.9)], [], []), forms)
    words = np.array(words_of(read))
    assert words[read.frames[0].predicate].tolist() == words[moved.kinds[0][0]].tolist() == forms[1]


def test_an_excluded_file_is_kept_out_and_the_rest_is_known_as_seen(tmp_path, toy_model):
    texts = [f"The pilot pushed the {thing} today." for thing in ("zebra", "yacht", "wagon")]
    sentences = [sentence_from_words([*text[:-1].split(), "."]) for text in texts]
    frame = Frame(predicate=2, lemma="push", sense="push.01", kind="verb")
    mine = GoldSentence(document="mine", sentence=with_frames(sentences[0], [frame]))
    Path("mine.jsonl").write_text("".join(written([mine], "jsonl")))
    settings = [labelled(tmp_path, texts, toy_model), "silver.exclude=mine.jsonl", "max_steps=6"]
    bundle = smoke_bundle(*settings, "dev_sample=8")
    assert not any(each in SeenSentences(bundle.files[FINGERPRINTS]) for each in sentences)
    recipe = load_recipe("smoke", [*settings, "dev_sample=8"])
    seen = run_checksums(recipe, load_data(recipe)[0], bundle.provenance["history"])
    assert [each in seen for each in sentences] == [False, True, True]
    assert bundle.provenance["history"][-1]["silver_dropped"] == 1
