"""Exporting events against labelling, as whole commands: python benchmarks/exporting.py INPUT

Use half a million words or more, or the start-up of each is most of what is timed.
"""

import os
import subprocess
import sys
import tempfile
import time


def timed(*arguments: str) -> tuple[float, float]:
    """Its seconds, and the peak megabytes of its own process."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "raysrl", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"raysrl {arguments[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        labelling, _ = timed("label", *sys.argv[1:], "--output", f"{folder}/silver")
        print(f"label: {labelling:.1f} s")
        for name in ("csv", "parquet"):
            options = ["--format", name, "--rows", "events", "--output", f"{folder}/events.{name}"]
            seconds, megabytes = timed("export", f"{folder}/silver", *options)
            print(f"{name}: {seconds:.1f} s, {seconds / labelling:.0%} of that, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
