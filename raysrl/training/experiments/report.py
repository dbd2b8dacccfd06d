"""An experiment's scores as Markdown tables and plots, beside the paper's."""

from collections.abc import Mapping, Sequence

from raysrl.training.checkpoint import CHOSEN_BY, History, best_epoch
from raysrl.training.experiments.drawing import (
    Mean,
    markdown_table,
    mean_with_error,
    plain,
    svg_figure,
)
from raysrl.training.experiments.grid import ALL, Experiment, Table, Trial
from raysrl.training.experiments.results import GOLD_SENSES, Result

REPORT = "report.md"
_MARKERS = "os^Dv<>p"
_CONVERGENCE = Table(
    title="Convergence",
    columns={
        "Best on dev": "best",
        "At epoch": "epoch",
        "Of": "epochs",
        "Gained in the last third": "gain",
    },
)

# Each seed's scores, by the row's name and size.
Rows = dict[tuple[str, str], list[Mapping[str, float]]]


def report_files(
    experiment: Experiment, finished: Sequence[tuple[Trial, Result]], planned: int
) -> dict[str, bytes]:
    rows: Rows = {}
    courses: Rows = {}
    sizes, systems = list(experiment.sizes), list(experiment.systems)
    for trial, result in sorted(
        finished, key=lambda pair: (sizes.index(pair[0].size), systems.index(pair[0].system))
    ):
        courses.setdefault((trial.system, trial.size), []).append(_course(result.history))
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
        lines += [f"## {plain(table.title)}", _markdown(table, rows)]
        if table.plot and rows:
            files[name := f"plot-{number}.svg"] = _plot(table, rows)
            lines.append(f"![{plain(table.title)}]({name})")
    lines += [f"## {_CONVERGENCE.title}", _markdown(_CONVERGENCE, courses)]
    return {**files, REPORT: ("\n\n".join(filter(None, lines)) + "\n").encode()}


def _course(history: History) -> dict[str, float]:
    """Whether a run had finished learning: if so, the last third of its scores gained little."""
    best, earlier = best_epoch(history), history[: max(1, 2 * len(history) // 3)]
    return {
        "best": best[CHOSEN_BY],
        "epoch": best["epoch"],
        "epochs": history[-1]["epoch"],
        "gain": best[CHOSEN_BY] - best_epoch(earlier)[CHOSEN_BY],
    }


def _mean(seeds: Sequence[Mapping[str, float]], score: str) -> Mean | None:
    return mean_with_error(scores.get(score) for scores in seeds)


def _markdown(table: Table, rows: Rows) -> str:
    lines = []
    for (name, size), seeds in rows.items():
        means = [_mean(seeds, score) for score in table.columns.values()]
        papers = table.paper.get(name, {}).get(size) or [None] * len(means)
        if any(means) and table.shows(name):
            lines.append([name, size, str(len(seeds)), *map(_cell, means, papers)])
    return markdown_table(["System", "Predicates", "Seeds", *table.columns], lines)


def _cell(mean: Mean | None, paper: float | None) -> str:
    return f"{mean or ''}{'' if paper is None else f' ({paper:.1f})'}"


def _plot(table: Table, rows: Rows) -> bytes:
    """A panel per column: score against training predicates, with the paper's curves dashed."""
    with svg_figure(len(table.columns), margin=2.8) as (figure, panels, drawn):
        names = list(dict.fromkeys(name for name, _ in rows if table.shows(name)))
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
        panels[0].set_ylabel(table.title)
        figure.legend(
            *panels[0].get_legend_handles_labels(), loc="outside right center", fontsize=8
        )
    return drawn.getvalue()
