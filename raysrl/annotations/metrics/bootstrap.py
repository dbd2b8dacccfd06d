"""The paired bootstrap: would one system still beat another on a different sample?

Both systems have the counts of the same units, in order, and each resample draws the same for both.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from raysrl.annotations.metrics.counts import Counts

RESAMPLES = 2000


def resampled_gains(
    first: Sequence[Counts],
    second: Sequence[Counts],
    scores: Callable[[Counts], Mapping[str, float]],
) -> dict[str, np.ndarray]:
    """For each measure, `first`'s score less `second`'s in every resample.

    A resample that has nothing for a measure to score counts as no gain.
    """
    keys = list(dict.fromkeys(key for counts in (*first, *second) for key in counts))
    tables = [
        np.array([[unit[key] for key in keys] for unit in system]) for system in (first, second)
    ]
    generator, units = np.random.default_rng(0), len(first)
    gains: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(RESAMPLES))
    for resample in range(RESAMPLES):
        weights = np.bincount(generator.integers(units, size=units), minlength=units)
        first_scores, second_scores = (
            scores(Counter(dict(zip(keys, (weights @ table).tolist(), strict=True))))
            for table in tables
        )
        for name in first_scores.keys() & second_scores.keys():
            gains[name][resample] = first_scores[name] - second_scores[name]
    return dict(gains)
