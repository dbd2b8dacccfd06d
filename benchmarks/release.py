"""This tree beside the release, in one run, each with its own starter.

`--weights released` gives both the released starter, to compare the code alone.
Every timing is a new process, so that no cache has met its text. The two sides take turns.
"""

import argparse
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speed import raw_texts

from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.formats.dictionaries import frame_from_dict
from raysrl.annotations.metrics.counts import Counts
from raysrl.annotations.metrics.frames import count_frames, frame_scores
from raysrl.annotations.metrics.masking import judgeable
from raysrl.core.annotation import GoldSentence, words_of
from raysrl.engines.kernels.library import fastest_library

RELEASE, ROOT = "49585e3", Path(__file__).resolve().parent.parent
TIMED = {
    "load": "load(), one thread",
    "threads": "load(), two threads",
    "parquet": "text to Parquet",
    "replay": "the same, network replayed",
}
WARM_UP = ["The crew that mended the pier said they would want more timber. It did not come!"] * 9


def unpack_release(folder: Path) -> None:
    """With its own kernels, for the instruction set that this tree uses."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "raysrl"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    if library := fastest_library():
        builds = runpy.run_path(str(folder / "raysrl/inference/kernels/builds.py"))
        flags = [*builds["FLAGS"], *builds["INSTRUCTION_SETS"][library.instruction_set]]
        built = folder / f"{builds['library_name'](library.instruction_set)}.so"
        subprocess.run(["cc", *flags, builds["SOURCE"], "-o", built, "-lm"], check=True)


def run_side(side: str, task: str, folder: Path) -> Any:
    # The release cannot read today's corpus, so neither side is given its definitions.
    settings = {
        "PYTHONPATH": str(folder if side == "release" else ROOT),
        "RAYSRL_HOME": str(folder / "no-corpus"),
    }
    command = [sys.executable, str(ROOT / "benchmarks/release_side.py"), side, task, str(folder)]
    return json.loads(subprocess.check_output(command, env=os.environ | settings, cwd=folder))


def span_f1(golds: Sequence[GoldSentence], predicted: Sequence[Sequence[Any]]) -> float:
    counts: Counts = Counter()
    for gold, frames in zip(golds, predicted, strict=True):
        found = judgeable(gold, [frame_from_dict(frame) for frame in frames])
        count_frames(counts, gold.sentence.frames, found, ["spans"])
    return float(frame_scores(counts)["spans"]["f1"])


def show(name: str, old: float, new: float, style: str, last: str = "") -> None:
    print(f"{name:38}{old:10{style}}{new:10{style}}   {last}".rstrip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="ewt:test")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu, if busy")
    parser.add_argument("--weights", choices=["own", "released"], default="own")
    arguments = parser.parse_args()
    golds, sides = load_split(arguments.data), ("release", "now")
    words = sum(len(gold.sentence.tokens) for gold in golds)
    job = {
        "weights": arguments.weights,
        "warm_up": WARM_UP,
        "texts": raw_texts(golds),
        "tokens": [words_of(gold.sentence) for gold in golds],
    }
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        unpack_release(folder := Path(name))
        (folder / "job.json").write_text(json.dumps(job))
        scores = [span_f1(golds, run_side(side, "frames", folder)) for side in sides]
        for side in sides:
            run_side(side, "record", folder)
        for _ in range(arguments.rounds):
            for task in TIMED:
                for side in sides:
                    runs[task, side].append(run_side(side, task, folder))

    def medians(task: str, key: str) -> list[float]:
        return [statistics.median(run[key] for run in runs[task, side]) for side in sides]

    engines = " and ".join(runs["load", side][0]["engine"] for side in sides)
    print(f"{arguments.data}: {words:,} words; {engines}; medians of {arguments.rounds}")
    print(f"{'':38}{'release':>10}{'now':>10}")
    for task, title in TIMED.items():
        old, new = medians(task, arguments.clock)
        show(f"{title}, words/s", words / old, words / new, ",.0f", f"{old / new:.2f} times")
    one, two = medians("load", "wall"), medians("threads", "wall")
    show("two threads over one", one[0] / two[0], one[1] / two[1], ".2f")
    old, new = medians("parquet", "megabytes")
    show("peak memory to Parquet, MB", old, new, ".0f")
    show("span F1 from gold tokens", scores[0], scores[1], ".2f", f"{scores[1] - scores[0]:+.2f}")


if __name__ == "__main__":
    main()
