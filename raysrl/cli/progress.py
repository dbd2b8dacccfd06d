"""A labelling run's progress: a bar on a terminal, and a line now and then in a log."""

import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from raysrl.cli.terminal import say
from raysrl.core.wording import counted
from raysrl.labelling.report import Report

_SECONDS_BETWEEN_LINES = 30


class LabellingProgress:
    """`report` is the latest that it was given."""

    def __init__(self) -> None:
        self.report: Report | None = None
        console = Console(stderr=True)
        columns = BarColumn(), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=console, transient=True)
        self._task = self._bar.add_task("", total=None)
        self._is_drawn = console.is_interactive
        self._last_line = time.monotonic()

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def update(self, report: Report) -> None:
        self.report = report
        line = _describe(report) if report.done_weight else "Starting the workers"
        if self._is_drawn:
            self._bar.start()
            done, total = report.done_weight, report.planned_weight
            self._bar.update(self._task, description=line, completed=done, total=total)
        elif (
            0 < report.done_weight < report.planned_weight
            and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
        ):
            self._last_line = time.monotonic()
            say(line)


def _describe(report: Report) -> str:
    share = min(1, report.done_weight / report.planned_weight)
    left = timedelta(seconds=round(report.seconds * (1 - share) / share))
    rate = f", {report.words_per_second:,.0f} words/s" * report.has_a_rate
    shards = f"{report.counts['shards']:,} of {counted(report.planned_shards, 'shard')}"
    return f"{share:.0%}, {shards}{rate}, {left} left"
