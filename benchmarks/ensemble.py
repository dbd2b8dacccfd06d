"""Scores each of several `joint` models, and the mean of their probabilities, given predicates.

A student that learns from all of their labels learns that mean.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.metrics.counts import Counts
from raysrl.annotations.metrics.frames import count_frames, frame_scores
from raysrl.api import locate
from raysrl.core.annotation import Distributions, Frame, GoldSentence, Sentence, argument_over
from raysrl.inference.labeler import make_predictor
from raysrl.models.decoding.marginals import well_formed_spans
from raysrl.models.decoding.spans import PARTICLE, RoleRules, Spans
from raysrl.models.joint.predict import JointPredictor


def mean_frame(
    sentence: Sentence, gold: Frame, members: Sequence[Distributions], threshold: float
) -> Frame:
    """The gold predicate, with the sense and the spans that the members' mean gives it."""
    senses: defaultdict[str, float] = defaultdict(float)
    spans: defaultdict[tuple[str, int, int], float] = defaultdict(float)
    for member in members:
        for word, sense, chance in member.senses:
            senses[sense] += chance * (word == gold.predicate)
        for word, role, start, end, chance in member.spans:
            spans[role, start, end] += chance * (word == gold.predicate) / len(members)
    likely = {span: chance for span, chance in spans.items() if chance >= threshold}
    roles = sorted({role for role, _, _ in likely})
    rows = [(0, roles.index(role), start, end, start) for role, start, end in likely]
    columns = Spans._make([*np.array(rows, int).reshape(-1, 5).T, np.array(list(likely.values()))])
    (kept,) = well_formed_spans(columns, RoleRules(roles)).listed(1, roles)
    arguments = [argument_over(sentence, *span[:4]) for span in kept if span.role != PARTICLE]
    best = max(filter(senses.get, senses), key=senses.__getitem__, default=None)
    return replace(gold, sense=best or None, arguments=tuple(arguments))


def scores_of_mean(
    golds: Sequence[GoldSentence], members: Sequence[Sequence[Distributions]], threshold: float
) -> str:
    counts: Counts = Counter()
    for gold, *distributions in zip(golds, *members, strict=True):
        wanted = gold.sentence.frames
        found = [mean_frame(gold.sentence, frame, distributions, threshold) for frame in wanted]
        count_frames(counts, wanted, found, ["spans"])
    scores = frame_scores(counts)
    return f"span F1 {scores['spans']['f1']:.2f}, senses {scores['senses']['accuracy']:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--data", default="ewt:dev")
    parser.add_argument("--threshold", type=float, default=0.4)
    options = parser.parse_args()
    golds = [gold for gold in load_gold(options.data) if gold.sentence.frames]
    members = []
    for model in options.models:
        predictor = make_predictor(locate(model).load())
        assert isinstance(predictor, JointPredictor), f"{model} is not a joint model"
        members.append(predictor.distributions([gold.sentence for gold in golds]))
        print(f"{model}: {scores_of_mean(golds, members[-1:], options.threshold)}")
    print(f"Their mean: {scores_of_mean(golds, members, options.threshold)}")


if __name__ == "__main__":
    main()
