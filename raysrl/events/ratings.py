"""Factuality ratings, moved so that each agrees with its event's status."""

from dataclasses import replace

from raysrl.core.annotation import Frame, Sentence
from raysrl.events.event import analysed_clauses
from raysrl.events.status.stance import FACT, moved_into_range, status_of


def frames_rated_by_status(sentence: Sentence) -> tuple[Frame, ...]:
    """The sentence's frames, with each rating moved to the nearest number in its status's range.

    People rate most allegations as facts, so a model learns from these and is scored on them.
    A frame with no rating, or with no event, stays as it is.
    """
    if all(frame.factuality is None for frame in sentence.frames):
        return sentence.frames
    statuses = {
        word: status_of(clause.stance or FACT)
        for clause in analysed_clauses(sentence)
        for word in (clause.anchor, clause.frame.predicate)
    }
    return tuple(
        replace(frame, factuality=moved_into_range(frame.factuality, statuses[frame.predicate]))
        if frame.factuality is not None and frame.predicate in statuses
        else frame
        for frame in sentence.frames
    )
