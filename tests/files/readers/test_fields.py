"""JSON's layouts, nested fields, partitions, and values of other types."""

import json
import uuid
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raysrl.files.readers.folders import side_files
from tests.files.readers.files import arrow, documents, outcomes, parquet, read

AWKWARD = Path(__file__).parent / "awkward"
NESTED = [
    {"post": {"Body": "Hi.", "key": 3}, "meta": {"url": "u3", "tags": ["a", "b"]}, "a.b": "flat"},
    {"post": {"Body": "Yo.", "key": 4}, "meta": None, "a.b": None},
]


def test_an_array_is_a_document_for_each_item():
    found = documents("array.json", (AWKWARD / "array.json").read_bytes())
    assert found == [(str(n), f"The dog {n} barked.") for n in range(5)]


def test_objects_on_one_line_have_their_own_places():
    rows = read("a.json", '{"text":"a"}{"text":"}{"}\n{"text":"c"}')
    assert [(row.position.place, row.text) for row in rows] == [
        ("1", "a"),
        ("1#2", "}{"),
        ("2", "c"),
    ]


def test_an_array_that_is_cut_between_items_says_so():
    first, last = read("a.json", '[\n{"text": "a"},\n')
    assert (first.text, last.ends_file) == ("a", True)


@pytest.mark.parametrize("indent", [None, 2])
def test_objects_inside_a_broken_one_are_no_documents(indent):
    items = [{"text": "a"}, {"bad": 1, "replies": [{"text": "inner"}] * 2}, {"text": "z"}]
    content = ",\n".join(json.dumps(each, indent=indent) for each in items).replace('"bad"', "bad")
    first, bad, last = read("a.json", f"[{content}]")
    assert (first.text, last.text) == ("a", "z")
    assert bad.size > len('{"text": "inner"}') * 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(NESTED)),
        ("a.parquet", parquet(pa.Table.from_pylist(NESTED))),
        ("a.arrow", arrow(pa.Table.from_pylist(NESTED))),
    ],
    ids=["json", "parquet", "arrow"],
)
def test_dots_reach_nested_fields(name, content):
    kept = ("meta.url", "meta.tags.1", "a.b", "meta.none", "post")
    rows = read(name, content, text_column="post.body", id_column="post.key", keep_columns=kept)
    assert [row[1:4] for row in rows] == [
        ("Hi.", "3", ("u3", "b", "flat", None, '{"Body": "Hi.", "key": 3}')),
        ("Yo.", "4", (None, None, None, None, '{"Body": "Yo.", "key": 4}')),
    ]


def test_dots_reach_into_a_map():
    meta = pa.array([[("url", "u3")]], pa.map_(pa.string(), pa.string()))
    content = parquet({"text": ["Hi."], "meta": meta})
    assert read("a.parquet", content, keep_columns=("meta.url",))[0].kept == ("u3",)


def test_partition_columns_come_from_the_folders(tmp_path):
    table = pa.table({"text": ["a", "b", "c"], "lang": ["en", "a/b c", None], "own": ["x"] * 3})
    pq.write_to_dataset(table, tmp_path / "own=folder", ["lang"])
    files = tmp_path.rglob("*.parquet")
    rows = [read(str(f), f.read_bytes(), keep_columns=("Lang", "own"))[0] for f in files]
    assert {row.text: row.kept for row in rows} == {
        "a": ("en", "x"),
        "b": ("a/b c", "x"),
        "c": (None, "x"),
    }
    assert read("lang=en/a.txt", "Hi.", keep_columns=("lang",))[0].kept == ("en",)


def test_ids_that_pandas_made_floats_are_whole_numbers():
    table = pa.table({"id": [7.0, float("nan"), 7.5], "text": ["a", "b", "c"]})
    expected = [("7", "a"), (None, "b"), ("7.5", "c")]
    assert documents("a.parquet", parquet(table)) == expected
    assert documents("a.json", table.to_pandas().to_json(orient="records")) == expected


def test_binary_ids_are_readable():
    file = AWKWARD / "uuid-binary-id.parquet"
    expected = [(str(uuid.UUID(bytes=r.id)), r.text) for r in pd.read_parquet(file).itertuples()]
    assert documents(file.name, file.read_bytes()) == expected
    content = parquet({"id": [b"plain", b"\xff\x00"], "text": [b"a", b"b"]})
    assert documents("a.parquet", content) == [("plain", "a"), ("ff00", "b")]


def test_half_of_an_emoji_becomes_the_replacement_character():
    content = '{"id": "\\udc80", "text": "The crowd cheered. So good \\ud83d"}'
    assert documents("a.jsonl", content) == [("\ufffd", "The crowd cheered. So good \ufffd")]


def test_a_parquet_file_without_the_text_column_is_lost_whole():
    (reject,) = read("a.parquet", parquet({"body": ["a"]}))
    assert reject.ends_file
    assert "--text-column" in reject.reason


def test_a_bad_value_in_a_column_that_is_not_wanted_costs_nothing():
    times = pa.array([2**62], pa.timestamp("s"))
    table = pa.table(
        {"text": ["a"], "meta": pa.StructArray.from_arrays([times, ["u"]], ["at", "url"])}
    )
    assert outcomes("a.arrow", arrow(table), keep_columns=("meta.url",)) == [(1, "a")]


def test_only_a_corpus_own_papers_are_side_files():
    aside = [
        "README",
        "readme.md",
        "LICENSE-MIT",
        "SHA256SUMS",
        "a.crc",
        "d/dataset_info.json",
        "d/state.json",
    ]
    texts = ["license_001.txt", "notice.txt", "readme.jsonl", "state.json", "d/data-00000.arrow"]
    assert side_files(f"/in/{name}" for name in aside + texts) == {f"/in/{name}" for name in aside}
