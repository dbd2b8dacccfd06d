"""Means, Markdown tables and SVG figures for reports. Users' names in them are escaped."""

import io
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple


class Mean(NamedTuple):
    value: float
    standard_error: float | None

    def __str__(self) -> str:
        places = 3 if 0 < abs(self.value) < 1 else 1
        error = "" if self.standard_error is None else f" ± {self.standard_error:.{places}f}"
        return f"{self.value:.{places}f}{error}"


def mean_with_error(scores: Iterable[float | None]) -> Mean | None:
    if not (values := [score for score in scores if score is not None]):
        return None
    error = statistics.stdev(values) / len(values) ** 0.5 if len(values) > 1 else None
    return Mean(statistics.fmean(values), error)


def plain(text: str) -> str:
    return re.sub(r"[\\|<>\[\]`*]", r"\\\g<0>", " ".join(text.split()))


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(plain, line))} |" for line in lines)


@contextmanager
def svg_figure(panels: int, margin: float = 0.8) -> Iterator[tuple[Any, Any, io.BytesIO]]:
    """The figure, its panels in a row, and the buffer that holds it afterwards."""
    import matplotlib
    from matplotlib.figure import Figure

    settings = {"text.parse_math": False, "svg.hashsalt": "raysrl", "svg.fonttype": "none"}
    with matplotlib.rc_context(settings | {"axes.grid": True, "grid.alpha": 0.3}):
        figure = Figure(figsize=(margin + 3.6 * panels, 3.8), layout="constrained")
        drawn = io.BytesIO()
        yield figure, figure.subplots(1, panels, sharey=True, squeeze=False)[0], drawn
        figure.savefig(drawn, format="svg", metadata={"Date": None})
