"""CPU seconds of `label --dry-run`, as files and the arguments that name them grow in number."""

import argparse
import tempfile
import time
from collections.abc import Generator, Sequence
from pathlib import Path

from raysrl.api import locate
from raysrl.labelling.job import Job
from raysrl.labelling.shards import Shard
from raysrl.labelling.worker import Assignment, Outcome, ShardLabeler
from raysrl.silver.output import Output


def in_this_process(
    assignment: Assignment, shards: Sequence[Shard]
) -> Generator[list[Outcome], None, None]:
    yield list(map(ShardLabeler(assignment, "cpu"), shards))


def measure(root: Path, count: int, model: str | None) -> dict[str, float]:
    def job(*inputs: Path) -> Job:
        return Job(list(map(str, inputs)), Output(f"{root}/out"), locate(model), say=lambda _: None)

    def planning(*inputs: Path) -> float:
        started = time.process_time()
        job(*inputs).preview()
        return time.process_time() - started

    for day in "mon", "tue":
        (root / day).mkdir()
        for number in range(count):
            (root / day / f"{number}.txt").write_text(f"{day} {number}")
    job(*(root / "mon").iterdir()).run(in_this_process)
    seconds = {
        "nothing new, by folder": planning(root / "mon"),
        "as many new, one by one": planning(*(root / "tue").iterdir()),
    }
    return seconds | {"all moved": planning((root / "mon").rename(root / "moved"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--model")
    arguments = parser.parse_args()
    for count in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            seconds = measure(Path(folder).resolve(), count, arguments.model)
        figures = "; ".join(f"{name} {value:.2f} s" for name, value in seconds.items())
        print(f"{count:7,} files: {figures}", flush=True)


if __name__ == "__main__":
    main()
