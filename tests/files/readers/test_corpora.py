"""Corpora as their own writers store them, from the folder to the output."""

import json
import re
from pathlib import Path

import datasets
import deltalake
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raysrl.core.errors import RaysrlError, RefusedError
from raysrl.files.readers.rows import ReadOptions
from raysrl.labelling.inputs import list_inputs
from raysrl.labelling.status import status_of
from raysrl.silver.output import Output
from tests.files.readers.files import arrow, long_window, parquet
from tests.support.environment import ROOT
from tests.support.silver import label, put, rejects, texts

pytestmark = pytest.mark.integration
PUSHED, LIFTED, TURNED = (f"The pilot {verb} the gate." for verb in ("pushed", "lifted", "turned"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")

    def labelled(inputs="in", output="out", **options):
        report = label(inputs, tmp_path / output, None, options=ReadOptions(**options))
        if error := report.verdict(output, None):
            raise error
        return texts(tmp_path / output)

    return labelled


def write(name, content):
    put(Path(name).absolute(), content)


def lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def column(name):
    return pq.read_table("out").sort_by("text")[name].to_pylist()


def status():
    return status_of(Output(str(Path("out").resolve())))


def block_in(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.search(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)[1]


def test_a_delta_table_is_refused_and_its_live_rows_are_labelled_as_the_docs_say(run):
    rows = pa.table({"id": [1, 2, 3], "lang": ["en"] * 3, "text": [PUSHED, LIFTED, "Old."]})
    deltalake.write_deltalake("table", rows, partition_by=["lang"])
    deltalake.DeltaTable("table").delete("id = 2")
    deltalake.DeltaTable("table").update(new_values={"text": TURNED}, predicate="id = 3")
    for inputs in ("table", ".", "table/lang=en", "table/*/*.parquet"):
        with pytest.raises(RaysrlError, match="table: is a Delta table"):
            run(inputs)
    exec(block_in("inputs.md", "python"), {})
    assert run("live") == [PUSHED, TURNED]


@pytest.mark.parametrize(
    ("kind", "marker"),
    [
        ("a Delta", "_delta_log/0.json"),
        ("an Iceberg", "metadata/00000-a.metadata.json"),
        ("a Hudi", ".hoodie/hoodie.properties"),
    ],
)
def test_versioned_tables_are_refused_by_kind_on_disk_and_on_s3(folder, kind, marker):
    def listed(inputs):
        return list(list_inputs([inputs], f"{folder}/out", ReadOptions(), {}).files)

    put(f"{folder}/in/data/day=1/a.parquet", parquet({"text": [PUSHED]}))
    assert listed(f"{folder}/in") == [f"{folder}/in/data/day=1/a.parquet"]
    put(f"{folder}/in/{marker}", "{}")
    for inputs in ("in", "in/data/day=1"):
        with pytest.raises(RaysrlError, match=f"in: is {kind} table"):
            listed(f"{folder}/{inputs}")


def test_a_partition_column_is_kept(run):
    pq.write_to_dataset(pa.table({"text": [LIFTED, PUSHED], "lang": ["en", "de"]}), "in", ["lang"])
    run(keep_columns=("lang",))
    assert column("lang") == ["en", "de"]


def test_a_nested_column_is_kept_and_one_that_no_row_has_is_an_error(run):
    write("in/a.jsonl", lines({"text": LIFTED}, {"text": PUSHED, "meta": {"url": "u3"}}))
    with pytest.raises(RaysrlError, match=r"meta\.uri"):
        run(keep_columns=("meta.uri",))
    run(keep_columns=("meta.url",))
    assert column("meta.url") == [None, "u3"]


def test_documents_with_one_name_or_id_stay_apart(run):
    write("in/2023/report.txt", PUSHED)
    write("in/2024/report.txt", PUSHED)
    write("in/a.jsonl", lines(*[{"id": 1, "text": f"{PUSHED} {LIFTED}"}] * 2))
    write("in/b.json", json.dumps([{"text": TURNED}] * 2))
    assert len(run()) == 8
    assert len(set(column("doc_key"))) == 6
    assert column("doc_id")[-2:] == ["b.json:1", "b.json:1#2"]


def test_float_ids_are_whole_or_absent(run):
    pq.write_table(pa.table({"id": [7.0, float("nan")], "text": [LIFTED, PUSHED]}), "a.parquet")
    run("a.parquet")
    assert column("doc_id") == ["7", "a.parquet:2"]


def test_files_with_no_ending_are_not_done_until_a_format_is_given(run):
    for name in ("part-00000", "wiki_00", "a.md", "b.txt"):
        write(f"in/{name}", PUSHED)
    for name in ("_SUCCESS", "README", "README.md", "LICENSE.txt"):
        write(f"in/{name}", "No part of the corpus.")
    with pytest.raises(RefusedError, match="--format"):
        run()
    assert column("doc_id").count("a.md:1") == 1
    found = status()
    assert (found["done"]["documents"], found["skipped_files"], found["side_files"]) == (2, 2, 4)
    assert found["state"] != "finished"
    assert run(output="all", format="text") == [PUSHED] * 4


def test_an_earlier_output_among_the_inputs_is_passed_over(run):
    write("in/a.txt", PUSHED)
    run(output="in/labelled")
    assert run() == [PUSHED]


def test_dumps_are_read_however_they_were_packed(run):
    write("in/RC_2023-01.zst", long_window(lines({"text": PUSHED}).encode()))
    write("in/stream-1-2026-01-01-ab12", json.dumps({"text": LIFTED}) * 2)
    assert run(format="jsonl") == [LIFTED, LIFTED, PUSHED]


def test_a_saved_dataset_gives_its_rows_once(run):
    rows = datasets.Dataset.from_dict({"text": [LIFTED, PUSHED]})
    datasets.DatasetDict(train=rows).save_to_disk("in")
    datasets.load_from_disk("in").map(lambda row: row)
    assert list(Path("in/train").glob("cache-*.arrow"))
    assert run() == [LIFTED, PUSHED]
    assert (status()["rejected"], status()["state"]) == (0, "finished")


def test_utf16_is_work_not_done_until_its_encoding_is_given(run):
    write("in/a.txt", PUSHED.encode("utf-16-le"))
    with pytest.raises(RefusedError):
        run()
    assert "--encoding" in rejects(Path("out").resolve())[0]["reason"]
    assert run(output="again", encoding="utf-16-le") == [PUSHED]


def test_half_an_emoji_is_labelled_and_an_empty_text_is_counted(run):
    write("in/a.jsonl", '{"text": "The crowd cheered. So good \\ud83d"}\n{"text": ""}\n')
    assert " ".join(reversed(run())) == "The crowd cheered. So good \ufffd"
    assert (status()["empty"], status()["rejected"]) == (1, 0)


@pytest.mark.parametrize("name", ["array.json", "stream.arrow", "quoted.csv"])
def test_a_file_that_is_shared_among_shards_gives_each_document_once(tmp_path, name):
    table = pa.table({"text": [f'The pilot, "Al", pushed gate {n}.' for n in range(60)]})
    content = {
        "array.json": json.dumps(table.to_pylist()),
        "stream.arrow": arrow(table, rows=25),
        "quoted.csv": table.to_pandas().to_csv(),
    }
    put(tmp_path / name, content[name])
    label(tmp_path / name, tmp_path / "out", None, shard_bytes=700)
    label(tmp_path / name, tmp_path / "out", None)
    assert len(list((tmp_path / "out").glob("*.parquet"))) > 2
    assert texts(tmp_path / "out") == sorted(table["text"].to_pylist())
    assert len(set(pq.read_table(tmp_path / "out")["doc_id"].to_pylist())) == 60


def test_the_output_opens_in_each_tool_with_the_docs_lines(run):
    write(
        "in/a.jsonl",
        lines({"text": PUSHED, "meta": {"url": "u"}}, {"text": None}, {"text": LIFTED}),
    )
    run(keep_columns=("meta.url",))
    exec(block_in("silver.md", "python"), found := {})
    expected = pq.read_table("out").to_pylist()
    agents = [row["frames"][0]["arguments"][0] for row in expected]
    assert found["in_datasets"].to_list() == found["in_polars"].to_dicts() == expected
    assert [each[0]["arguments"][0] for each in found["in_pandas"]["frames"]] == agents
    assert [sense for _, sense in found["in_duckdb"].fetchall()] == ["push.01", "lift.01"]
    rated = [each for row in expected for each in row["frames"][0]["arguments"]]
    volition = [(each["text"], each["proto_roles"]["volition"]) for each in rated]
    volitional = [each for each in volition if each[1] > 0.5]
    assert volitional
    assert duckdb.sql(block_in("silver.md", "sql")).fetchall() == volitional
