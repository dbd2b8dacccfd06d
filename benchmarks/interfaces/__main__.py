"""Every command and Python call, as a share of `load()`'s speed, with its peak memory.

python benchmarks/interfaces TEXT [ROW...] [--release] [--s3 s3://BUCKET/PREFIX]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from inputs import Input, make_inputs
from rows import ROWS, Row
from running import HERE, FailedError, Measured, Side

RELEASE, ROOT = "c088d0a", HERE.parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Rows: {' '.join(ROWS)}")
    add = parser.add_argument
    add("text", type=Path, help="a folder of .txt files, of about half a million words")
    add("rows", nargs="*", default=["*"], help="names or patterns, such as 'parse-*'")
    add("--model", help="a bundle's folder; default: the starter; 'released': the release's")
    add("--release", nargs="?", const="", metavar="FOLDER", help="time the release too")
    add("--release-home", metavar="FOLDER", help="a corpus that the release can read")
    add("--s3", metavar="PREFIX", help="where the rows s3-* leave their inputs and outputs")
    add("--gold", default="ewt:train", help="what the rows evaluate* score")
    add("--scale", type=float, default=1, help="shrinks the inputs; default: 1")
    add("--rounds", type=int, default=1, help="gives the median of that many")
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    return parser.parse_args()


def sides_of(options: argparse.Namespace, folder: Path) -> dict[str, Side]:
    packages, homes = {"now": ROOT}, {"release": options.release_home}
    if options.release is not None:
        packages["release"] = Path(options.release).resolve() if options.release else folder / "old"
    if options.release == "":
        install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target"]
        source = f"git+{ROOT.as_uri()}@{RELEASE}"
        subprocess.run([sys.executable, "-m", "pip", *install, folder / "old", source], check=True)
    if options.model == "released" and "release" not in packages:
        raise SystemExit("--model released needs --release")
    sides = {}
    for name, package in packages.items():
        model = (packages["release"] if options.model == "released" else package) / "raysrl/starter"
        if options.model not in (None, "released"):
            model = Path(options.model).resolve()
        places = homes.get(name), folder / name, options.gold, options.s3
        sides[name] = Side(package, str(model), *places)
    return sides


def report(options: argparse.Namespace, names: list[str], sides: dict[str, Side]) -> bool:
    """Prints a line for each row and side, and says whether all of this tree's rows ran."""
    inputs, all_ran = make_inputs(options.text, options.scale), True
    if any(ROWS[name].input == "gold" for name in names):
        inputs["gold"] = Input(sides["now"].gold_texts(), {})

    @cache
    def measured(side: str, row: Row) -> Measured:
        runs = [sides[side].measure(row, inputs[row.input]) for _ in range(options.rounds)]
        middle = statistics.median_low(map(seconds_of, runs))
        return next((run for run in runs if seconds_of(run) == middle), runs[0])

    def seconds_of(run: Measured) -> float:
        return float(getattr(run, options.clock))

    def describe(side: str, row: Row) -> tuple[float, str]:
        # `load()` is no quicker on five copies, so one stands for them.
        name, copies = ("documents", 5) if row.input == "copies" else (row.input, 1)
        words = measured(side, Row(name, call="load")).words or 0
        usual_speed = words / seconds_of(measured(side, Row(name, call=row.beside)))
        run = measured(side, row)
        words = run.words or words * copies
        speed = words / seconds_of(run)
        figures = f"{words:10,.0f}{seconds_of(run):9.2f}{speed:10,.0f}{speed / usual_speed:9.0%}"
        figures += f"{run.megabytes:7,.0f}"
        if row.call.startswith("host"):
            figures += f"  {1e6 / speed:.1f} µs a word"
        if run.fetched:
            figures += f"  {run.fetched / words:,.0f} bytes a word"
        if run.fingerprints and side == "now" and "release" in sides:
            old, new = measured("release", row).fingerprints, set(run.fingerprints)
            figures += f"  {sum(map(new.__contains__, old)) / len(old):.1%} of sentences the same"
        return speed, figures

    print(f"{'':27}{'words':>10}{'seconds':>9}{'words/s':>10}{'of load':>9}{'MB':>7}")
    for name in names:
        speeds = {}
        for side in reversed(sides):
            try:
                speeds[side], line = describe(side, ROWS[name])
            except FailedError as error:
                line, all_ran = f"  failed: {error}", all_ran and side != "now"
            if len(speeds) == 2:
                line += f"  {speeds['now'] / speeds['release']:.2f} times the release"
            print(f"{name:19}{side:8}{line}", flush=True)
    return all_ran


def main() -> None:
    options = parse_arguments()
    names = [name for name in ROWS if any(fnmatch(name, wanted) for wanted in options.rows)]
    names = [name for name in names if options.s3 or not ROWS[name].on_s3]
    if not names:
        raise SystemExit("no row has such a name, or the rows need --s3; --help lists them")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if report(options, names, sides_of(options, Path(folder))) else 1)


if __name__ == "__main__":
    main()
