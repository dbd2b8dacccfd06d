"""Scores a model against gold sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from raysrl.annotation import GoldSentence
from raysrl.models.joint.predict import JointPredictor
from raysrl.scoring.counts import Counts
from raysrl.scoring.frames import count_frames, frame_scores
from raysrl.scoring.proto_roles import count_found, count_ratings, proto_role_scores


def count_results(
    predictor: JointPredictor, golds: Sequence[GoldSentence], *, gold_predicates: bool
) -> Counts:
    bare = [replace(gold.sentence, frames=()) for gold in golds]
    marked = [[frame.predicate for frame in gold.sentence.frames] for gold in golds]
    counts: Counts = Counter({("sentences", "gold"): len(golds)})
    predictions = predictor.predict(bare, marked if gold_predicates else None)
    for gold, predicates, prediction in zip(golds, marked, predictions, strict=True):
        frames = [
            frame
            for frame in prediction.frames
            if gold.marks_every_predicate or frame.predicate in predicates
        ]
        count_frames(counts, gold.sentence.frames, frames)
        count_found(counts, gold.rated_pairs, prediction.frames)

    rated = [index for index, gold in enumerate(golds) if gold.rated_pairs]
    pairs = [[(pair.predicate, pair.head) for pair in golds[i].rated_pairs] for i in rated]
    for index, answers in zip(rated, predictor.rate([bare[i] for i in rated], pairs), strict=True):
        for pair, answer in zip(golds[index].rated_pairs, answers, strict=True):
            count_ratings(counts, pair, *answer, predictor.rating_threshold)
    return counts


def scores_of(counts: Counts, rating_threshold: float) -> dict[str, Any]:
    """Scores in percent, but for Pearson's r. A layer that the gold lacks is None."""
    return {
        "sentences": counts["sentences", "gold"],
        **frame_scores(counts),
        "proto_roles": proto_role_scores(counts, rating_threshold),
    }


def headline(scores: dict[str, Any]) -> dict[str, float]:
    """One number per layer, flat, for logs."""
    flat = {
        "predicate_f1": scores["predicates"]["f1"],
        "sense_accuracy": scores["senses"]["accuracy"],
        "span_f1": scores["spans"]["f1"],
    }
    if scores["heads"]:
        flat["head_f1"] = scores["heads"]["f1"]
    if scores["proto_roles"]:
        flat["proto_role_f1"] = scores["proto_roles"]["micro_f1"]
        flat["proto_role_pearson"] = scores["proto_roles"]["mean_pearson"]
    return flat
