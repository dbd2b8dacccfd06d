"""What a labelling job writes, with the workers' code run in this process."""

import json

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

import raysrl
from raysrl.core.errors import RaysrlError, RefusedError
from raysrl.files.readers.rows import ReadOptions
from tests.support.commands import cli
from tests.support.silver import jsonl, label, names_in, put, rejects, rows


def test_a_row_is_a_sentence_with_its_origin(toy_model, tmp_path):
    text = "The pilot pushed the gate. The wind turned the cart over."
    put(tmp_path / "in/a b.txt", text)
    label(tmp_path / "in", tmp_path / "out", toy_model)
    labeler = raysrl.load(toy_model)
    table = pq.read_table(tmp_path / "out")
    assert table.schema.metadata[b"raysrl.format_version"] == b"3"
    for index, (row, sentence) in enumerate(
        zip(table.to_pylist(), labeler([text])[0].sentences, strict=True)
    ):
        origin = [row.pop(name) for name in ("doc_id", "sentence_index", "source", "model")]
        del row["doc_key"]
        assert origin == ["a b.txt:1", index, (tmp_path / "in/a b.txt").as_uri(), labeler.digest]
        # Null says that the model has no such stage, and an empty list that it resolved nothing.
        assert row["references"] is None
        assert_same(row | {"references": []}, sentence)


def assert_same(stored, original):
    if hasattr(original, "__dataclass_fields__"):
        assert set(stored) == set(original.__dataclass_fields__)
        for name, value in stored.items():
            assert_same(value, getattr(original, name))
    elif isinstance(original, tuple):
        for pair in zip(stored, original, strict=True):
            assert_same(*pair)
    else:
        assert stored == pytest.approx(original, abs=1e-4)


def test_bad_lines_are_rejected_and_the_rest_labelled(toy_model, folder):
    lines = [
        '{"id":"007","text":"The choir sang."}',
        '{"id":"b","text":null}',
        '{"id":"c","text":',
        '{"id":"d","text":"It\u2028rained."}',
    ]
    put(f"{folder}/in/a.jsonl", "\n".join(lines))
    report = label(f"{folder}/in", f"{folder}/out", toy_model)
    assert [(row[0], row[4]) for row in rows(f"{folder}/out")] == [
        ("007", "The choir sang."),
        ("d", "It\u2028rained."),
    ]
    second, third = rejects(f"{folder}/out")
    assert second["file"].endswith(f"{folder}/in/a.jsonl")
    assert (second["line"], third["line"]) == (2, 3)
    assert "null" in second["reason"]
    assert "not valid JSON" in third["reason"]
    assert report.verdict("out", None) is None
    assert isinstance(report.verdict("out", 0.1), RefusedError)


def test_too_many_rejects_fail_the_run_and_its_reruns(toy_model, tmp_path):
    put(tmp_path / "in/a.jsonl", jsonl("a", 100) + "broken\n" * 20)
    for _ in range(2):
        verdict = label(tmp_path / "in", tmp_path / "out", toy_model).verdict("out", None)
        assert isinstance(verdict, RefusedError)
        assert "16.7%" in str(verdict)
    assert len(rows(tmp_path / "out")) == 200


def test_shards_share_one_schema_that_plain_readers_open(toy_model, tmp_path):
    for name, text in enumerate(["Nothing but fog.", "The pilot pushed the gate.", "", "."]):
        put(tmp_path / f"in/{name}.txt", text)
    put(tmp_path / "in/bad.jsonl", "broken")
    label(tmp_path / "in", tmp_path / "out", toy_model, shard_bytes=1)
    parts = list((tmp_path / "out").glob("*.parquet"))
    assert len(parts) == 5
    assert len({pq.read_schema(part) for part in parts}) == 1
    assert len(pd.read_parquet(tmp_path / "out")) == 3
    query = """
        select a.text from read_parquet('out/**/*.parquet'), unnest(frames) as x(f),
        unnest(f.arguments) as y(a) where doc_id = '1.txt:1' and a.proto_roles['volition'] > 0.5
    """
    assert duckdb.sql(query).fetchall() == [("The pilot",)]


def test_a_large_file_is_shared_out_with_true_line_numbers(toy_model, folder):
    put(f"{folder}/in/a.txt", b"The pilot pushed the gate.\n\n" * 100 + b"\xff\n")
    options = ReadOptions(text_unit="line")
    report = label(f"{folder}/in", f"{folder}/out", toy_model, options=options, shard_bytes=500)
    assert report.counts["shards"] > 5
    assert sorted(row[0] for row in rows(f"{folder}/out")) == sorted(
        f"a.txt:{line}" for line in range(1, 200, 2)
    )
    assert [each["line"] for each in rejects(f"{folder}/out")] == [201]


@pytest.mark.integration
def test_over_a_thousand_tiny_files_are_listed_and_packed(toy_model, s3):
    for index in range(1050):
        put(f"{s3}/in/{index}.txt", f"The pilot pushed gate {index}.")
    assert label(f"{s3}/in", f"{s3}/out", toy_model).counts["shards"] == 1
    assert len({row[4] for row in rows(f"{s3}/out")}) == 1050


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("in", ["a.txt", "b[1].txt", "c.TXT"]),
        ("in/*.txt", ["a.txt", "b[1].txt"]),
        ("in/**/c.*", ["c.TXT"]),
        ("in/b[1].txt", ["b[1].txt"]),
    ],
)
def test_folders_and_globs_name_the_same_files_everywhere(toy_model, folder, pattern, expected):
    for name in ("a.txt", "b[1].txt", "deep/er/c.TXT", "_SUCCESS", ".hidden/d.txt", "photo.png"):
        put(f"{folder}/in/{name}", "Fog.")
    put(f"{folder}/in-other/e.txt", "Fog.")
    label(f"{folder}/{pattern}", f"{folder}/out", toy_model)
    assert sorted(row[0] for row in rows(f"{folder}/out")) == [f"{name}:1" for name in expected]


def test_columns_are_carried_along(toy_model, tmp_path):
    put(tmp_path / "a.csv", "Year;Body\n0790;One. Two.\n")
    options = ReadOptions(text_column="body", keep_columns=("year",))
    label(tmp_path / "a.csv", tmp_path / "out", toy_model, options=options)
    assert pq.read_table(tmp_path / "out")["year"].to_pylist() == ["0790", "0790"]


def test_dry_run_and_status_report_and_change_nothing(toy_model, folder):
    command = ["label", f"{folder}/in", "--output", f"{folder}/out", "--model", toy_model]
    put(f"{folder}/in/a.jsonl", jsonl("a", 5) + "broken\n")
    assert "To label: 1 of 1 file," in cli(*command, "--dry-run")
    assert names_in(f"{folder}/out") == []

    label(f"{folder}/in", f"{folder}/out", toy_model)
    put(f"{folder}/in/b.jsonl", jsonl("b", 5))
    before = names_in(f"{folder}/out")
    assert "To label: 1 of 2 files" in cli(*command, "--dry-run")
    status = json.loads(cli("status", f"{folder}/out", "--json"))
    assert (status["state"], status["model"]) == ("finished", raysrl.load(toy_model).digest)
    assert (status["done"]["sentences"], status["pending"]["files"], status["rejected"]) == (
        10,
        1,
        1,
    )
    assert "10 sentences" in cli("status", f"{folder}/out")
    assert names_in(f"{folder}/out") == before


@pytest.mark.parametrize(
    ("inputs", "output", "cause"),
    [
        ("none", "out", "none: no such file"),
        ("in/photo.png", "out", "give the --format"),
        ("in", "in", "an input cannot be the output"),
        ("in", "in/photo.png", "the output must be a folder"),
    ],
)
def test_mistaken_places_are_named(toy_model, tmp_path, inputs, output, cause):
    put(tmp_path / "in/a.txt", "Fog.")
    put(tmp_path / "in/photo.png", "")
    with pytest.raises(RaysrlError, match=cause):
        label(tmp_path / inputs, tmp_path / output, toy_model)


def test_a_missing_bucket_is_named(s3_server):
    assert "no such bucket" in cli("label", "s3://absent/in", "--output=out", code=1)
