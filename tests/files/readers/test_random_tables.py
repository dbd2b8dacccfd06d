"""Random tables in each layout give the same documents back, or a refusal."""

import csv
import io
import json
import random
import re
import tracemalloc

import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

from raysrl.files.readers.documents import layout_of, read_documents
from raysrl.files.readers.rows import ReadOptions, Reject, Row
from tests.files.readers.files import arrow, delimited, parquet, read

PIECES = [*'a ,,;""\n\n\t|é😀\\', "text", "id", "}{", "]", '\\"', "7"]


def cells(table):
    return [table.column_names, *(row.values() for row in table.to_pylist())]


def arrow_csv(table):
    pyarrow.csv.write_csv(table, stream := io.BytesIO())
    return stream.getvalue()


def spark(table):
    def cell(text):
        escaped = re.sub(r'["\\]', r"\\\g<0>", text)
        return f'"{escaped}"' if re.search('[",\n]', text) else text

    return "".join(",".join(map(cell, row)) + "\n" for row in cells(table))


def objects(table, between, **options):
    return between.join(json.dumps(row, **options) for row in table.to_pylist())


def coded(table):
    return pa.table({name: table[name].dictionary_encode() for name in table.column_names})


# These may be refused: their quotes can leave doubt.
DOUBTFUL = {
    "python.csv": lambda table: delimited(cells(table)),
    "excel.csv": lambda table: "\ufeff" + delimited(cells(table), ";", lineterminator="\r\n"),
    "titled.csv": lambda table: "Export, text, 2026\n" + delimited(cells(table), "|"),
    "pandas.tsv": lambda table: table.to_pandas().to_csv(sep="\t", index=False),
    "quoted.tsv": lambda table: delimited(cells(table), "\t", quoting=csv.QUOTE_ALL),
    "polars.csv": lambda table: pl.from_arrow(table).write_csv(),
    "arrow.csv": arrow_csv,
    "spark.csv": spark,
    "unquoted.tsv": lambda table: "".join("\t".join(row) + "\n" for row in cells(table)),
}
CERTAIN = {
    "lines.jsonl": lambda table: objects(table, "\r\n", ensure_ascii=False),
    "firehose.json": lambda table: objects(table, ""),
    "jq.json": lambda table: objects(table, "\n", indent=2, ensure_ascii=False),
    "array.json": lambda table: json.dumps(table.to_pylist(), ensure_ascii=False),
    "pandas.json": lambda table: table.to_pandas().to_json(orient="records", indent=1),
    "groups.parquet": lambda table: parquet(table, row_group_size=3),
    "stream.arrow": arrow,
    "coded.arrow": lambda table: arrow(coded(table)),
    "file.arrow": lambda table: arrow(table, pa.ipc.new_file),
}


def random_table(generator, name):
    def text():
        made = "".join(generator.choices(PIECES, k=generator.randint(0, 7)))
        # Two writers would save these as the same bytes, and mean different texts.
        if name == "unquoted.tsv":
            made = re.sub(r"[\t\n\\]", " ", made)
            return f"{made}." if re.fullmatch('"(?:[^"]|"")*"', made) else made
        return re.sub(r"\\+", "", made) if name == "spark.csv" else made

    count = generator.randint(1, 8)
    columns = {"id": [str(n) for n in range(count)], "text": [text() for _ in range(count)]}
    columns |= {"note": [text() for _ in range(count)]} if generator.random() < 0.5 else {}
    return pa.table(dict(generator.sample(list(columns.items()), len(columns))))


def check(name, generator):
    """Whether nothing was refused."""
    table = random_table(generator, name)
    content = (DOUBTFUL | CERTAIN)[name](table)
    found = read(name, content)
    expected = list(zip(table["id"].to_pylist(), table["text"].to_pylist(), strict=True))
    rows = [(row.id, row.text) for row in found if isinstance(row, Row)]
    if len(rows) == len(found):
        assert rows == expected, content
    assert rows == [each for each in expected if each in rows], content
    offsets = [row.position.offset for row in found]
    assert offsets == sorted(set(offsets))
    index = generator.randrange(len(found))
    assert read(name, content, found[index].position) == found[index:], content
    return len(rows) == len(found)


@pytest.mark.parametrize("name", DOUBTFUL | CERTAIN)
def test_random_tables_come_back_or_are_refused(name):
    generator = random.Random(name)
    whole = sum(check(name, generator) for _ in range(100))
    assert whole >= (100 if name in CERTAIN else 85)


@pytest.mark.parametrize("name", ["array.json", "firehose.json", "lines.jsonl", "python.csv"])
@pytest.mark.integration
def test_memory_does_not_grow_with_the_file(name):
    def peak(count):
        table = pa.table({"id": [""] * count, "text": ['She said, "go". ' * 30] * count})
        content, options = (DOUBTFUL | CERTAIN)[name](table).encode(), ReadOptions()
        stream = io.BufferedReader(io.BytesIO(content))
        tracemalloc.start()
        rows = read_documents(stream, len(content), layout_of(name, options), options)
        assert sum(not isinstance(row, Reject) for row in rows) == count
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(5000) < 1.2 * peak(1000)
