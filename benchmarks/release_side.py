"""One measurement for release.py, by whichever raysrl is on the path: SIDE TASK FOLDER."""

import json
import pickle
import re
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

import raysrl


def released_write_parquet(predictor: Any, texts: list[str], path: Path) -> None:
    """The release's worker, without its reading and storing."""
    worker = import_module("raysrl.silver.worker")
    labeler = object.__new__(worker.ShardLabeler)
    labeler._predictor, labeler._schema = predictor, worker.silver_schema()
    labeler._settings = SimpleNamespace(model="model")
    sentences = (
        (worker.Origin(str(number), index, "texts", ()), sentence)
        for number, text in enumerate(texts)
        for index, sentence in enumerate(worker.split_sentences(text))
    )
    labeler._write(sentences, path, worker.Outcome(0))


def timed(work: Callable[[], object]) -> dict[str, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    kept = work()
    seconds = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    del kept
    # getrusage would count the peak of the process that started this one.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {**seconds, "megabytes": int(peak[0]) * 1024 / 1e6}


def measure(side: str, task: str, folder: Path) -> Any:
    job = json.loads((folder / "job.json").read_text())
    package = Path(raysrl.__file__).parent if job["weights"] == "own" else folder / "raysrl"
    labeler = raysrl.load(package / "starter", device="cpu", threads=1 + (task == "threads"))
    if task == "frames":
        return [list(map(asdict, each.frames)) for each in labeler.label_tokens(job["tokens"])]
    if task in ("load", "threads"):
        labeler(job["warm_up"])
        return {"engine": labeler.engine, **timed(lambda: labeler(job["texts"]))}

    write: Callable[[Any, list[str], Path], None] = released_write_parquet
    if side != "release":
        write = import_module("raysrl.labelling.documents").write_parquet
    predictor: Any = labeler._predictor
    part, recording = folder / "part.parquet", folder / f"{side}.pickle"
    write(predictor, job["warm_up"], part)
    run, recorded = predictor.engine.run, []

    def record(stage: str, **inputs: np.ndarray) -> Any:
        outputs = run(stage, **inputs)
        recorded.append([np.array(each) for each in outputs])
        return outputs

    if task == "record":
        predictor.engine.run = record
    if task == "replay":
        replayed = iter(pickle.loads(recording.read_bytes()))
        predictor.engine.run = lambda stage, **inputs: next(replayed)
    result = timed(lambda: write(predictor, job["texts"], part))
    if task == "record":
        recording.write_bytes(pickle.dumps(recorded))
    return result


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], sys.argv[2], Path(sys.argv[3]))))
