"""The paired bootstrap: would one system still beat another on a different sample?"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from raysrl.scoring.counts import Counts

RESAMPLES = 2000


def chance_of_no_gain(
    first: Sequence[Counts], second: Sequence[Counts], score: Callable[[Counts], float]
) -> float:
    """The share of resamples in which `first` does no better than `second`.

    Both have the counts of the same units, in order, and each resample draws the same for both.
    """
    keys = list(dict.fromkeys(key for counts in (*first, *second) for key in counts))
    tables = [np.array([[unit[key] for key in keys] for unit in each]) for each in (first, second)]
    generator, units = np.random.default_rng(0), len(first)
    losses = 0
    for _ in range(RESAMPLES):
        weights = np.bincount(generator.integers(units, size=units), minlength=units)
        ours, theirs = (
            score(Counter(dict(zip(keys, (weights @ table).tolist(), strict=True))))
            for table in tables
        )
        losses += ours <= theirs
    return losses / RESAMPLES
