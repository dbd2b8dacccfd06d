"""Writes files in memory, and reads them as the job does."""

import csv
import io

import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

from raysrl.files.readers.documents import layout_of, read_documents
from raysrl.files.readers.rows import START, ReadOptions, Reject


def read(name, content, start=START, **options):
    content, options = content.encode() if type(content) is str else content, ReadOptions(**options)
    stream = io.BufferedReader(io.BytesIO(content))
    return list(read_documents(stream, len(content), layout_of(name, options), options, start))


def outcomes(*arguments, **options):
    return [
        (row.position.line, row.reason if isinstance(row, Reject) else row.text)
        for row in read(*arguments, **options)
    ]


def delimited(rows, separator=",", **dialect):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return stream.getvalue()


def parquet(columns, **options):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream, **options)
    return stream.getvalue()


def arrow(table, writer=pa.ipc.new_stream, rows=3):
    stream = io.BytesIO()
    with writer(stream, table.schema) as opened:
        opened.write_table(table, rows)
    return stream.getvalue()


def documents(*arguments, **options):
    """Ids and texts. A reject is given whole, so that a failure shows it."""
    rows = read(*arguments, **options)
    return [row if isinstance(row, Reject) else (row.id, row.text) for row in rows]


def long_window(content):
    """As `zstd --long=31` writes from a pipe."""
    parameters = zstandard.ZstdCompressionParameters(window_log=31)
    compressor = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    packed = compressor.compress(content) + compressor.flush()
    assert zstandard.get_frame_parameters(packed).window_size == 2**31
    return packed
