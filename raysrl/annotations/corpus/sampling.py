"""Parts of a corpus: a few predicates, some sentences, or those to hold out."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from raysrl.annotations.corpus.overlap import checksum
from raysrl.core.annotation import GoldSentence, with_frames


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
    """The sentences with only those frames that have proto-role ratings."""
    return _only(
        golds, {(i, p.predicate) for i, gold in enumerate(golds) for p in gold.rated_pairs}
    )


def sample_words(
    golds: Sequence[GoldSentence],
    words: float,
    seed: int,
    is_usable: Callable[[GoldSentence], bool],
) -> list[GoldSentence]:
    """Random sentences that have about that many words in all, or as many as there are."""
    sample = []
    for gold in filter(is_usable, random.Random(seed).sample(golds, len(golds))):
        sample.append(gold)
        if (words := words - len(gold.sentence.tokens)) <= 0:
            break
    return sample


def held_out_share(golds: Sequence[GoldSentence], share: float) -> list[GoldSentence]:
    """A share of the sentences, chosen by text so that repeats stay together in any order."""
    checksums = [checksum(gold.sentence) for gold in golds]
    distinct = sorted(set(checksums))
    held = set(distinct[: max(1, round(share * len(distinct)))])
    return [
        gold for gold, text_checksum in zip(golds, checksums, strict=True) if text_checksum in held
    ]


def words_in(golds: Iterable[GoldSentence]) -> int:
    return sum(len(gold.sentence.tokens) for gold in golds)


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
