"""Leaves out of a score the predictions that the gold neither confirms nor denies."""

from collections.abc import Sequence
from dataclasses import replace

from raysrl.core.annotation import Frame, GoldSentence


def judgeable(gold: GoldSentence, predicted: Sequence[Frame]) -> list[Frame]:
    """Where the gold marks only some arguments, a prediction counts if it touches one of them."""
    marked = {frame.predicate: frame for frame in gold.sentence.frames}
    frames = [each for each in predicted if gold.marks_every_predicate or each.predicate in marked]
    if gold.marks_every_argument:
        return frames
    return [_touching(each, marked.get(each.predicate)) for each in frames]


def _touching(frame: Frame, gold: Frame | None) -> Frame:
    if gold is None:
        return frame
    known = {word for each in gold.arguments for word in range(each.start, each.end)}
    kept = (each for each in frame.arguments if not known.isdisjoint(range(each.start, each.end)))
    return replace(frame, arguments=tuple(kept))
