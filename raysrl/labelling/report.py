"""What a labelling run did, and whether that counts as success."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from raysrl.errors import RaysrlError, RefusedError, TryAgainError
from raysrl.labelling.worker import Outcome
from raysrl.silver.distributions import Distributions, drift_warnings, empty_distributions

DEFAULT_REJECT_RATE, FORGIVEN_REJECTS = 0.05, 10
_QUOTED = 5


@dataclass
class Report:
    """`counts` are this run's, and `totals` the whole output's. Weights are bytes of text."""

    counts: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)
    planned_shards: int = 0
    planned_weight: int = 0
    done_weight: int = 0
    seconds: float = 0.0
    failures: list[RaysrlError] = field(default_factory=list)
    first_rejects: list[str] = field(default_factory=list)
    distributions: Distributions = field(default_factory=empty_distributions)
    drift: dict[str, float] = field(default_factory=dict)

    @property
    def words_per_second(self) -> float:
        return self.counts["words"] / self.seconds if self.seconds else 0.0

    @property
    def warnings(self) -> list[str]:
        return drift_warnings(self.drift)

    def add(self, outcome: Outcome, weight: int) -> None:
        self.done_weight += weight
        self.failures += outcome.failures
        self.first_rejects = [*self.first_rejects, *outcome.first_rejects][:_QUOTED]
        if outcome.staged:
            self.counts.update(outcome.staged.counts, shards=1)
            for name, counts in outcome.distributions.items():
                self.distributions[name].update(counts)

    def summary(self) -> dict[str, Any]:
        return {
            "counts": dict(self.counts),
            "totals": dict(self.totals),
            "seconds": self.seconds,
            "words_per_second": self.words_per_second,
            "failures": [str(failure) for failure in self.failures[:_QUOTED]],
            "drift": self.drift,
            "warnings": self.warnings,
            "distributions": self.distributions,
        }

    def verdict(self, output: str, max_reject_rate: float | None) -> RaysrlError | None:
        if self.failures:
            lasting = [each for each in self.failures if not isinstance(each, TryAgainError)]
            others = len(self.failures) - 1
            message = f"{(lasting or self.failures)[0]}" + f" (and {others} more)" * bool(others)
            kind = RaysrlError if lasting else TryAgainError
            return kind(f"{message}. What was finished is kept, and a rerun does the rest.")
        # The totals count too, or a rerun with nothing to do would hide a bad night.
        for scope, counts in (("this run's", self.counts), ("the output's", self.totals)):
            lost, rows = counts["rows_lost"], counts["rows_lost"] + counts["documents"]
            if max_reject_rate is None and lost <= FORGIVEN_REJECTS and counts["documents"]:
                continue
            limit = DEFAULT_REJECT_RATE if max_reject_rate is None else max_reject_rate
            if lost > limit * rows:
                return RefusedError(
                    f"{lost / rows:.1%} of {scope} rows were rejected, over the limit of "
                    f"{100 * limit:g}% (--max-reject-rate); the reasons are in {output}/_rejects"
                )
        return None
