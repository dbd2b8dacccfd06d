"""What a labelling run did, and whether that counts as success."""

from collections import Counter
from dataclasses import dataclass, field

from raysrl.core.errors import RaysrlError, RefusedError, TryAgainError
from raysrl.core.wording import counted
from raysrl.labelling.worker import Outcome
from raysrl.silver.distributions import Distributions, drift_warnings, empty_distributions

DEFAULT_REJECT_RATE, FORGIVEN_REJECTS, FORGIVEN_BYTES = 0.05, 10, 2**16
_QUOTED = 5
_FEWEST_WORDS_FOR_A_RATE = 100_000


@dataclass
class Report:
    """`counts` are this run's, and `totals` the whole output's. Weights are bytes of text.

    `removed` counts rows by the reason. `shortfalls` are what the run knowingly left undone.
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

    @property
    def words_per_second(self) -> float:
        return self.counts["words"] / self.seconds if self.seconds else 0.0

    @property
    def has_a_rate(self) -> bool:
        """In a shorter run, starting Ray takes most of the time, and a rate would mislead."""
        return self.counts["words"] >= _FEWEST_WORDS_FOR_A_RATE

    @property
    def warnings(self) -> list[str]:
        return drift_warnings(self.drift)

    def add(self, outcome: Outcome) -> None:
        self.failures += outcome.failures
        self.first_rejects = [*self.first_rejects, *outcome.first_rejects][:_QUOTED]
        if outcome.staged:
            self.done_weight += sum(piece.weight for piece in outcome.staged.record)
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
        losses = excess_losses(self.counts, "this run's", max_reject_rate) or excess_losses(
            self.totals, "the output's", max_reject_rate
        )
        reasons = [
            *self.shortfalls,
            *[f"{losses}; the reasons are in {output}/_rejects"] * bool(losses),
        ]
        return RefusedError("\n".join(reasons)) if reasons else None


def excess_losses(counts: Counter[str], whose: str, max_reject_rate: float | None) -> str | None:
    """Rejects weigh by their number or by their size, whichever is the larger share."""
    read = counts["documents"] + counts["empty"]
    shares = {
        "rows": counts["rows_lost"] / (counts["rows_lost"] + read or 1),
        "bytes": counts["bytes_lost"] / (counts["bytes_lost"] + counts["bytes_read"] or 1),
    }
    if max_reject_rate is None:
        # Nobody knows how much the rest of such a file held.
        if counts["files_cut"]:
            return f"{counted(counts['files_cut'], 'file')} could not be read to the end"
        is_little = (
            counts["rows_lost"] <= FORGIVEN_REJECTS and counts["bytes_lost"] <= FORGIVEN_BYTES
        )
        if is_little and counts["documents"] and not counts["files_lost"]:
            return None
    limit = DEFAULT_REJECT_RATE if max_reject_rate is None else max_reject_rate
    unit = max(shares, key=shares.__getitem__)
    if shares[unit] <= limit:
        return None
    return (
        f"{shares[unit]:.1%} of {whose} {unit} were rejected, over the limit of "
        f"{100 * limit:g}% (--max-reject-rate)"
    )
