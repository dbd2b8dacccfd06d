import io
import json
import shutil
import tarfile
from statistics import fmean

import pytest

import raysrl
from raysrl.annotations.corpus.overlap import HeldOutText
from raysrl.annotations.corpus.sources import TREEBANK
from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.corpus.store import is_fetched, read_lexicon, read_split
from tests.support.commands import cli
from tests.support.environment import ROOT

COUNTS = {
    "ewt:train + gate": [12542, 204550, 40482, 81383, 4870, 4602, 135, 133, 21351],
    "ewt:dev": [1974, 24969, 4977, 9580, 632, 588, 23, 21, 2544],
    "ewt:test": [2062, 25009, 4799, 9329, 582, 548, 15, 19, 2460],
}


def test_fetch_reports_the_known_counts_and_what_it_could_not_join(fetched):
    lines = [line.replace(",", "") for line in fetched[1].splitlines()]
    for split, counts in COUNTS.items():
        assert [*split.split(), *map(str, counts)] in [line.split() for line in lines]
    assert "Not joined: 44 sentences" in lines


def test_the_gate_is_whole_documents_that_no_training_data_holds(corpus):
    train, gate = load_split("ewt:train"), load_split("ewt:gate")
    assert 0.04 < len(gate) / (len(train) + len(gate)) < 0.06
    assert not {gold.document for gold in train} & {gold.document for gold in gate}
    held_out = HeldOutText(
        g.sentence for g in gate + load_split("ewt:dev") + load_split("ewt:test")
    )
    assert not any(held_out.overlaps(gold.sentence) for gold in load_split("frames:examples"))


def test_the_starter_keeps_its_accuracy(corpus):
    gold, own = (
        json.loads(cli("evaluate", "ewt:test", "--predicates", predicates, "--json"))
        for predicates in ("gold", "predicted")
    )
    assert gold["spans"]["f1"] >= 85
    assert own["spans"]["f1"] >= 84
    assert min(gold["senses"]["accuracy"], own["senses"]["accuracy"]) >= 95
    assert gold["senses"]["phrasal_accuracy"] >= 87
    assert own["factuality"]["pearson"] >= 0.79
    assert own["calibration"]["error"] < 0.02
    proto_roles = own["proto_roles"]
    assert proto_roles["micro_f1"] >= 83
    assert proto_roles["mean_pearson"] >= 0.58
    assert proto_roles["pairs_found"] >= 80
    baseline = proto_roles["majority_baseline"]
    assert baseline == pytest.approx({"micro_f1": 64.4, "macro_f1": 25.6}, abs=0.05)


def test_the_lexicon_adds_definitions_and_changes_no_label(fetched, monkeypatch):
    def first_frame():
        return raysrl.load()(["The boy broke the window."])[0].sentences[0].frames[0]

    bare = first_frame()
    monkeypatch.setenv("RAYSRL_HOME", str(fetched[0]))
    defined = first_frame()
    assert (bare.sense, bare.score) == (defined.sense, defined.score)
    assert [(a.role, a.score) for a in bare.arguments] == [
        (a.role, a.score) for a in defined.arguments
    ]
    assert [each.definition for each in (bare, *bare.arguments)] == [None] * 3
    assert all(each.definition for each in (defined, *defined.arguments))


def test_lexical_verbs_are_rated_and_copulas_are_verbs(corpus):
    frames = [frame for gold in load_split("ewt:dev") for frame in gold.sentence.frames]
    assert {frame.kind for frame in frames if frame.sense == "be.01"} <= {"verb", "noun"}
    rated = [frame for frame in frames if frame.factuality is not None]
    assert all(-1 <= frame.factuality <= 1 for frame in rated)
    # What will or may happen has not yet, so a join that was off by a word would lose this gap.
    with_modal = [f.factuality for f in rated if any(a.role == "ARGM-MOD" for a in f.arguments)]
    assert fmean(with_modal) < 0 < fmean(frame.factuality for frame in rated)


@pytest.mark.integration
def test_the_frames_alone_give_role_names_and_keep_any_sentences(
    public_data, tmp_path, monkeypatch
):
    fetch = ["data", "fetch", "--frames-only", "--from", public_data / "upstream"]
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path / "new"))
    assert "11,205 rolesets" in cli(*fetch)
    assert read_lexicon()["sell.01"].roles["ARG2"][1:] == ("GOL", "recipient", "buyer")
    assert not is_fetched()
    assert "raysrl data fetch" in cli("evaluate", "ewt:dev", code=1)

    shutil.copytree(ROOT / "tests/stored/1/corpus", tmp_path / "old/corpus")
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path / "old"))
    before = read_split("ewt:dev")
    cli(*fetch)
    assert (read_split("ewt:dev"), len(read_lexicon())) == (before, 11205)


def test_a_damaged_corpus_names_the_file(fetched, tmp_path, monkeypatch):
    copy = shutil.copytree(fetched[0] / "corpus", tmp_path / "corpus")
    shutil.copy(copy / "ewt-test.jsonl.gz", copy / "ewt-dev.jsonl.gz")
    monkeypatch.setenv("RAYSRL_HOME", str(tmp_path))
    assert "ewt-dev.jsonl.gz: altered" in cli("evaluate", "ewt:dev", code=1)


def test_a_missing_corpus_says_how_to_get_it():
    assert "raysrl data fetch" in cli("evaluate", "ewt:dev", code=1)


def test_a_missing_broken_or_wrong_archive_is_refused(tmp_path):
    def refusal():
        return cli("data", "fetch", "--from", tmp_path, code=1)

    archive = tmp_path / TREEBANK.archive_name
    assert f"{archive}: cannot read the archive" in refusal()
    archive.write_text("<html>Not found</html>")
    assert f"{archive}: cannot read the archive" in refusal()
    with tarfile.open(archive, "w:gz") as tar:
        tar.addfile(tarfile.TarInfo("top/not-to-release/file-lists/files.dev"), io.BytesIO())
    assert f"{archive}: its files are not those of" in refusal()
