"""A sweep's tables and plots of score against value."""

from collections.abc import Sequence

from raysrl.training.experiments.drawing import markdown_table, mean_with_error, plain, svg_figure
from raysrl.training.sweeps.search import Curve
from raysrl.training.sweeps.space import Space

REPORT, PLOT, BEST_RECIPE = "report.md", "plot.svg", "best.yaml"
_MOST_TICKS = 5


def report_files(space: Space, curves: Sequence[Curve], notes: Sequence[str]) -> dict[str, bytes]:
    parts = [f"# {plain(space.name)}", f"A {space.method} search from `{space.recipe}`, on dev."]
    for curve in curves:
        rows = [
            [
                f"{value:g}",
                str(mean_with_error(scores) or ""),
                ", ".join(["chosen"] * (value == curve.winner) + ["failed"] * (None in scores)),
            ]
            for value, scores in sorted(curve.scores.items())
        ]
        parts.append(markdown_table([curve.field, space.metric, ""], rows))
    parts += [*map(plain, notes), f"![Score against value]({PLOT})"]
    return {REPORT: ("\n\n".join(parts) + "\n").encode(), PLOT: _plot(space, curves)}


def _plot(space: Space, curves: Sequence[Curve]) -> bytes:
    with svg_figure(len(curves)) as (_, panels, drawn):
        for panel, (field, scores, winner) in zip(panels, curves, strict=True):
            means = {value: mean_with_error(runs) for value, runs in sorted(scores.items())}
            points = [(v, m.value, m.standard_error or 0) for v, m in means.items() if m]
            if points:
                line = "-" if space.method == "binary" else "none"
                panel.errorbar(*zip(*points, strict=True), marker="o", linestyle=line)
            marks = {"chosen": (winner, "-"), "the paper's": (space.paper.get(field), "--")}
            for label, (value, style) in marks.items():
                if value is not None:
                    panel.axvline(value, color="grey", linestyle=style, label=f"{label}: {value:g}")
                    panel.legend(fontsize=8)
            panel.set(xlabel=field, xscale=space.search[field].scale)
            if 0 < len(scores) <= _MOST_TICKS:
                # A log scale has no ticks of its own between two powers of ten.
                panel.set_xticks(sorted(scores))
            panel.xaxis.set(major_formatter="{x:g}", minor_formatter="")
        panels[0].set_ylabel(space.metric)
    return drawn.getvalue()
