"""Argument scores on the predicates that have a frame, and by how often training saw the sense."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

from raysrl.annotations.metrics.counts import Counts, add_tally, matches, precision_recall_f1
from raysrl.annotations.metrics.frames import LAYERS, argument_items
from raysrl.core.annotation import Frame

PURGED = "purged"
# Each band's name, and the fewest training predicates in it.
BANDS = {
    "unseen": 0,
    "seen 1": 1,
    "seen 2-4": 2,
    "seen 5-19": 5,
    "seen 20-99": 20,
    "seen 100+": 100,
}


def count_subsets(
    counts: Counts,
    gold: Sequence[Frame],
    predicted: Sequence[Frame],
    layers: Sequence[str],
    framed: Container[str | None],
    training_counts: Mapping[str | None, int],
) -> None:
    """Adds each gold frame to its sense's subsets. A predicate that the gold lacks is in none."""
    for frame in gold:
        if frame.sense is None:
            continue
        seen = training_counts.get(frame.sense, 0)
        band = [name for name, fewest in BANDS.items() if seen >= fewest][-1]
        answers = [answer for answer in predicted if answer.predicate == frame.predicate]
        found = {
            layer: matches(argument_items(layer, [frame]), argument_items(layer, answers))
            for layer in layers
        }
        for subset in [band, PURGED] if frame.sense in framed else [band]:
            counts["subset", subset] += 1
            for layer in layers:
                add_tally(counts, (layer, subset), found[layer])


def subset_scores(counts: Counts) -> dict[str, Any]:
    return {
        subset: {
            "predicates": counts["subset", subset],
            **{
                layer: precision_recall_f1(counts, (layer, subset))
                for layer in LAYERS
                if counts[layer, "gold"]
            },
        }
        for subset in (PURGED, *BANDS)
        if counts["subset", subset]
    }
