"""The further numbers that `joint` gives each frame. To add one, list it in `OUTPUTS`."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from raysrl.core.annotation import Frame

_LEAST_COVERED_SHARE, _MIN_SENSE_COUNT, _MOST_EXCEPTIONS = 0.1, 20, 0.05


class Output(NamedTuple):
    """A number from `low` to `high`, learned from the gold frames for which `target` gives one."""

    target: Callable[[Frame], float | None]
    low: float
    high: float
    loss_weight: float = 1


OUTPUTS = {"factuality": Output(lambda frame: frame.factuality, -1, 1, loss_weight=2)}


def coverage(sentences: Sequence[Sequence[Frame]]) -> dict[str, dict[str, list[str]]]:
    """For each output that the gold marks: the `kinds` it marks, but for `unmarked_senses`."""
    covered: dict[str, dict[str, list[str]]] = {}
    for name, output in OUTPUTS.items():
        # Only sentences that mark it at all say which predicates it is for.
        frames = [
            f
            for sentence in sentences
            if any(output.target(f) is not None for f in sentence)
            for f in sentence
            if f.kind
        ]
        marked = [frame for frame in frames if output.target(frame) is not None]
        kinds, senses = Counter(f.kind for f in frames), Counter(f.sense for f in frames)
        marked_kinds = Counter(f.kind for f in marked)
        marked_senses = Counter(f.sense for f in marked)
        if marked:
            covered[name] = {
                "kinds": sorted(
                    kind
                    for kind, count in marked_kinds.items()
                    if kind and count >= _LEAST_COVERED_SHARE * kinds[kind]
                ),
                "unmarked_senses": sorted(
                    sense
                    for sense, count in senses.items()
                    if sense and count >= _MIN_SENSE_COUNT
                    if marked_senses[sense] <= _MOST_EXCEPTIONS * count
                ),
            }
    return covered
