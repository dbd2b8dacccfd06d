"""An experiment's scores as Markdown tables and plots, beside the paper's."""

import io
import re
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from raysrl.experiments.grid import ALL, Experiment, Table, Trial
from raysrl.experiments.results import GOLD_SENSES, Result

REPORT = "report.md"
_MARKERS = "os^Dv<>p"

# Each seed's scores, by the row's name and size.
Rows = dict[tuple[str, str], list[Mapping[str, float]]]


class Mean(NamedTuple):
    value: float
    standard_error: float | None


def report_files(
    experiment: Experiment, finished: Sequence[tuple[Trial, Result]], planned: int
) -> dict[str, bytes]:
    rows: Rows = {}
    sizes, systems = list(experiment.sizes), list(experiment.systems)
    for trial, result in sorted(
        finished, key=lambda each: (sizes.index(each[0].size), systems.index(each[0].system))
    ):
        for setting, scores in result.scores.items():
            name = trial.system if setting == GOLD_SENSES else f"{trial.system}, {setting}"
            if scores:
                rows.setdefault((name, trial.size), []).append(scores)
    lines = [
        f"# {experiment.name}",
        experiment.about.strip(),
        f"{len(finished)} of {planned} trials have finished. Each score is the mean over seeds, "
        "± its standard error. The paper's figure follows in brackets.",
    ]
    files = {}
    for number, table in enumerate(experiment.tables, 1):
        lines += [f"## {_plain(table.title)}", _markdown(table, rows)]
        if table.plot and rows:
            files[name := f"plot-{number}.svg"] = _plot(table, rows)
            lines.append(f"![{_plain(table.title)}]({name})")
    return {**files, REPORT: ("\n\n".join(filter(None, lines)) + "\n").encode()}


def _mean(seeds: Sequence[Mapping[str, float]], score: str) -> Mean | None:
    if not (values := [scores[score] for scores in seeds if score in scores]):
        return None
    error = statistics.stdev(values) / len(values) ** 0.5 if len(values) > 1 else None
    return Mean(statistics.fmean(values), error)


def _markdown(table: Table, rows: Rows) -> str:
    lines = [["System", "Predicates", "Seeds", *table.columns], ["---"] * (3 + len(table.columns))]
    for (name, size), seeds in rows.items():
        means = [_mean(seeds, score) for score in table.columns.values()]
        papers = table.paper.get(name, {}).get(size) or [None] * len(means)
        if any(means):
            lines.append([name, size, str(len(seeds)), *map(_cell, means, papers)])
    return "\n".join(f"| {' | '.join(map(_plain, line))} |" for line in lines)


def _cell(mean: Mean | None, paper: float | None) -> str:
    ours = "" if mean is None else f"{mean.value:.1f}"
    if mean and mean.standard_error is not None:
        ours += f" ± {mean.standard_error:.1f}"
    return ours if paper is None else f"{ours} ({paper:.1f})".strip()


def _plain(text: str) -> str:
    return re.sub(r"[\\|<>\[\]`*]", r"\\\g<0>", " ".join(text.split()))


def _plot(table: Table, rows: Rows) -> bytes:
    """A panel per column: score against training predicates, with the paper's curves dashed."""
    import matplotlib
    from matplotlib.figure import Figure

    settings = {"text.parse_math": False, "svg.hashsalt": "raysrl", "svg.fonttype": "none"}
    with matplotlib.rc_context(settings):
        figure = Figure(figsize=(2.4 + 3.6 * len(table.columns), 3.8), layout="constrained")
        panels = figure.subplots(1, len(table.columns), sharey=True, squeeze=False)[0]
        names = list(dict.fromkeys(name for name, _ in rows))
        for column, (heading, score) in enumerate(table.columns.items()):
            panel = panels[column]
            for index, name in enumerate(names):
                style = {"color": f"C{index}", "marker": _MARKERS[index % len(_MARKERS)]}
                points = [
                    (int(size), mean.value, mean.standard_error or 0)
                    for (row, size), seeds in rows.items()
                    if row == name and size != ALL and (mean := _mean(seeds, score))
                ]
                if points:
                    panel.errorbar(*zip(*sorted(points), strict=True), label=name, **style)
                papers = [
                    (int(size), figures[column])
                    for size, figures in table.paper.get(name, {}).items()
                    if size != ALL and figures[column] is not None
                ]
                if papers:
                    curve = zip(*sorted(papers), strict=True)
                    panel.plot(*curve, "--", label=f"{name}, paper", mfc="none", lw=1, **style)
            panel.set(title=heading, xscale="log", xlabel="Training predicates")
            panel.xaxis.set(major_formatter="{x:,.0f}", minor_formatter="")
            panel.grid(alpha=0.3)
        panels[0].set_ylabel(table.title)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right", fontsize=8)
        figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return buffer.getvalue()
