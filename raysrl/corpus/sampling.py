"""Some of a corpus's predicates: a random few, or those with ratings."""

import random
from collections.abc import Sequence
from dataclasses import replace

from raysrl.annotation import GoldSentence, with_frames


def sample_predicates(golds: Sequence[GoldSentence], count: int, seed: int) -> list[GoldSentence]:
    """Sentences with only the chosen frames, and no tree, so that nothing else is learned from.

    With one seed, a smaller sample is part of a larger.
    """
    places = [(i, frame.predicate) for i, g in enumerate(golds) for frame in g.sentence.frames]
    if count >= len(places):
        return list(golds)
    random.Random(seed).shuffle(places)
    return _only(golds, set(places[:count]))


def rated_predicates(golds: Sequence[GoldSentence]) -> list[GoldSentence]:
    """Those that have both roles and proto-role ratings."""
    return _only(
        golds, {(i, p.predicate) for i, gold in enumerate(golds) for p in gold.rated_pairs}
    )


def _only(golds: Sequence[GoldSentence], chosen: set[tuple[int, int]]) -> list[GoldSentence]:
    return [
        replace(
            gold,
            sentence=with_frames(gold.sentence, frames),
            marks_every_predicate=False,
            rated_pairs=tuple(
                p for p in gold.rated_pairs if any(p.predicate == f.predicate for f in frames)
            ),
            syntax=None,
        )
        for index, gold in enumerate(golds)
        if (frames := [f for f in gold.sentence.frames if (index, f.predicate) in chosen])
    ]
