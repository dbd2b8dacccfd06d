"""What every reader does: files as they are saved, bad rows, and limits."""

import bz2
import gzip
import json
import lzma

import pyarrow as pa
import pytest
import zstandard

from raysrl.core.errors import RaysrlError
from raysrl.files.readers.rows import MAX_DOCUMENT_BYTES, ReadOptions
from tests.files.readers.files import (
    arrow,
    delimited,
    documents,
    long_window,
    outcomes,
    parquet,
    read,
)

DOCUMENTS = [("007", 'She said, "no"; he left.'), ("b", "Two\nlines, café.")]
CSV = 'id,text\n007,"She said, ""no""; he left."\nb,"Two\nlines, café."\n'
JSONL = "".join(json.dumps({"id": id_, "text": text}) + "\n" for id_, text in DOCUMENTS)


OBJECTS = [{"id": id_, "text": text} for id_, text in DOCUMENTS]


AS_SAVED = {
    "clean.csv": CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "bom.csv": "\ufeff" + CSV,
    "blank-rows.csv": "\n" + CSV.replace("\nb", "\n\n,\nb") + ",\n\n",
    "semicolons.csv": delimited([("id", "text"), *DOCUMENTS], ";"),
    "excel-hint.csv": "sep=;\n" + delimited([("id", "text"), *DOCUMENTS], ";"),
    "UPPER.CSV": CSV.replace("id,text", "ID, Text "),
    "title.csv": "Export of May,,\n\n" + CSV,
    "tabs.tsv": delimited([("id", "text"), *DOCUMENTS], "\t"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "clean.jsonl": JSONL,
    "windows.JSONL": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "upper.ndjson": JSONL.replace('"id"', '"ID"').replace('"text"', '"Text"').strip(),
    "packed.jsonl.zst": pa.compress(JSONL.encode(), "zstd", asbytes=True),
    "joined.jsonl.GZ": b"".join(gzip.compress(x.encode()) for x in JSONL.splitlines(True)),
    "long.jsonl.zst": long_window(JSONL.encode()),
    "packed.jsonl.bz2": bz2.compress(JSONL.encode()),
    "packed.csv.xz": lzma.compress(CSV.encode()),
    "array.json": json.dumps(OBJECTS),
    "indented.json": "\ufeff" + json.dumps(OBJECTS, indent=2).replace("\n", "\r\n"),
    "firehose.json": JSONL.replace("\n", ""),
    "jq.json": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
    "stream.arrow": arrow(pa.Table.from_pylist(OBJECTS)),
    "file.feather": arrow(pa.Table.from_pylist(OBJECTS), pa.ipc.new_file),
    "UPPER.Parquet": parquet(dict(zip(("ID", "TEXT"), zip(*DOCUMENTS, strict=True), strict=True))),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_files_as_people_save_them_give_the_clean_result(name):
    assert documents(name, AS_SAVED[name]) == DOCUMENTS


def test_plain_text_is_one_document_or_one_per_line():
    content = "\ufeffIt\u2028rained.\r\n\r\nThen\x0cnot.\r\n"
    assert outcomes("a.txt", content) == [(1, "It\u2028rained.\n\nThen\x0cnot.\n")]
    by_line = outcomes("a.txt", content, text_unit="line")
    assert by_line == [(1, "It\u2028rained."), (3, "Then\x0cnot.")]


def test_options_name_the_columns_and_values_become_strings():
    content = '{"key": 7, "body": "Hi.", "tags": ["a"], "year": 1990}\n{"key": 8, "body": "Yo."}'
    rows = read(
        "a.jsonl", content, text_column="body", id_column="key", keep_columns=("tags", "year")
    )
    assert [row[1:4] for row in rows] == [
        ("Hi.", "7", ('["a"]', "1990")),
        ("Yo.", "8", (None, None)),
    ]


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.jsonl", b'{"text": "a"}\n{"text": "caf\xe9"}\n{"text": "z"}', 2, "not UTF-8"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n{"text": "z"}', 2, "no column 'text'"),
        ("a.jsonl", '{"text": "a"}\n{"text": "cut sh\n{"text": "z"}', 2, "not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n2026 was a year\n{"text": "z"}', 2, "not a JSON object"),
        ("a.json", '[{"text": "a"},\n"b", {"text": "z"}]', 2, "not a JSON object"),
        ("a.jsonl", '{"text": "a"}\n' + "[" * 99_999 + '\n{"text": "z"}', 2, "nested past"),
        ("a.csv", 'id,text\n1,a\n2,"never closed\n3,z\n', 3, "unbalanced quotes"),
        ("a.csv", "id,text\n1,a\n2,one, two\n3,z\n", 3, "3 cells where the header has 2"),
        ("a.csv", b"id,text\n1,a\n2,caf\xe9\n3,z\n", 3, "not UTF-8"),
        ("a.parquet", parquet({"text": ["a", None, "z"]}), 2, "null"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_row_costs_only_itself(name, content, line, cause):
    first, bad, last = outcomes(name, content)
    assert (first[1], bad[0], last[1]) == ("a", line, "z")
    assert cause in bad[1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,body\n1,a\n", "--text-column"),
        ("a.csv", "Text,TEXT\na,b\n", "2 columns are called 'text'"),
        ("a.csv", CSV.encode("utf-16"), "not UTF-8"),
        ("a.txt", "café".encode("cp1252"), "not UTF-8"),
        ("a.json", '{"data": [{"text": "a"}]}', "the columns are 'data'"),
        ("a.jsonl", gzip.compress(JSONL.encode()), "end its name in .gz"),
        ("a.txt", parquet({"text": ["a"]}), "--format parquet"),
        ("a.csv", b"PK\3\4 and so on", "save it as CSV"),
        ("a.arrow", "not Arrow at all", "not readable as arrow"),
        ("a.txt.zst", zstandard.compress(b"Some text." * 50)[:-4], "not a whole zstd file"),
        ("a.txt.bz2", "plain", "not a whole bzip2 file"),
        ("a.txt.xz", "plain text, and no more", "not a whole xz file"),
        ("a.parquet", "not parquet at all", "not readable as parquet"),
        ("a.txt.gz", gzip.compress(b"Some text." * 50)[:-12], "not a whole gzip file"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_unreadable_file_names_the_cause(name, content, cause):
    ((_, reason),) = outcomes(name, content)
    assert cause in reason


def test_an_overlong_line_is_rejected_and_the_next_is_read():
    content = b"a" * (MAX_DOCUMENT_BYTES + 10) + b"\nz\n"
    assert outcomes("a.txt", content, text_unit="line") == [
        (1, "longer than the limit of 32 MiB"),
        (2, "z"),
    ]


def test_a_decompression_bomb_is_given_up_on():
    bomb = pa.compress(b"a" * 2**24, "zstd", asbytes=True) * 2000
    assert "expands past the limit" in outcomes("a.jsonl.zst", bomb)[-1][1]


def test_a_file_that_is_cut_short_gives_its_first_rows_and_says_so():
    packed = gzip.compress("".join(f'{{"text": "Row {n}."}}\n' for n in range(9999)).encode())
    *rows, last = read("a.jsonl.gz", packed[: len(packed) // 2])
    assert last.ends_file
    assert [row.text for row in rows] == [f"Row {n}." for n in range(len(rows))]
    assert len(rows) > 4000


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", CSV), ("a.json", json.dumps(OBJECTS, ensure_ascii=False)), ("a.txt", "The café")],
)
def test_another_encoding_is_read_with_the_option_and_points_to_it_without(name, text, encoding):
    content = text.encode(encoding)
    assert documents(name, content, encoding=encoding) == documents(name, text)
    assert documents(f"{name}.gz", gzip.compress(content), encoding=encoding) == documents(
        name, text
    )
    assert "--encoding" in read(name, content)[-1].reason


def test_a_byte_that_is_not_in_the_encoding_costs_only_its_row():
    found = outcomes("a.csv", b"id,text\n1,\xe9\n2,\x81\n3,z\n", encoding="cp1252")
    assert found == [(2, "é"), (3, "not cp1252 text; check --encoding"), (4, "z")]


def test_utf16_with_no_bom_needs_its_byte_order():
    ((_, reason),) = outcomes("a.txt", "The end".encode("utf-16-le"), encoding="utf-16")
    assert "--encoding utf-16-le" in reason


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding_is_an_error(encoding):
    with pytest.raises(RaysrlError, match=f"--encoding {encoding}: not an encoding"):
        ReadOptions(encoding=encoding)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": ""}'),
        ("a.csv", "id,text\n1,\n"),
        ("a.csv", 'text\n""\n'),
        ("a.txt", ""),
        ("a.parquet", parquet({"text": [""]})),
    ],
    ids=["jsonl", "csv", "one column", "text", "parquet"],
)
def test_an_empty_document_is_a_row(name, content):
    assert [row.text for row in read(name, content)] == [""]
