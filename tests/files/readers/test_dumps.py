"""Files as crawls, databases and `cat` leave them."""

import gzip
import io

import pyarrow as pa
import pytest
from warcio.warcwriter import WARCWriter

from raysrl.core.errors import TryAgainError
from raysrl.files.readers.rows import START, ReadOptions, Reject
from raysrl.files.storage.store import StoredFile
from raysrl.labelling.shards import rows_of
from raysrl.silver.records import Extent
from tests.files.readers.files import arrow, documents, parquet, read

PAGES = [("http://example.org/a", "Café\r\n\r\nWARC/1.0 came."), ("http://example.org/b", "Fog.")]


def wet(pages=PAGES):
    writer = WARCWriter(stream := io.BytesIO())
    writer.write_record(writer.create_warcinfo_record("a.warc.wet.gz", {"format": "WARC"}))
    for url, text in pages:
        headers, payload = {"WARC-Identified-Content-Language": "eng"}, io.BytesIO(text.encode())
        record = writer.create_warc_record(url, "conversion", payload, warc_headers_dict=headers)
        writer.write_record(record)
    return stream.getvalue()


def test_a_wet_file_gives_a_document_for_each_page():
    assert documents("CC-MAIN-1.warc.wet.gz", wet()) == PAGES
    assert documents("a.warc.wet", gzip.decompress(wet())) == PAGES
    rows = read("a.wet.gz", wet(), keep_columns=("warc-identified-content-language",))
    assert [row.kept for row in rows] == [("eng",)] * 2
    assert read("a.wet.gz", wet(), rows[1].position)[0].text == "Fog."


def test_a_wet_file_that_is_cut_anywhere_gives_no_part_of_a_page():
    content = gzip.decompress(wet())
    last = content.rindex(b"WARC/1.0")
    for size in range(last + 1, len(content) - 4, 7):
        first, reject = documents("a.wet", content[:size])
        assert (first, reject.ends_file) == (PAGES[0], True)
    assert "not a WET file" in read("a.wet", "<html>Forbidden</html>")[0].reason


@pytest.mark.parametrize("counts", [(3, 3), (1, 900), (900, 1)])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.parquet", parquet),
        ("a.arrow", arrow),
        ("a.feather", lambda table: arrow(table, pa.ipc.new_file)),
    ],
    ids=["parquet", "stream", "file"],
)
def test_columnar_files_that_were_joined_are_refused(name, write, counts):
    tables = [pa.table({"text": [f"Fog {n}." for n in range(count)]}) for count in counts]
    reject = read(name, b"".join(map(write, tables)))[-1]
    assert reject.ends_file
    assert "several files joined" in reject.reason


@pytest.mark.parametrize("header", ["id,text,author", "ID;Text;Author", "id,body,author,year"])
def test_another_header_ends_a_table_and_the_same_one_does_not(header):
    first = "id,author,text\n" + "1,Al,Fog.\n" * 9
    *rows, reject = documents("a.csv", f"{first}{header}\n2,Ice.,Bo\n")
    assert (rows, reject.position.line, reject.ends_file) == ([("1", "Fog.")] * 9, 11, True)
    assert documents("a.csv", first + first.title()) == [("1", "Fog.")] * 18


def test_postgresqls_text_format_is_named_and_read_with_the_option():
    content = 'id\ttext\n1\t"One.\\nTwo\\\\n.\n2\t\\N\n'
    (reject,) = read("a.tsv", content)
    assert "PostgreSQL" in reject.reason
    assert documents("a.tsv", content, quoting="postgres") == [("1", '"One.\nTwo\\n.'), ("2", "")]


@pytest.mark.parametrize("name", ["a.jsonl.1", "a.jsonl-20260102", "a.jsonl.2026-01-02_03"])
def test_a_rotated_log_keeps_its_format(name):
    assert documents(name, '{"text": "Fog."}') == [(None, "Fog.")]
    assert documents(f"{name}.gz", gzip.compress(b'{"text": "Fog."}')) == [(None, "Fog.")]


@pytest.mark.parametrize("fault", [TryAgainError, OSError, ValueError])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.parquet", parquet({"text": ["Fog."]})),
        ("a.arrow", arrow(pa.table({"text": ["Fog."]}))),
        ("a.jsonl.gz", gzip.compress(b'{"text": "Fog."}')),
        ("a.wet.gz", wet()),
        ("a.csv", b"text\nFog."),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_reader_takes_a_fault_of_the_store_for_one_of_the_file(name, content, fault):
    class Failing(io.BytesIO):
        def readinto(self, buffer):
            raise fault("the connection broke")

    extent = Extent(StoredFile(name, len(content), ""), START, None, 0)
    with pytest.raises(TryAgainError, match="the connection broke"):
        for row in rows_of(extent, ReadOptions(), Failing(content)):
            assert not isinstance(row, Reject)
