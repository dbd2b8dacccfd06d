"""The gate's rules: what a candidate's scores must show, and the report of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np

from raysrl.annotations.metrics.summary import MEASURES, shown
from raysrl.core.errors import RaysrlError
from raysrl.evaluation.paired import PairedScores

SIGNIFICANCE = 0.05
# How far a measure may fall, in its own units. Speed's is a share of the champion's.
_POINTS_TOLERANCE, _PEARSON_TOLERANCE = 0.5, 0.03
_OTHER_TOLERANCES = {"proto_role_f1": 1.0, "speed": 0.25}
_ROW = "{:<20}{:>11}{:>11}{:>11}{:>11}{:>19}"


@dataclass(frozen=True)
class Rules:
    """`metric` must be better on `data`. No measure may fall there, or on the `general` gold.

    With no `general`, the gate takes the held-out split of the champion's corpus.
    """

    data: str = "ewt:gate"
    metric: str = "span_f1"
    tolerances: Mapping[str, float] = field(default_factory=dict)
    general: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.metric not in MEASURES:
            raise RaysrlError(f"--metric {self.metric}: choose from {', '.join(MEASURES)}")
        for name, value in self.tolerances.items():
            if name not in (known := [*MEASURES, "speed"]):
                raise RaysrlError(f"--tolerance {name}: choose from {', '.join(known)}")
            if not value >= 0:
                raise RaysrlError(f"--tolerance {name}: must be 0 or more, not {value}")

    def tolerance(self, name: str) -> float:
        usual = _PEARSON_TOLERANCE if name.endswith("pearson") else _POINTS_TOLERANCE
        return {**_OTHER_TOLERANCES, **self.tolerances}.get(name, usual)


@dataclass(frozen=True)
class Comparison:
    """The champion's (old) and the candidate's (new) scores on one set of gold."""

    rules: Rules
    data: str
    scores: PairedScores
    sentences: int
    left_out: int

    @property
    def must_be_better(self) -> bool:
        return self.data == self.rules.data

    @property
    def title(self) -> str:
        return self.data if self.must_be_better else f"general text, {self.data}"

    @property
    def p_value(self) -> float:
        """The share of resamples in which the main metric is no better."""
        return float(np.mean(self.scores.gains[self.rules.metric] <= 0))

    def objections(self) -> Iterator[str]:
        old, new, metric = self.scores.old, self.scores.new, self.rules.metric
        if self.must_be_better and metric in new:
            found = f"{metric} on {self.title} is {shown(metric, new[metric])}"
            if new[metric] <= old[metric]:
                yield f"{found}, no better than the champion's {shown(metric, old[metric])}"
            elif self.p_value >= SIGNIFICANCE:
                yield (
                    f"{found} against {shown(metric, old[metric])}, which may be chance "
                    f"(p = {self.p_value:.3f}, and must be under {SIGNIFICANCE})"
                )
        for name in old:
            if name not in new:
                yield f"the candidate has no {name} on {self.title}, which the champion has"
                continue
            tolerance = self.rules.tolerance(name)
            if (p_value := np.mean(self.scores.gains[name] >= -tolerance)) < SIGNIFICANCE:
                yield (
                    f"{name} falls by {old[name] - new[name]:.3g} on {self.title}, past its "
                    f"--tolerance of {tolerance:g} (p = {p_value:.3f})"
                )

    def lines(self) -> Iterator[str]:
        question = "better" if self.must_be_better else "no worse"
        yield f"On {self.title} ({self.sentences:,} sentences), where it must be {question}:"
        yield _ROW.format("Measure", "Champion", "Candidate", "Change", "May fall", "90% interval")
        for name, old in self.scores.old.items():
            if (new := self.scores.new.get(name)) is None:
                yield _ROW.format(name, shown(name, old), "none", "", "", "").rstrip()
                continue
            ends = np.quantile(self.scores.gains[name], [SIGNIFICANCE, 1 - SIGNIFICANCE])
            interval = " to ".join(shown(name, end) for end in ends)
            change = "+" * (new >= old) + shown(name, new - old)
            limit = f"{self.rules.tolerance(name):g}"
            yield _ROW.format(name, shown(name, old), shown(name, new), change, limit, interval)
        if self.must_be_better and self.rules.metric in self.scores.gains:
            yield f"Paired bootstrap of {self.rules.metric}: p = {self.p_value:.3f}"
        if self.left_out:
            yield f"Left out, since a model trained on them: {self.left_out:,} sentences"


@dataclass
class Verdict:
    """All that the gate found. `notes` say what it could not check, and do not refuse."""

    rules: Rules
    comparisons: list[Comparison] = field(default_factory=list)
    speed_ratio: float | None = None
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def objections(self) -> list[str]:
        found = [reason for comparison in self.comparisons for reason in comparison.objections()]
        floor = 1 - self.rules.tolerance("speed")
        if self.speed_ratio is not None and self.speed_ratio < floor:
            found.append(
                f"speed is {self.speed_ratio:.2f} of the champion's, "
                f"under the {floor:g} that its --tolerance allows"
            )
        return found + self.refusals

    def report(self) -> str:
        parts = ["\n".join(comparison.lines()) for comparison in self.comparisons]
        if (ratio := self.speed_ratio) is not None:
            numbers = f"{ratio:.2f}", f"{ratio - 1:+.2f}", f"{self.rules.tolerance('speed'):g}"
            parts.append(_ROW.format("speed", "1.00", *numbers, "").rstrip())
        return "\n\n".join([*parts, *self.notes])

    def metrics(self) -> dict[str, float]:
        """The scores by their names in MLflow."""
        metrics = {} if self.speed_ratio is None else {"speed_ratio": self.speed_ratio}
        general = chain(["general/"], map("general-{}/".format, count(2)))
        for comparison in self.comparisons:
            prefix = "" if comparison.must_be_better else next(general)
            scores = {"champion": comparison.scores.old, "candidate": comparison.scores.new}
            for model, measures in scores.items():
                metrics |= {f"{prefix}{model}/{name}": value for name, value in measures.items()}
            if comparison.must_be_better and self.rules.metric in comparison.scores.gains:
                metrics["p_value"] = comparison.p_value
        return metrics
