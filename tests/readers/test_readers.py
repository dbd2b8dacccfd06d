import csv
import gzip
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from raysrl.readers.documents import layout_of, read_documents
from raysrl.readers.rows import MAX_DOCUMENT_BYTES, START, ReadOptions, Reject

DOCUMENTS = [("007", 'She said, "no"; he left.'), ("b", "Two\nlines, café.")]
CSV = 'id,text\n007,"She said, ""no""; he left."\nb,"Two\nlines, café."\n'
JSONL = "".join(json.dumps({"id": id_, "text": text}) + "\n" for id_, text in DOCUMENTS)


def read(name, content, start=START, **options):
    content, options = content.encode() if type(content) is str else content, ReadOptions(**options)
    stream = io.BufferedReader(io.BytesIO(content))
    return list(read_documents(stream, len(content), layout_of(name, options), options, start))


def outcomes(*arguments, **options):
    return [
        (row.position.line, row.reason if isinstance(row, Reject) else row.text)
        for row in read(*arguments, **options)
    ]


def delimited(rows, separator=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)
    return stream.getvalue()


def parquet(columns, **options):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream, **options)
    return stream.getvalue()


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
    "UPPER.Parquet": parquet(dict(zip(("ID", "TEXT"), zip(*DOCUMENTS, strict=True), strict=True))),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_files_as_people_save_them_give_the_clean_result(name):
    assert [(row.id, row.text) for row in read(name, AS_SAVED[name])] == DOCUMENTS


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
    assert [row[1:] for row in rows] == [
        ("Hi.", "7", ('["a"]', "1990")),
        ("Yo.", "8", (None, None)),
    ]


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.jsonl", b'{"text": "a"}\n{"text": "caf\xe9"}\n{"text": "z"}', 2, "not UTF-8"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n{"text": "z"}', 2, "no column 'text'"),
        ("a.jsonl", '{"text": "a"}\n{"text": "\\ud800"}\n{"text": "z"}', 2, "surrogate"),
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
        ("a.json", '[{"text": "a"}]', "one object on each line"),
        ("a.parquet", "not parquet at all", "not readable as parquet"),
        ("a.txt.gz", gzip.compress(b"Some text." * 50)[:-12], "not readable as gzip"),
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


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.parquet"])
def test_random_documents_come_back_from_any_starting_row(name):
    generator = random.Random(name)
    for _ in range(30):
        texts = ["x" + "".join(generator.choices('a ,;"\n\té😀\\', k=9)) for _ in range(7)]
        rows = [("id", "text"), *enumerate(texts)]
        content = {
            "a.csv": delimited(rows),
            "a.tsv": delimited(rows, "\t"),
            "a.jsonl": "\r\n".join(json.dumps({"text": t}, ensure_ascii=False) for t in texts),
            "a.parquet": parquet({"text": texts}, row_group_size=3),
        }[name]
        found = read(name, content)
        assert [row.text for row in found] == texts
        for index, row in enumerate(found):
            assert read(name, content, row.position) == found[index:]
