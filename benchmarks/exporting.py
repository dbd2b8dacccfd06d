"""Times search, report, export and select, as whole commands, on copies of a labelled output.

    python benchmarks/exporting.py SILVER FOLDER [--words N] [--cores 1 2] [--only NAME ...]

It repeats SILVER's parts in FOLDER under new ids, through the writer of `raysrl label`, until they
hold N words. FOLDER is kept for the next time. It needs Linux and an idle machine.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysrl.api import locate
from raysrl.files.storage.addresses import address_of
from raysrl.inference.labeler import make_predictor
from raysrl.labelling.documents import Document, DocumentLabeler, row_groups
from raysrl.labelling.publishing import Stager
from raysrl.silver.manifest import MANIFEST
from raysrl.silver.output import Output
from raysrl.silver.reading import Silver
from raysrl.silver.records import add_to_footer, record_in
from raysrl.silver.schema import Origin, silver_schema, silver_writer

# `search` and `report` use the cache that the first step makes.
STEPS = ("cache", "search", "report", "select", "export")
QUERIES = (
    "--agent Congress --verb pass",
    "--patient tax --format csv",
    "--like attack --format csv",
    "--count verb",
    "--count agent",
    "--count agent,verb,patient",
)
# A process's peak memory starts from its parent's, so a small process starts each command.
LAUNCHER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


class Timing(NamedTuple):
    """The CPU seconds and the peak megabytes are those of the command's own process."""

    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s, {self.cpu_seconds:6.2f} CPU s, {self.megabytes:4.0f} MB"


def timed(command: str, silver: Path, cores: int) -> Timing:
    name, *options = command.split()
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    arguments = ["taskset", "-c", allowed, sys.executable, "-m", "raysrl", name, str(silver)]
    with tempfile.TemporaryDirectory() as folder:
        launcher = [sys.executable, "-S", "-c", LAUNCHER, *arguments, *options]
        done = subprocess.run(launcher, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"raysrl {command} failed: {done.stderr}")
    return Timing(*map(float, done.stdout.split()))


def replicate(source: Silver, folder: Path, words: int) -> None:
    """Makes an output whose parts are copies of the source's, with other ids and keys."""
    manifest, output = source.contents.manifest.model_copy(deep=True), Output(str(folder))
    assert manifest.served
    manifest.served.shards = shards = {}
    stager = Stager(output, manifest.output_id, manifest.runs, manifest.served.settings)
    with tempfile.TemporaryDirectory() as scratch:
        rows, rejects = Path(scratch, "rows"), Path(scratch, "rejects")
        rejects.touch()
        for copy, part in enumerate(cycle(source.parts)):
            if words <= 0:
                break
            stored = pq.ParquetFile(part.shard.file.address)
            with silver_writer(rows, stored.schema_arrow) as writer:
                for group in range(stored.num_row_groups):
                    writer.write_table(_renamed(stored.read_row_group(group), str(copy)))
                add_to_footer(writer, record := record_in(stored))
            staged = stager.stage(rows, rejects, record, part.shard.stored, str(copy))
            output.store.move(output.staged_part(staged.name), output.part(staged.name))
            shards[staged.name], words = staged.shard, words - part.words
    (folder / MANIFEST).write_text(manifest.model_dump_json())


def _renamed(table: pa.Table, suffix: str) -> pa.Table:
    for name in ("doc_id", "doc_key"):
        column = pc.binary_join_element_wise(table[name], suffix, "-")
        table = table.set_column(table.column_names.index(name), name, column)
    return table


def labelling_seconds_per_word(source: Silver) -> float:
    """The CPU time that one worker takes to label and write the first part's text again."""
    part, bundle = source.parts[0], locate(None).load()
    text = " ".join(row.sentence.text for row in part.rows(proto_roles=False))
    schema = silver_schema(bundle.spec.abilities.properties)
    label = DocumentLabeler(make_predictor(bundle, None, "cpu", threads=1), schema, "model")
    began = time.process_time()
    with silver_writer(io.BytesIO(), schema) as writer:
        for table in row_groups(label([Document(text, Origin("id", "key", "source"))])):
            writer.write_table(table)
    return (time.process_time() - began) / part.words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("silver")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--words", type=int, default=10_000_000)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", nargs="+", choices=STEPS, default=STEPS)
    given = parser.parse_args()
    source = Silver(Output(address_of(given.silver)))
    if not ((silver := given.folder.absolute() / str(given.words)) / MANIFEST).exists():
        replicate(source, silver, given.words)
    output = Output(str(silver))
    words, labelling = Silver(output).contents.totals["words"], labelling_seconds_per_word(source)
    print(f"{words:,} words, which one core labels at {1 / labelling:,.0f} words/s")
    by = "".join(f" --by {name}" for name in source.kept_columns[-1:])
    commands = {
        "cache": "search --count verb",
        "report": f"report{by} --output report.html",
        "select": "select --output todo.jsonl",
        "export": "export --rows events --format parquet --output events/",
    }
    for step in given.only:
        if step == "search":
            for query in QUERIES:
                timing = timed(f"search {query}", silver, max(given.cores))
                print(f"search {query:30} {timing}", flush=True)
            continue
        seconds = []
        for cores in given.cores:
            if step == "cache":
                shutil.rmtree(output.cache, ignore_errors=True)
            timing = timed(commands[step], silver, cores)
            seconds.append(timing.seconds)
            share, ratio = seconds[-1] * cores / (labelling * words), seconds[-1] / seconds[0]
            shares = f"{share:.1%} of labelling on as many cores, {ratio:.2f} of the first"
            print(f"{step:6} on {cores}: {timing}; {shares}", flush=True)


if __name__ == "__main__":
    main()
