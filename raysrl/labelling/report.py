"""What a labelling run did, and whether that counts as success."""

from collections import Counter
from dataclasses import dataclass, field

from raysrl.core.errors import RaysrlError, RefusedError, TryAgainError
from raysrl.labelling.rejects import excess_losses
from raysrl.labelling.worker import Outcome
from raysrl.silver.distributions import Distributions, empty_distributions

_QUOTED = 5
_FEWEST_WORDS_FOR_A_RATE = 100_000


@dataclass
class Report:
    """`counts` are this run's, and `totals` the whole output's. Weights are bytes of text.

    `removed` counts rows by the reason. `shortfalls` are what the run knowingly left undone.
    `health` is None until the night has been judged, and `reasons` say why it is suspect.
    """

    counts: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    planned_shards: int = 0
    planned_weight: int = 0
    done_weight: int = 0
    seconds: float = 0.0
    failures: list[RaysrlError] = field(default_factory=list)
    shortfalls: list[str] = field(default_factory=list)
    first_rejects: list[str] = field(default_factory=list)
    distributions: Distributions = field(default_factory=empty_distributions)
    drift: dict[str, float] = field(default_factory=dict)
    health: str | None = None
    reasons: list[str] = field(default_factory=list)
    shard_names: set[str] = field(default_factory=set)

    @property
    def words_per_second(self) -> float:
        return self.counts["words"] / self.seconds if self.seconds else 0.0

    @property
    def has_a_rate(self) -> bool:
        """Whether the run was long enough for words/s to say more than how long starting takes."""
        return self.counts["words"] >= _FEWEST_WORDS_FOR_A_RATE

    def add(self, outcome: Outcome) -> None:
        self.failures += outcome.failures
        self.first_rejects = [*self.first_rejects, *outcome.first_rejects][:_QUOTED]
        if outcome.staged:
            self.shard_names.add(outcome.staged.name)
            self.done_weight += sum(extent.weight for extent in outcome.staged.record)
            self.counts.update(outcome.staged.shard.counts, shards=1)
            for name, counts in outcome.distributions.items():
                self.distributions[name].update(counts)

    def summary(self) -> dict[str, object]:
        return {
            "finished": not self.failures,
            "counts": dict(self.counts),
            "totals": dict(self.totals),
            "removed": dict(self.removed),
            "seconds": self.seconds,
            "words_per_second": self.words_per_second,
            "failures": [str(failure) for failure in self.failures[:_QUOTED]],
            "shortfalls": self.shortfalls,
            "drift": self.drift,
            "health": self.health,
            "reasons": self.reasons,
            "distributions": self.distributions,
        }

    def verdict(self, output: str, max_reject_rate: float | None) -> RaysrlError | None:
        """The error that the command ends with, if any."""
        if self.failures:
            lasting = [error for error in self.failures if not isinstance(error, TryAgainError)]
            others = len(self.failures) - 1
            message = f"{(lasting or self.failures)[0]}" + f" (and {others} more)" * bool(others)
            kind = RaysrlError if lasting else TryAgainError
            return kind(
                _storable(f"{message}. What was finished is kept, and a rerun does the rest.")
            )
        # The totals count too, or a rerun with nothing to do would hide a bad night.
        losses = excess_losses(self.counts, "this run's", max_reject_rate) or excess_losses(
            self.totals, "the output's", max_reject_rate
        )
        reasons = [
            *self.shortfalls,
            *[f"{losses}; the reasons are in {output}/_rejects"] * bool(losses),
        ]
        return RefusedError(_storable("\n".join(reasons))) if reasons else None


def _storable(message: str) -> str:
    """Escape the bytes of file names that are not UTF-8, which MLflow's database refuses."""
    return message.encode(errors="backslashreplace").decode()
