"""The ordinary mess of a real corpus: no night loses rows, or doubles them."""

import gzip
import json
import shutil
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import store_of
from raysrl.labelling.status import status_of
from raysrl.silver.contents import Contents
from raysrl.silver.output import Output
from tests.support.commands import cli
from tests.support.silver import job, jsonl, label, names_in, put, rows, texts, unfinished


@pytest.fixture
def night(toy_model, tmp_path):
    """Labels into ./out, and gives the error that the command would exit with."""

    def run(inputs="in", **options):
        return label(inputs, tmp_path / "out", toy_model, **options).verdict("out", None)

    return run


def sentence(name):
    return f"The pilot pushed gate {name}."


def fill(folder, names):
    for name in names:
        put(f"{folder}/{name}.txt", sentence(name))


def delete_all(folder):
    for name in names_in(folder):
        store_of(folder).delete(f"{folder}/{name}")


def status(out):
    return status_of(Output(str(out)))


@pytest.mark.parametrize("tidied", ["_rejects", "_shards", "_runs", "_model"])
def test_tidied_bookkeeping_costs_no_row(toy_model, folder, tidied):
    out, said = f"{folder}/out", []
    for name in "ab":
        put(f"{folder}/in/{name}.jsonl", jsonl(name, 5) + "broken\n")
    label(f"{folder}/in", out, toy_model)
    before, names = rows(out), names_in(out)
    store_of(out).delete(f"{folder}/in/a.jsonl")
    delete_all(f"{out}/{tidied}")
    report = label(f"{folder}/in", out, toy_model, keep_removed=True, say=said.append)
    assert (rows(out), report.counts["sentences"]) == (before, 0)
    if tidied == "_rejects":
        assert "_rejects no longer lists 2 rejects" in said
    elif tidied != "_runs":
        assert set(names) <= set(names_in(out))


def test_a_repointed_link_gives_the_new_rows_alone(night):
    fill("v1", "abcdef")
    fill("v2", "xy")
    for link, inputs in ("current", "current"), ("in/latest", "in"):
        shutil.rmtree("out", ignore_errors=True)
        Path(link).parent.mkdir(exist_ok=True)
        for version in "v1", "v2":
            Path(link).unlink(missing_ok=True)
            Path(link).symlink_to(Path(version).resolve())
            assert night(inputs) is None
        assert texts("out") == [sentence("x"), sentence("y")]


def test_a_repointed_link_spares_rows_that_another_command_named(night):
    fill("v1", "a")
    fill("v2", "b")
    Path("current").symlink_to("v1")
    night(["current", "v1"])
    Path("current").unlink()
    Path("current").symlink_to("v2")
    night("current")
    assert texts("out") == [sentence("a"), sentence("b")]


@pytest.mark.parametrize("how", ["--moved", "--drop"])
def test_a_moved_folder_may_still_be_announced(toy_model, folder, how):
    old, new, out = (f"{folder}/{name}" for name in ("old", "new", "out"))
    fill(old, "abc")
    label(old, out, toy_model)
    for name in names_in(old):
        store_of(old).move(f"{old}/{name}", f"{new}/{name}")
    option = {"moved": (old, new)} if how == "--moved" else {"drop": [old]}
    for labelled in (3 * (how == "--drop"), 0):
        report = label(new, out, toy_model, **option)
        assert (report.verdict(out, None), report.counts["documents"]) == (None, labelled)
    label(new, f"{out}-clean", toy_model)
    assert rows(out) == rows(f"{out}-clean")
    assert (status(out)["state"], status(out)["inputs"]) == ("finished", [new])


def test_a_copy_with_new_times_is_moved_without_labelling(toy_model, tmp_path):
    fill("old", "ab")
    label("old", tmp_path / "out", toy_model)
    fill("new", "ab")
    put("new/b.txt", "Fog.")
    report = label("new", tmp_path / "out", toy_model, moved=("old", "new"))
    assert report.counts["documents"] == 1
    assert texts("out") == ["Fog.", sentence("a")]


@pytest.mark.parametrize("keeps_old", [True, False])
def test_a_moved_file_that_was_edited_to_the_same_size_is_labelled_again(
    toy_model, folder, keeps_old
):
    old, new, out = (f"{folder}/{name}" for name in ("old", "new", "out"))
    put(f"{old}/a.txt", "Fog.")
    label(old, out, toy_model)
    put(f"{new}/a.txt", "Ice.")
    if not keeps_old:
        store_of(old).delete(f"{old}/a.txt")
    label(new, out, toy_model, moved=(old, new))
    assert texts(out) == ["Ice."]


def test_renaming_every_file_within_an_input_is_no_loss(night):
    fill("in/2026", range(8))
    night()
    Path("in/2026").rename("in/archive")
    assert night() is None
    assert len(texts("out")) == 8


@pytest.mark.parametrize("how", ["missing", "empty"])
def test_many_inputs_that_vanish_at_once_keep_their_rows(toy_model, folder, how):
    inputs, out, said = f"{folder}/in", f"{folder}/out", []
    fill(inputs, range(50))
    label(inputs, out, toy_model)
    for name in (f"{inputs}/{number}.txt" for number in range(1, 50)):
        put(name, "") if how == "empty" else store_of(name).delete(name)
    fill(inputs, ["new"])
    verdict = label(inputs, out, toy_model, say=said.append).verdict(out, None)
    assert (verdict.exit_code, len(texts(out))) == (3, 51)
    assert "49 inputs went missing or empty at once" in str(verdict)
    assert "--drop-missing" in str(verdict)
    assert "To remove: 0 rows" in said
    assert status(out)["state"] == "incomplete"

    command = ["label", inputs, "--output", out, "--model", toy_model, "--drop-missing"]
    assert "To remove: 49 rows, because their input has" in cli(*command, "--dry-run")
    report = label(inputs, out, toy_model, drop_missing=True)
    assert (report.verdict(out, None), report.removed.total(), len(texts(out))) == (None, 49, 2)


def test_new_files_do_not_thin_out_the_vanished_ones(night):
    fill("in", range(6))
    night()
    for number in range(3):
        Path(f"in/{number}.txt").unlink()
    assert night().exit_code == 3
    fill("in", range(100, 160))
    assert [night().exit_code, night().exit_code, len(texts("out"))] == [3, 3, 66]
    fill("in", range(3))
    assert night() is None


@pytest.mark.parametrize("inputs", ["in", "in/**/*.txt", "in/*/*.txt", ["in/latest", "in/2026"]])
def test_each_file_is_labelled_once_whatever_leads_to_it(night, toy_model, tmp_path, inputs):
    fill("in/2026", "a")
    fill("in/_temporary", "b")
    fill("elsewhere", "c")
    label("elsewhere", tmp_path / "in/earlier", toy_model)
    for link, target in ("latest", "2026"), ("loop", "."), ("out", "../out"), ("self", "self"):
        Path("in", link).symlink_to(target)
    Path("in/2026/soft.txt").symlink_to("a.txt")
    Path("in/2026/hard.txt").hardlink_to("in/2026/a.txt")
    for _ in range(2):
        assert night(inputs) is None
        assert [row[2] for row in rows("out")] == [(tmp_path / "in/2026/a.txt").as_uri()]


def test_two_commands_that_reach_one_file_label_it_once(night):
    fill("real", "a")
    Path("links").mkdir()
    Path("links/b.txt").symlink_to("../real/a.txt")
    for inputs in "real", "links", "real":
        night(inputs)
        assert texts("out") == [sentence("a")]


@pytest.mark.parametrize(("first", "second"), [("batch1", "batch[1]"), ("in/_extra", "in")])
def test_rows_of_another_input_stay(toy_model, folder, first, second):
    for name, inputs in zip("ab", (first, second), strict=True):
        fill(f"{folder}/{inputs}", name)
        label(f"{folder}/{inputs}", f"{folder}/out", toy_model)
    assert texts(f"{folder}/out") == [sentence("a"), sentence("b")]


def test_a_glob_works_in_a_folder_with_brackets_in_its_name(night, monkeypatch, tmp_path):
    fill("batch[1]", "a")
    fill("batch1", "b")
    monkeypatch.chdir("batch[1]")
    night("*.txt")
    assert texts(tmp_path / "out") == [sentence("a")]


def test_a_part_that_is_cut_short_is_noticed_and_redone(toy_model, folder):
    inputs, out = f"{folder}/in", f"{folder}/out"
    fill(inputs, "ab")
    label(inputs, out, toy_model, shard_bytes=1)
    part = Contents(out).parts[0].address
    put(part, store_of(out).read(part)[0][:100])
    found = status(out)
    assert (found["state"], found["pending"]["files"]) == ("incomplete", 1)
    assert found["missing"] == [f"{part}: missing or of the wrong size, with 1 row"]
    assert label(inputs, out, toy_model).counts["documents"] == 1
    assert (texts(out), status(out)["state"]) == ([sentence("a"), sentence("b")], "finished")


def test_a_lost_part_that_cannot_be_redone_is_reported(night, tmp_path):
    fill("a", "a")
    fill("b", "b")
    night("a")
    next(Path("out").glob("part-*")).unlink()
    assert "a.txt had rows in a damaged part" in str(night("b"))
    assert status(tmp_path / "out")["missing"] == [f"{tmp_path}/a is unfinished"]


def test_a_part_that_the_manifest_does_not_know_is_kept_out_of_view(night):
    fill("in", "a")
    night()
    backup = Path("out/_manifest.json").read_bytes()
    fill("in", "b")
    night()
    Path("out/_manifest.json").write_bytes(backup)
    assert "_set_aside" in str(night())
    assert texts("out") == [sentence("a"), sentence("b")]


def half_a_gzip():
    content = gzip.compress(jsonl("a", 40).encode())
    put("in/a.jsonl.gz", content[: len(content) // 2])


def no_text_column():
    pq.write_table(pa.table({"body": ["Fog."]}), "in/a.parquet")


def not_utf8():
    for number in range(10):
        put(f"in/{number}.txt", f"Caf\xe9 {number} closed.".encode("cp1252"))


def one_large_row():
    put("in/a.jsonl", "broken " * 20_000 + "\n")


@pytest.mark.parametrize("spoil", [half_a_gzip, no_text_column, not_utf8, one_large_row])
def test_a_loss_is_weighed_by_its_size(night, tmp_path, spoil):
    put("in/good.jsonl", jsonl("good", 1 if spoil is not_utf8 else 300))
    spoil()
    assert [night().exit_code, night().exit_code] == [3, 3]
    assert status(tmp_path / "out")["state"] == "incomplete"
    assert night(max_reject_rate=1) is not None
    assert status(tmp_path / "out")["state"] == "finished"


def test_an_interrupted_input_stays_unfinished_until_it_is_labelled(night, toy_model, tmp_path):
    fill("all/a", "abc")
    fill("all/b", "d")
    with pytest.raises(KeyboardInterrupt):
        job("all/a", tmp_path / "out", toy_model, shard_bytes=1).run(unfinished)
    night("all/b")
    found = status(tmp_path / "out")
    assert (found["state"], found["pending"]["files"]) == ("interrupted", 2)
    assert f"{tmp_path}/all/a is unfinished" in cli("status", "out")
    night("all")
    assert status(tmp_path / "out")["state"] == "finished"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
@pytest.mark.parametrize("change", ["added", "removed"])
def test_a_full_temporary_folder_is_named(night, monkeypatch, change):
    class Full(tempfile.TemporaryDirectory):
        def __enter__(self):
            Path(self.name, "rows").symlink_to("/dev/full")
            return self.name

    fill("in", "abc")
    night()
    fill("in", "d") if change == "added" else Path("in/a.txt").unlink()
    monkeypatch.setattr(tempfile, "TemporaryDirectory", Full)
    with pytest.raises(TryAgainError, match=r"temporary folder .* is full"):
        raise night()
    assert len(texts("out")) == 3


@pytest.mark.parametrize(
    "fields",
    [
        {"runs": "many"},
        {"lease": {"host": "here"}},
        {"served": {"shards": []}},
        {"retired": ["../x"]},
        {"format_version": "2"},
        {"format_version": 1},
        {"colour": "red"},
    ],
    ids=str,
)
def test_a_manifest_with_a_wrong_field_gets_a_message(night, toy_model, fields):
    fill("in", "a")
    night()
    manifest = Path("out/_manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | fields))
    for command in ["status", "out"], ["label", "in", "--output=out", "--model", toy_model]:
        assert "_manifest.json: damaged (" in cli(*command, code=1)
    assert len(texts("out")) == 1


def test_a_link_to_itself_gets_a_message():
    Path("loop").symlink_to("loop")
    for arguments in ("loop", "--output=out"), (".", "--output=loop"):
        assert "leads back to itself" in cli("label", *arguments, code=1)


def test_every_file_and_document_is_accounted_for(toy_model, folder):
    inputs, out = f"{folder}/in", f"{folder}/out"
    for name in ("part-00000", "wiki_00", "a.md", "b.txt", "_SUCCESS", "README", "LICENSE.txt"):
        put(f"{inputs}/{name}", sentence(name[0]))
    put(f"{inputs}/c.jsonl", '{"text": ""}\n{"text": " "}\nbroken\n')
    put(f"{inputs}/d.jsonl", "")
    verdict = label(inputs, out, toy_model).verdict(out, None)
    assert verdict.exit_code == 3
    assert f"2 files of no known format went unlabelled: {inputs}/part-00000" in str(verdict)
    found = status(out)
    counts = [found[name] for name in ("rejected", "empty", "side_files", "skipped_files")]
    assert (found["state"], found["done"]["documents"], counts) == ("incomplete", 2, [1, 3, 3, 2])

    assert label(f"{inputs}/*.*", out, toy_model).verdict(out, None) is None
    assert status(out)["state"] == "finished"
    label(f"{inputs}/[pw]*", f"{out}-2", toy_model, options=ReadOptions(format="text"))
    assert texts(f"{out}-2") == [sentence("p"), sentence("w")]


def test_documents_with_one_id_have_different_keys(night):
    for year in 2023, 2024:
        put(f"in/{year}/report.txt", "Fog came. Fog went.")
    put("in/a.jsonl", '{"id": "7", "text": "Fog came. Fog went."}\n' * 2)
    night()
    table = pq.read_table("out")
    assert sorted(set(table["doc_id"].to_pylist())) == ["7", "report.txt:1"]
    assert table["doc_key"].value_counts().field("counts").to_pylist() == [2] * 4


def test_a_kept_column_that_no_row_has_is_refused_before_any_writing(night):
    put("in/a.jsonl", '{"text": "Fog."}\n{"text": "Fog.", "url": "u"}\n')
    with pytest.raises(RaysrlError, match="--keep-column ulr: no row"):
        night(options=ReadOptions(keep_columns=("url", "ulr")))
    assert not Path("out").exists()
    assert night(options=ReadOptions(keep_columns=("url",))) is None


def test_splitting_and_distributions_are_settings_of_the_output(night, tmp_path):
    put("in/a.txt", "The pilot pushed the gate\nthe nurse lifted the lamp")
    night(split="lines", distributions=True)
    table = pq.read_table("out")
    assert [bool(each["spans"]) for each in table["distributions"].to_pylist()] == [True, True]
    with pytest.raises(RaysrlError, match="split 'lines', not 'auto', distributions True, not"):
        night()
    found = status(tmp_path / "out")
    assert (found["segmentation"], found["engines"][0].split()[1]) == ([3], "int8")


def test_sentences_that_are_not_english_are_counted(toy_model, tmp_path):
    put("in/a.txt", "Der Rat hat die Brücke am Montag gesperrt. Das war also die Not der Stadt.")
    fill("in", "b")
    counts = label("in", tmp_path / "out", toy_model).counts
    assert (counts["sentences"], counts["not_english"]) == (3, 2)
