"""Leaves out of a score the predictions that the gold neither confirms nor denies."""

from collections.abc import Sequence
from dataclasses import replace

from raysrl.core.annotation import Frame, GoldSentence


def judgeable(gold: GoldSentence, predicted: Sequence[Frame]) -> list[Frame]:
    """The predictions that the gold can judge: those that touch a mark, where it is partial."""
    marked = {frame.predicate: frame for frame in gold.sentence.frames}
    frames = [
        frame for frame in predicted if gold.marks_every_predicate or frame.predicate in marked
    ]
    if gold.marks_every_argument:
        return frames
    return [_touching(frame, marked.get(frame.predicate)) for frame in frames]


def _touching(frame: Frame, gold: Frame | None) -> Frame:
    if gold is None:
        return frame
    known = {word for argument in gold.arguments for word in range(argument.start, argument.end)}
    kept = (a for a in frame.arguments if not known.isdisjoint(range(a.start, a.end)))
    return replace(frame, arguments=tuple(kept))
