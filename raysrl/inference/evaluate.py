"""Scores a model against gold sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from raysrl.annotation import GoldSentence
from raysrl.models.joint.predict import JointPredictor
from raysrl.scoring.counts import Counts, summed
from raysrl.scoring.frames import count_frames
from raysrl.scoring.proto_roles import count_found, count_ratings
from raysrl.scoring.summary import scores_of

_SENTENCES_AT_A_TIME = 5000


def evaluate(
    predictor: JointPredictor, golds: Sequence[GoldSentence], *, gold_predicates: bool
) -> dict[str, Any]:
    counts = summed(count_each(predictor, golds, gold_predicates=gold_predicates))
    return scores_of(counts, predictor.rating_threshold)


def count_each(
    predictor: JointPredictor, golds: Sequence[GoldSentence], *, gold_predicates: bool
) -> Iterator[Counts]:
    """Each sentence's counts, in order."""
    for start in range(0, len(golds), _SENTENCES_AT_A_TIME):
        part = golds[start : start + _SENTENCES_AT_A_TIME]
        yield from _count(predictor, part, gold_predicates)


def _count(
    predictor: JointPredictor, golds: Sequence[GoldSentence], gold_predicates: bool
) -> list[Counts]:
    bare = [replace(gold.sentence, frames=()) for gold in golds]
    marked = [[frame.predicate for frame in gold.sentence.frames] for gold in golds]
    counts: list[Counts] = [Counter({("sentences", "gold"): 1}) for _ in golds]
    predictions = predictor.predict(bare, marked if gold_predicates else None)
    for own, gold, predicates, prediction in zip(counts, golds, marked, predictions, strict=True):
        frames = [
            frame
            for frame in prediction.frames
            if gold.marks_every_predicate or frame.predicate in predicates
        ]
        count_frames(own, gold.sentence.frames, frames)
        count_found(own, gold.rated_pairs, prediction.frames)

    rated = [index for index, gold in enumerate(golds) if gold.rated_pairs]
    pairs = [[(pair.predicate, pair.head) for pair in golds[i].rated_pairs] for i in rated]
    for index, answers in zip(rated, predictor.rate([bare[i] for i in rated], pairs), strict=True):
        for pair, answer in zip(golds[index].rated_pairs, answers, strict=True):
            count_ratings(
                counts[index], pair, *answer, predictor.rating_threshold, predictor.usual_properties
            )
    return counts
