"""This tree beside the release, through the public API, each with its own starter.

`--weights released` gives both the released starter, to compare the code alone.
Every timing is a new process, so that no cache has met its text. The two sides take turns.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import raysrl

RELEASE, ROOT = "c088d0a", Path(__file__).resolve().parent.parent
TASKS = {"load": "load(), one thread", "threads": "load(), two threads", "arrow": "text to Arrow"}
WARM_UP = ["The crew that mended the pier said they would want more timber. It did not come!"] * 9


def measure(task: str, model: str, folder: Path) -> dict[str, float]:
    """Times one task with whichever raysrl is on the path. `load` also saves its sentences."""
    label: Callable[[list[str]], object]
    if task == "arrow":
        from raysrl.compat.ray_data import BatchLabeler

        label = partial(_as_batch, BatchLabeler(model, device="cpu"))
    else:
        label = raysrl.load(model, device="cpu", threads=1 + (task == "threads"))
    texts = json.loads((folder.parent / "texts.json").read_text())
    label(WARM_UP)
    wall, cpu = time.perf_counter(), time.process_time()
    documents = label(texts)
    seconds = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    # getrusage would count the peak of the process that started this one.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    if task == "load" and isinstance(documents, list):
        sentences = [s for document in documents for s in document.to_dict()["sentences"]]
        (folder / "sentences.json").write_text(json.dumps(sentences))
    return {**seconds, "megabytes": int(peak[0]) * 1024 / 1e6}


def _as_batch(label: Callable[..., object], texts: list[str]) -> object:
    return label({"text": texts})


def run_side(package: Path, task: str, model: Path, folder: Path) -> dict[str, float]:
    # The release may not read today's corpus, so neither side is given its definitions.
    settings = {"PYTHONPATH": str(package), "RAYSRL_HOME": str(folder / "no-corpus")}
    command = [sys.executable, str(Path(__file__).resolve()), "--measure", task, str(model)]
    folder.mkdir(exist_ok=True)
    return dict(json.loads(subprocess.check_output(command, env=os.environ | settings, cwd=folder)))


def has_all_of(new: object, old: object) -> bool:
    """Whether they are equal, but for fields that were added since the release."""
    if isinstance(new, dict) and isinstance(old, dict):
        return all(name in new and has_all_of(new[name], value) for name, value in old.items())
    if isinstance(new, list) and isinstance(old, list):
        return len(new) == len(old) and all(map(has_all_of, new, old))
    return new == old


def compare(arguments: argparse.Namespace, folder: Path) -> None:
    # The release has none of these modules, and its side runs this file too.
    from speed import raw_texts

    from raysrl.annotations.corpus.splits import load_split

    golds = load_split(arguments.data)
    (folder / "texts.json").write_text(json.dumps(raw_texts(golds)))
    packages = {"release": folder / "installed", "now": ROOT}
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target"]
    source = f"git+{ROOT.as_uri()}@{RELEASE}"
    subprocess.run([sys.executable, "-m", "pip", *install, packages["release"], source], check=True)
    runs: dict[tuple[str, str], list[dict[str, float]]] = {}
    for task in list(TASKS) * arguments.rounds:
        for side, package in packages.items():
            owner = package if arguments.weights == "own" else packages["release"]
            result = run_side(package, task, owner / "raysrl/starter", folder / side)
            runs.setdefault((task, side), []).append(result)

    def medians(task: str, key: str) -> list[float]:
        return [statistics.median(run[key] for run in runs[task, side]) for side in packages]

    words = sum(len(gold.sentence.tokens) for gold in golds)
    print(f"{arguments.data}: {words:,} words; medians of {arguments.rounds}")
    print(f"{'':30}{'release':>10}{'now':>10}")
    for task, title in TASKS.items():
        old, new = (words / seconds for seconds in medians(task, arguments.clock))
        print(f"{title + ', words/s':30}{old:10,.0f}{new:10,.0f}   {new / old:.2f} times")
    old, new = medians("arrow", "megabytes")
    print(f"{'peak memory to Arrow, MB':30}{old:10.0f}{new:10.0f}")
    before, after = (
        json.loads((folder / side / "sentences.json").read_text()) for side in packages
    )
    same = sum(map(has_all_of, after, before))
    print(f"{same:,} of the release's {len(before):,} sentences are identical, scores included")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="ewt:test")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu, if busy")
    parser.add_argument("--weights", choices=["own", "released"], default="own")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        task, model = arguments.measure
        print(json.dumps(measure(task, model, Path.cwd())))
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(arguments, Path(folder))


if __name__ == "__main__":
    main()
