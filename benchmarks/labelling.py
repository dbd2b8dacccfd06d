"""`raysrl label` beside `raysrl.load()` on the same cores, as a corpus grows and is cut up.

The text is a folder of .txt files, of about half a million words. Commands are timed whole,
with Ray's start and MLflow's logging.
"""

import argparse
import json
import secrets
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import raysrl
from raysrl.core.objects import sentences_of
from raysrl.files.storage.addresses import address_of, store_of
from raysrl.text.segmenting import segment

TINY_FILES = 10_000
TEXTS_PER_CALL = 8


class Measured(NamedTuple):
    words: int
    seconds: float
    worker_bytes: int
    driver_bytes: int

    def __str__(self) -> str:
        return (
            f"{self.words:9,} words {self.seconds:6.1f} s {self.words / self.seconds:7,.0f} words/s"
            f"  peak MB: worker {self.worker_bytes / 1e6:,.0f},"
            f" driver {self.driver_bytes / 1e6:,.0f}"
        )


def in_one_process(texts: list[str], model: str | None) -> float:
    labeler, words = raysrl.load(model), 0
    started = time.perf_counter()
    for start in range(0, len(texts), TEXTS_PER_CALL):
        documents = labeler(texts[start : start + TEXTS_PER_CALL])
        words += sum(len(s.tokens) for document in documents for s in document.sentences)
    return words / (time.perf_counter() - started)


def label(prefix: str, files: list[str], model: str | None, *options: str) -> Measured:
    folder = f"{prefix}/{secrets.token_hex(4)}"
    store = store_of(folder)
    with ThreadPoolExecutor(8) as pool:
        names = [f"{folder}/in/{index}.txt" for index in range(len(files))]
        list(pool.map(store.write, names, map(str.encode, files)))
    command = [sys.executable, "-m", "raysrl", "label", f"{folder}/in", f"--output={folder}/out"]
    command += [*options, *[f"--model={model}"] * bool(model)]
    worker = driver = 0
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        job = psutil.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL)
        while job.poll() is None:
            with suppress(psutil.Error):
                driver = max(driver, job.memory_info().rss)
                workers = [p for p in job.children(True) if p.name().startswith("ray::")]
                worker = max([worker, *(process.memory_info().rss for process in workers)])
            time.sleep(0.5)
        seconds = time.perf_counter() - started
    report = store.read(f"{folder}/out/_runs/000001.json")
    if job.returncode or not report:
        sys.exit(f"raysrl label failed with code {job.returncode}")
    return Measured(json.loads(report[0])["counts"]["words"], seconds, worker, driver)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("prefix", help="where to leave inputs and outputs, such as s3://bucket/x")
    parser.add_argument("--model", type=address_of)
    parser.add_argument("--copies", type=int, nargs="*", default=[1, 3, 10])
    arguments = parser.parse_args()
    texts = [path.read_text() for path in sorted(arguments.text.glob("*.txt"))]
    prefix, model = address_of(arguments.prefix), arguments.model

    # A shared machine's speed drifts, so each run is compared with load() just before and after it.
    before = in_one_process(texts, model)
    for copies in arguments.copies:
        run = label(prefix, texts * copies, model)
        after = in_one_process(texts, model)
        alone, before = (before + after) / 2, after
        share = f"{run.words / run.seconds / alone:.0%} of load()'s {alone:,.0f}"
        print(f"{copies:2} copies    {run}  {share}", flush=True)

    lines = [s.text + "\n" for tokens in segment(texts) for s in sentences_of(tokens)][:TINY_FILES]
    whole = label(prefix, ["".join(lines)], model, "--text-unit=line")
    apart = label(prefix, lines, model, "--text-unit=line")
    print(f"1 file       {whole}")
    print(f"{len(lines):,} files {apart}  {apart.seconds / whole.seconds:.2f} times as long")


if __name__ == "__main__":
    main()
