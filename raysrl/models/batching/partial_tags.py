"""Tags for a span model to learn from sentences that mark heads alone."""

from collections.abc import Sequence

import numpy as np

from raysrl.models.contract import UNKNOWN, Arrays
from raysrl.models.decoding.viterbi import OUTSIDE


def loosen(
    tags: np.ndarray, rows: list[int], tag_count: int, unmarked: Sequence[int] = ()
) -> Arrays:
    """Mask these rows of `tags`, and give the tags that each of their words may have.

    A head begins or continues its role. Any other word is outside, has one of the `unmarked`
    tags, or lies in the span of one of the heads.
    """
    allowed = np.ones((len(rows), tags.shape[1], tag_count), bool)
    for allowed_here, row in zip(allowed, tags[rows], strict=True):
        heads = np.flatnonzero(row > OUTSIDE)
        allowed_here[row != UNKNOWN] = False
        allowed_here[heads, row[heads]] = allowed_here[heads, row[heads] + 1] = True
        possible = allowed_here[heads].sum(0) > 0
        possible[[OUTSIDE, *unmarked]] = True
        allowed_here[row == OUTSIDE] = possible
    tags[rows] = UNKNOWN
    return {"rows": np.array(rows), "allowed": allowed}
