"""Going on from a bundle with the user's own sentences."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import raysrl
from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.corpus.sampling import words_in
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.formats.catalogue import written
from raysrl.core.annotation import with_frames
from raysrl.core.errors import RaysrlError
from raysrl.inference.bundle import STARTER, StoredBundle
from raysrl.training.comparison import report
from raysrl.training.data import load_data
from raysrl.training.recipe import load_recipe
from tests.support.commands import run
from tests.support.environment import ROOT
from tests.support.models import smoke_bundle

pytestmark = pytest.mark.integration

PAGE = ROOT / "docs/adapting.md"
ON_TOY = ["rehearse={'toy:train': 2}", "compare_on=toy:dev", "epochs=3"]


def write(name, golds, format_name="frames"):
    Path(name).write_text("".join(written(golds, format_name)))


def texts(golds):
    return {gold.sentence.text for gold in golds}


def data_for(*overrides):
    return load_data(load_recipe("adapt", [*ON_TOY, *overrides]))[0]


def arguments_in(golds):
    return [a for gold in golds for frame in gold.sentence.frames for a in frame.arguments]


def test_held_out_sentences_are_neither_trained_on_nor_rehearsed(toy_model):
    golds = load_split("toy:train")[:60]
    write("corrected.frames", golds * 2)
    data = data_for(f"start_from={toy_model}")
    assert len(texts(data.dev)) == round(0.2 * len(texts(golds)))
    assert len(data.dev) + len(data.train["corrected.frames"]) == 120
    assert texts(data.dev).isdisjoint(texts(data.all_training()))
    write("corrected.frames", golds[::-1])
    assert texts(data_for(f"start_from={toy_model}").dev) == texts(data.dev)


def test_rehearsal_grows_with_the_users_text_and_keeps_its_gold_labels(toy_model):
    write("corrected.frames", load_split("toy:train")[:10])
    data = data_for(f"start_from={toy_model}", "dev=toy:dev")
    rehearsed, own = data.train["toy:train"], words_in(data.train["corrected.frames"])
    assert data.shares["toy:train"] * words_in(rehearsed) == pytest.approx(2 * own)
    assert words_in(rehearsed) == pytest.approx(3 * 2 * own, abs=15)
    gold_sentences = [gold.sentence for gold in load_split("toy:train")]
    assert all(gold.sentence in gold_sentences for gold in rehearsed)


def test_one_sentence_is_too_few_to_hold_out():
    write("corrected.frames", load_split("toy:train")[:1] * 5)
    with pytest.raises(RaysrlError, match="too few different sentences"):
        data_for()


def test_the_starter_is_found_by_name_and_gives_what_the_data_lacks():
    golds = load_split("toy:train")[:30]
    write("spans.conll", golds, "propbank")
    Path("spans.conll").write_text(Path("spans.conll").read_text().replace("VERB", "-"))
    data = data_for("train=spans.conll", "dev=toy:dev", "rehearse=null")
    assert data.start.digest == StoredBundle.at(str(STARTER)).manifest["digest"]
    filled = data.train["spans.conll"]
    assert all(frame.kind for gold in filled for frame in gold.sentence.frames)
    pairs = list(zip(arguments_in(filled), arguments_in(golds), strict=True))
    assert sum(ours.head == theirs.head for ours, theirs in pairs) > 0.8 * len(pairs)


def test_heads_stay_unknown_where_other_data_has_some():
    write("spans.conll", load_split("toy:train")[:30], "propbank")
    data = data_for("train=[spans.conll, 'toy:train']", "start_from=null", "rehearse=null")
    assert {each.head for each in arguments_in(data.train["spans.conll"])} == {None}


def test_the_table_tells_a_gain_from_noise_and_names_senses_with_no_frame(toy_model, weak_model):
    def renamed(gold):
        frames = [
            replace(f, sense=f.sense.replace("lift.01", "lift.50")) for f in gold.sentence.frames
        ]
        return replace(gold, sentence=with_frames(gold.sentence, frames))

    write("corrected.frames", map(renamed, load_split("toy:train")[:100]))
    overrides = [f"start_from={toy_model}", "rehearse=null", "compare_on=toy:dev", "epochs=2"]
    data = load_data(load_recipe("adapt", overrides))[0]
    adapted = smoke_bundle(*overrides, recipe="adapt")
    assert (
        "check their spelling: lift.50"
        in list(report(data.start, adapted, data, SeenSentences()))[-1]
    )
    weak = StoredBundle.at(str(weak_model)).load()
    for before, after, verdict in (
        (weak, adapted, "better"),
        (adapted, adapted, "within noise"),
        (adapted, weak, "WORSE"),
    ):
        lines = list(report(before, after, replace(data, dev=[]), SeenSentences()))
        assert [line.endswith(verdict) for line in lines if "Span F1" in line] == [True]


@pytest.mark.slow
def test_the_manuals_page_goes_from_text_to_a_new_champion(
    registry, corpus, starters_encoder, on_ray, tmp_path
):
    shutil.copytree(ROOT / "examples/kitchen", tmp_path, dirs_exist_ok=True)
    commands = "".join(re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL))
    # The fixture has run this first command.
    printed = run("bash", "-ec", commands.removeprefix("raysrl data fetch\n"))
    print(printed)
    todo = Path("todo.frames").read_text()
    assert todo.count("\n> ") == 100
    assert "; ARG1 = " in todo
    assert int(registry.get_model_version_by_alias("raysrl", "champion").version) == 2
    assert "On general text, ewt:dev" in printed
    assert "factuality_pearson" in printed.partition("On general text, ewt:gate")[2]
    assert "sweat.50: soften vegetables" in printed
    assert raysrl.load("adapted", device="cpu").engine == raysrl.load(device="cpu").engine


def test_a_model_of_heads_learns_them_from_the_starter_where_the_data_has_only_spans():
    write("spans.conll2012", load_split("toy:dev"), "conll2012")
    data = load_data(load_recipe("zhang-smoke", ["train=spans.conll2012", "model.task=ac"]))[0]
    heads = [each.head for each in arguments_in(data.train["spans.conll2012"])]
    assert heads.count(None) < 0.2 * len(heads)
