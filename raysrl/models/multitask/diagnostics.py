"""How well the locator does by itself (section 5)."""

from collections.abc import Sequence

import numpy as np

from raysrl.annotations.metrics.counts import Counts
from raysrl.annotations.metrics.tags import count_share, count_tags
from raysrl.models.contract import Arrays
from raysrl.models.multitask.inputs import NAMELESS_TAGS, Query
from raysrl.models.multitask.located import Located, spans_in

_HEAD_TAGS: tuple[str, ...] = ("O", "H")


def count_located(
    counts: Counts,
    queries: Sequence[Query],
    gold: Arrays,
    located: Located,
    heads_given_gold_spans: np.ndarray | None,
) -> None:
    """Adds the locator's counts. `heads_given_gold_spans` is None if it has not learned heads."""
    taggings = {"nameless_spans": (NAMELESS_TAGS, gold["spans"], located.spans)}
    if heads_given_gold_spans is not None:
        taggings["heads_given_gold_spans"] = (_HEAD_TAGS, gold["heads"], heads_given_gold_spans)
        taggings["heads_given_predicted_spans"] = (_HEAD_TAGS, gold["heads"], located.heads)
    for row, query in enumerate(queries):
        words = (row, slice(len(query.words)))
        for name, (tags, *both) in taggings.items():
            count_tags(counts, name, *([tags[number] for number in side[words]] for side in both))
        if heads_given_gold_spans is None:
            continue
        heads = located.heads[words]
        per_span = [int(heads[span].sum()) for span in spans_in(located.spans[words])]
        total = int(heads.sum())
        count_share(counts, "heads_outside_any_span", total - sum(per_span), total)
        count_share(counts, "spans_with_no_head", per_span.count(0), len(per_span))
        count_share(counts, "spans_with_several_heads", sum(n > 1 for n in per_span), len(per_span))
