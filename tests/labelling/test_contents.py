"""Inputs are known by their content, and a night is judged by its rows."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from raysrl.core.errors import RaysrlError
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import store_of
from raysrl.silver.output import Output
from raysrl.silver.parts import list_parts, read_part
from raysrl.silver.reading import Silver
from tests.files.readers.files import parquet
from tests.support.commands import cli
from tests.support.silver import (
    STORED_MODEL,
    in_this_process,
    inputs_read,
    job,
    jsonl,
    names_in,
    put,
    rejects,
    rows,
    texts,
)


def night(inputs="in", out="out", execute=in_this_process, **options):
    """The exit code, the documents that were labelled, and the rows that the output then holds."""
    out = out if "://" in out else str(Path(out).resolve())
    report = job(inputs, out, STORED_MODEL, **options).run(execute)
    night.verdict = verdict = report.verdict(out, options.get("max_reject_rate"))
    return verdict.exit_code if verdict else 0, report.counts["documents"], len(texts(out))


def lines(first, last):
    return "".join(json.dumps({"text": f"Fog {n} came."}) + "\n" for n in range(first, last))


def append(name, text):
    with Path(name).open("ab") as stream:
        stream.write(text.encode() if isinstance(text, str) else text)


def one_by_one(folder="in"):
    return sorted(Path(folder).iterdir())


def ids(out="out"):
    table = pq.read_table(out).sort_by("text")
    return table.select(["text", "doc_id", "doc_key"]).to_pylist()


FORMATS = {
    "csv": lambda found: "".join(f"{text}\n" for text in ["text", *found]),
    "txt.gz": lambda found: gzip.compress(" ".join(found).encode()),
    "json": lambda found: json.dumps([{"text": text} for text in found]),
    "parquet": lambda found: parquet({"text": found}),
}


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("named", [lambda: "in", lambda: "in/*", one_by_one])
def test_files_that_are_emptied_keep_their_rows_until_that_is_confirmed(ending, named, monkeypatch):
    for number in range(9):
        put(f"in/{number}.{ending}", FORMATS[ending](["Fog came.", f"Fog {number} went."]))
    night(named())
    for number in range(8):
        put(f"in/{number}.{ending}", FORMATS[ending]([]))
    assert night(named()) == (3, 0, 18)
    assert "--drop-missing" in str(night.verdict)
    with inputs_read(monkeypatch, Path("in").resolve()) as read:
        assert [night(named()), night(named(), drop_missing=True)] == [(3, 0, 18), (0, 0, 2)]
    assert not read


def test_one_large_file_that_is_emptied_waits_and_a_small_one_does_not():
    for name, count in ("large", 30), ("small", 2), ("rest", 400):
        put(f"in/{name}.jsonl", lines(0, count))
    night()
    put("in/large.jsonl", "")
    put("in/small.jsonl", "")
    assert night() == (3, 0, 430)


def test_a_small_folder_that_is_emptied_waits_beside_a_large_one():
    put("large/a.jsonl", lines(0, 100))
    for number in range(4):
        put(f"small/{number}.txt", f"Ice {number} came.")
    night(["large", "small"])
    for number in range(3):
        Path(f"small/{number}.txt").unlink()
    assert night(["large", "small"]) == (3, 0, 104)


def half(content):
    return content[: len(content) // 2]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("a.jsonl", lines(0, 50), '{"message":"Forbidden"}'),
        (
            "a.jsonl.gz",
            gzip.compress(lines(0, 50).encode()),
            half(gzip.compress(lines(0, 999).encode())),
        ),
        ("a.parquet", parquet({"text": ["Fog."] * 50}), half(parquet({"text": ["Ice."] * 60}))),
        ("a.jsonl", lines(0, 50), lines(1, 50)[:-30]),
    ],
    ids=["error page", "half a gzip", "half a parquet", "most of a file"],
)
def test_a_file_that_reads_badly_never_replaces_one_that_read_well(folder, name, good, bad):
    inputs, out = f"{folder}/in", f"{folder}/out"
    put(f"{inputs}/{name}", good)
    night(inputs, out)
    put(f"{inputs}/{name}", bad)
    put(f"{inputs}/new.jsonl", lines(100, 120))
    assert night(inputs, out)[::2] == (3, 70)
    assert night(inputs, out, drop_missing=True) == (3, 0, 70)
    assert f"can no longer be read well, so 50 rows stay: {inputs}/{name}" in str(night.verdict)
    put(f"{inputs}/{name}", good)
    assert night(inputs, out) == (0, 0, 70)
    assert not [name for name in names_in(out) if name.startswith("_staging")]


def test_rows_follow_a_folder_that_is_copied_and_deleted(folder):
    put("old/a.jsonl", lines(0, 3))
    put("old/deep/b.txt", "Ice came.")
    night("old")
    before = ids()
    for name in names_in("old"):
        put(f"{folder}/new/{name}", Path("old", name).read_bytes())
    shutil.rmtree("old")
    assert night(f"{folder}/new") == (0, 0, 4)
    assert ids() == before
    assert all(f"{folder}/new/" in row[2] for row in rows("out"))


@pytest.mark.parametrize("keep_removed", [False, True])
def test_rows_follow_a_renamed_file_with_their_ids_and_rejects(keep_removed):
    put("in/a.jsonl", lines(0, 3) + "broken\n")
    night("in" if keep_removed else one_by_one())
    before = ids()
    Path("in/a.jsonl").rename("in/b.jsonl")
    assert night("in" if keep_removed else one_by_one(), keep_removed=keep_removed) == (0, 0, 3)
    assert ids() == before
    assert [entry["file"][-7:] for entry in rejects(Path("out").resolve())] == ["b.jsonl"]


def test_a_copy_is_a_second_input_while_its_original_remains():
    put("old/a.jsonl", lines(0, 3))
    night("old")
    shutil.copytree("old", "new")
    assert night("new") == (0, 3, 6)
    shutil.rmtree("old")
    assert night("new") == (0, 0, 3)


def test_a_file_is_labelled_again_only_if_its_content_has_changed(monkeypatch):
    put("in/a.txt", "It was approved.")
    night()
    before = Path("in/a.txt").stat()
    Path("in/a.txt").write_text("It was rejected.")
    os.utime("in/a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (night(), texts("out")) == ((0, 1, 1), ["It was rejected."])
    os.utime("in/a.txt", (1, 1))
    with inputs_read(monkeypatch, Path("in").resolve()) as read:
        assert [night(), night()] == [(0, 0, 1)] * 2
    assert len(read) == 1


def test_a_night_with_nothing_new_reads_no_input(folder, monkeypatch):
    put(f"{folder}/in/large.jsonl", lines(0, 40))
    put(f"{folder}/in/small.txt", "Fog.")
    night(f"{folder}/in", f"{folder}/out", shard_bytes=300)
    with inputs_read(monkeypatch, f"{folder}/in") as read:
        assert night(f"{folder}/in", f"{folder}/out") == (0, 0, 41)
    assert not read


@pytest.mark.parametrize("shard_bytes", [None, 50])
def test_a_live_log_gives_its_whole_lines_once_and_may_be_rotated(shard_bytes):
    log, written = lines(0, 100), 0

    def write(up_to):
        nonlocal written
        end = len(lines(0, up_to)) + 9
        append("in/app.jsonl", log[written:end])
        written = end

    def while_writing(up_to):
        def execute(assignment, shards):
            write(up_to)
            yield from in_this_process(assignment, shards)

        return night(execute=execute, shard_bytes=shard_bytes)

    Path("in").mkdir()
    write(10)
    assert [while_writing(15), while_writing(22)] == [(0, 10, 10), (0, 5, 15)]
    assert not rejects(Path("out").resolve())
    append("in/app.jsonl", log[written : len(lines(0, 30))])
    Path("in/app.jsonl").rename("in/app.jsonl.1")
    put("in/app.jsonl", lines(30, 33))
    assert night() == (0, 18, 33)
    assert len({row["doc_key"] for row in ids()}) == len({row["text"] for row in ids()}) == 33


@pytest.mark.parametrize(
    ("name", "first", "more", "labelled"),
    [
        ("a.txt", "One came.\nTwo ca", "me.\nThree came.\n", 2),
        ("a.txt", "One came.\nTwo came.", "\nThree came.\n", 1),
        ("a.csv", 'id,text\n1,One came.\n2,"Two', ' came."\n3,Three came.\n', 2),
        ("a.txt.gz", gzip.compress(b"One came.\nTwo came.\n"), gzip.compress(b"Three came.\n"), 1),
    ],
    ids=["half a line", "no newline", "open quote", "gzip members"],
)
def test_a_grown_file_has_only_its_new_records_labelled(folder, name, first, more, labelled):
    inputs, out, options = f"{folder}/in", f"{folder}/out", ReadOptions(text_unit="line")
    put(f"{inputs}/{name}", first)
    night(inputs, out, options=options)
    put(f"{inputs}/{name}", first + more)
    assert night(inputs, out, options=options) == (0, labelled, 3)
    assert (texts(out), rejects(out)) == (["One came.", "Three came.", "Two came."], [])


def test_a_file_that_is_replaced_by_a_longer_one_during_a_run_stays_pending():
    def replacing(assignment, shards):
        Path("in/a.jsonl").write_text(lines(10, 20))
        yield from in_this_process(assignment, shards)

    put("in/a.jsonl", lines(0, 3))
    assert [night(execute=replacing), night()] == [(75, 0, 0), (0, 10, 10)]


@pytest.mark.parametrize("link", ["folder", "mount point", "file", "named file"])
def test_links_to_a_disk_that_is_not_mounted_keep_their_rows(link):
    put("disk/a.txt", "Ice came.")
    put("in/b.jsonl", lines(0, 30))
    Path("in/a.txt" if "file" in link else "in/a").symlink_to(
        "../disk" + "/a.txt" * ("file" in link)
    )
    inputs = one_by_one() if link == "named file" else "in"
    night(inputs)
    Path("disk").rename("away")
    if link == "mount point":
        Path("disk").mkdir()
    assert [night(inputs), night(inputs)] == [(3, 0, 31)] * 2
    assert "not mounted" in str(night.verdict)
    Path("away").rename("disk")
    assert night(inputs) == (0, 0, 31)


def test_a_linked_folder_may_be_emptied_on_purpose():
    put("inbox/a.txt", "Ice came.")
    put("in/b.txt", "Fog came.")
    Path("in/inbox").symlink_to("../inbox")
    night()
    Path("inbox/a.txt").unlink()
    assert [night(), night(drop_missing=True), night()] == [(3, 0, 2), (0, 0, 1), (0, 0, 1)]


def test_text_files_that_are_passed_over_are_named():
    for name in "a.txt", "_OBlgSz8sSM.txt", "_SUCCESS", ".git/b.txt":
        put(f"in/{name}", "Fog.")
    said = []
    assert night(say=said.append) == (0, 1, 1)
    assert [line for line in said if line.endswith("in/_OBlgSz8sSM.txt")]


@pytest.mark.parametrize("named", [lambda: "in", one_by_one])
def test_its_own_files_never_become_inputs(named):
    put("in/a.jsonl", lines(0, 3))
    night(named())
    for _ in range(2):
        cli("export", "out", "--format=jsonl", "--output=in/labels.jsonl")
    cli("report", "out", "--output=in/report.html")
    put("in/mlruns/1/artifacts/report.json", "{}")
    put("in/mlflow.db", "SQLite")
    assert night(named()) == (0, 0, 3)


@pytest.mark.parametrize("damage", ["a bit", "the footer", "4 KiB"])
def test_a_damaged_part_fails_its_checksum_and_is_made_again(folder, damage):
    inputs, out = f"{folder}/in", f"{folder}/out"
    put(f"{inputs}/a.jsonl", jsonl("a", 20))
    night(inputs, out)
    assert json.loads(cli("status", out, "--verify", "--json"))["damaged"] == []
    before, (part,) = rows(out), [f"{out}/{n}" for n in names_in(out) if n.startswith("part-")]
    content = bytearray(store_of(out).read(part)[0])
    if damage == "4 KiB":
        content[100:4196] = bytes(4096)
    else:
        content[-300 if damage == "the footer" else 900] ^= 1
    put(part, bytes(content))
    with pytest.raises(RaysrlError, match="fails its checksum"):
        list(Silver(Output(out)).rows())
    assert f"{part}: damaged" in cli("status", out, "--verify", code=3)
    assert (night(inputs, out), rows(out)) == ((0, 20, 40), before)
    assert "finished" in cli("status", out, "--verify")


def test_training_does_not_read_a_page_that_fails_its_checksum():
    put("in/a.jsonl", lines(0, 5))
    night()
    (path,) = Path("out").glob("part-*")
    group, content = pq.read_metadata(path).row_group(0), bytearray(path.read_bytes())
    text = next(
        c for c in map(group.column, range(group.num_columns)) if c.path_in_schema == "text"
    )
    content[text.data_page_offset + text.total_compressed_size - 1] ^= 1
    path.write_bytes(content)
    with pytest.raises(RaysrlError, match=r"damaged: .*checksum"):
        read_part(list_parts(["out"])[0][0])


def test_a_damaged_part_is_not_copied_into_one_with_a_good_checksum():
    put("in/a.jsonl", lines(0, 5))
    night()
    (part,) = Path("out").glob("part-*")
    part.write_bytes(part.read_bytes().replace(b"parquet-cpp", b"parquet-cpq"))
    Path("in/a.jsonl").rename("in/b.jsonl")
    with pytest.raises(RaysrlError, match="fails its checksum"):
        night()
    assert night() == (0, 5, 5)


def objects(between):
    return between.join('{"text": "Fog"' + '"' * (n == 1) + "}" for n in range(1000))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", objects(""), (0, 999)),
        ("a.json", f"[{objects(',')}]", (3, 1)),
        ("a.csv", "text,label\nFog came.,x\n" + "Ice came.\n" * 500, (3, 1)),
        ("a.jsonl", lines(0, 1) + f"{json.dumps(lines(0, 1))}\n" * 500, (3, 1)),
        ("a.jsonl", lines(0, 1) + json.dumps({"data": [{"text": "Ice."}] * 500}), (3, 1)),
        (
            "a.csv",
            "id,author,text\n" + "1,Al,Fog.\n" * 60 + "id,text,author\n" + "2,Ice.,Bo\n" * 60,
            (3, 60),
        ),
    ],
    ids=["run together", "array", "short rows", "encoded twice", "wrapped", "two headers"],
)
def test_a_reject_weighs_as_much_as_the_text_that_it_hides(name, content, expected):
    put(f"in/{name}", content)
    assert night()[::2] == expected


@pytest.mark.parametrize("ending", ["xlsx", "pdf", "html", "srt", "mbox"])
def test_a_format_that_needs_converting_is_told_what_to(ending):
    put(f"in/a.{ending}", "x")
    advice = rf"does not read \.{ending}, so convert it: .* \.(csv|txt|jsonl)"
    with pytest.raises(RaysrlError, match=advice):
        night()
    put("in/b.txt", "Fog.")
    assert night() == (3, 1, 1)
    with pytest.raises(RaysrlError, match=advice):
        raise night.verdict


def test_a_skipped_file_whose_name_is_not_utf8_is_tracked(registry, monkeypatch):
    monkeypatch.setattr("raysrl.labelling.local.label_locally", in_this_process)
    put("in/a.txt", "Fog.")
    put(os.fsdecode(b"in/caf\xe9.bin"), "x")
    assert "not tracked" not in cli("label", "in", "--output=out", "--model", STORED_MODEL, code=3)
    (run,) = registry.search_runs(
        [registry.get_experiment_by_name("raysrl-labelling").experiment_id]
    )
    assert "in/caf\\udce9.bin" in run.data.tags["raysrl.failure"]
