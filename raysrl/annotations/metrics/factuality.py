"""How well predicted factuality follows the ratings."""

from collections.abc import Sequence

from raysrl.annotations.metrics.correlation import SUMS, pearson, sums_of
from raysrl.annotations.metrics.counts import Counts
from raysrl.core.annotation import Frame


def count_factuality(counts: Counts, gold: Sequence[Frame], predicted: Sequence[Frame]) -> None:
    answers = {frame.predicate: frame.factuality for frame in predicted}
    for frame in gold:
        if frame.factuality is None:
            continue
        counts["factuality", "gold"] += 1
        if (answer := answers.get(frame.predicate)) is not None:
            sums = sums_of(frame.factuality, answer) | {"error": abs(frame.factuality - answer)}
            counts.update({("factuality", name): value for name, value in sums.items()})


def factuality_scores(counts: Counts) -> dict[str, float] | None:
    """Scores the predicates that both sides rate. `rated` counts those, and `gold` all rated."""
    if not (rated := counts["factuality", "n"]):
        return None
    return {
        "pearson": pearson({name: counts["factuality", name] for name in SUMS}),
        "mean_absolute_error": counts["factuality", "error"] / rated,
        "rated": rated,
        "gold": counts["factuality", "gold"],
    }
