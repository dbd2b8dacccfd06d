"""Whether arguments are right as often as their scores say."""

from collections.abc import Iterator, Sequence
from typing import Any

from raysrl.annotations.metrics.counts import Counts
from raysrl.core.annotation import Argument, Frame, GoldSentence

_BINS = 10


def judged(frame: Frame, gold: GoldSentence, by_heads: bool) -> Iterator[tuple[Argument, bool]]:
    """Each argument, and whether the gold gives its predicate that role over that span or head."""

    def key(argument: Argument) -> tuple[str | int | None, ...]:
        place = (argument.head,) if by_heads else (argument.start, argument.end)
        return (argument.role, *place)

    gold_frames = (marked for marked in gold.sentence.frames if marked.predicate == frame.predicate)
    wanted = {key(argument) for marked in gold_frames for argument in marked.arguments}
    return ((argument, key(argument) in wanted) for argument in frame.arguments)


def count_confidence(
    counts: Counts, gold: GoldSentence, predicted: Sequence[Frame], by_heads: bool
) -> None:
    for frame in predicted:
        for argument, is_right in judged(frame, gold, by_heads):
            band = min(_BINS - 1, int(_BINS * argument.score))
            counts["confidence", band, "arguments"] += 1
            counts["confidence", band, "claimed"] += argument.score  # type: ignore[assignment]
            counts["confidence", band, "right"] += is_right


def calibration_scores(counts: Counts) -> dict[str, Any] | None:
    """The expected calibration error, over ten equal bands of score."""
    bands = {
        f"{band / _BINS:.1f}": {
            "arguments": size,
            "mean_score": counts["confidence", band, "claimed"] / size,
            "right": counts["confidence", band, "right"] / size,
        }
        for band in range(_BINS)
        if (size := counts["confidence", band, "arguments"])
    }
    if not bands:
        return None
    gaps = sum(b["arguments"] * abs(b["mean_score"] - b["right"]) for b in bands.values())
    return {"error": gaps / sum(b["arguments"] for b in bands.values()), "bands": bands}
