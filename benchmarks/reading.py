"""Time and peak memory of each reader, at one size and at ten times that.

python benchmarks/reading.py [DOCUMENTS]
"""

import json
import sys
import tempfile
import time
import tracemalloc
from collections import deque
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from raysrl.files.readers.documents import layout_of, read_documents
from raysrl.files.readers.rows import ReadOptions

TEXT = 'The pilot said, "Push the café\'s gate", and left.\n' * 6


def write_stream(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, 1000)


def objects(between: str) -> Callable[[pa.Table, Path], object]:
    return lambda table, path: path.write_text(between.join(map(json.dumps, table.to_pylist())))


WRITERS: dict[str, Callable[[pa.Table, Path], object]] = {
    "lines.jsonl": objects("\n"),
    "run-together.json": objects(""),
    "array.json": lambda table, path: path.write_text(json.dumps(table.to_pylist())),
    "table.csv": pyarrow.csv.write_csv,
    "open-quotes.csv": lambda table, path: path.write_text(
        "id,text\n" + '1,a 5","b\n' * len(table)
    ),
    "table.parquet": pq.write_table,
    "stream.arrow": write_stream,
}


def read_through(path: Path) -> None:
    options = ReadOptions()
    layout = layout_of(path.name, options)
    assert layout
    with path.open("rb") as stream:
        deque(read_documents(stream, path.stat().st_size, layout, options), maxlen=0)


def measure(path: Path) -> tuple[float, float]:
    """CPU seconds, and MB of Python's objects."""
    started = time.process_time()
    read_through(path)
    seconds = time.process_time() - started
    tracemalloc.start()
    read_through(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main(count: int = 3000) -> None:
    print(f"{'':<18} {count:>20,} {10 * count:>20,}")
    with tempfile.TemporaryDirectory() as folder:
        for name, write in WRITERS.items():
            cells = []
            for size in (count, 10 * count):
                write(pa.table({"id": range(size), "text": [TEXT] * size}), Path(folder, name))
                cells.append("{:9.2f} s {:5.1f} MB".format(*measure(Path(folder, name))))
            print(f"{name:<18}", *cells)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
