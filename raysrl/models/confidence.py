"""Turns the network's probabilities into the chance that a label is right."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from raysrl.annotation import GoldSentence, Sentence
from raysrl.scoring.calibration import judged

_EDGE = 1e-5
# With little dev data, the weights stay near those that change nothing.
_PULL, _NEWTON_STEPS = 3.0, 25


class Confidence(NamedTuple):
    """Two logistic regressions, each with its bias first."""

    of_frames: Sequence[float]
    of_arguments: Sequence[float]

    @classmethod
    def read(cls, model: Mapping[str, Any]) -> "Confidence | None":
        return cls(**model["confidence"]) if "confidence" in model else None

    def frame(self, score: float) -> float:
        bias, weight = self.of_frames
        return _sigmoid(bias + weight * _logit(score))

    def argument(self, score: float, words: int, frame_score: float) -> float:
        bias, first, second, third = self.of_arguments
        mean, whole, frame = _argument_signs(score, words, frame_score)
        return _sigmoid(bias + first * mean + second * whole + third * frame)


def fit_confidence(
    golds: Sequence[GoldSentence], predictions: Sequence[Sentence], heads_only: bool
) -> Confidence:
    """`predictions` have the network's own scores."""
    frames, arguments = [], []
    for gold, prediction in zip(golds, predictions, strict=True):
        senses = {frame.predicate: frame.sense for frame in gold.sentence.frames}
        for frame in prediction.frames:
            if frame.predicate in senses:
                is_right = senses[frame.predicate] in (frame.sense, None)
            elif gold.marks_every_predicate:
                is_right = False
            else:
                continue
            frames.append((is_right, _logit(frame.score)))
            arguments += [
                (is_right, *_argument_signs(each.score, each.end - each.start, frame.score))
                for each, is_right in judged(frame, gold, heads_only or not gold.marks_spans)
            ]
    return Confidence(_fit(frames, [0, 1]), _fit(arguments, [0, 1, 0, 0]))


def _argument_signs(score: float, words: int, frame_score: float) -> tuple[float, float, float]:
    """The odds of a typical word's tag, of all the span's tags together, and of its frame."""
    return _logit(score), _logit(score**words), _logit(frame_score)


def _fit(rows: Sequence[Sequence[float]], unchanged: Sequence[float]) -> list[float]:
    """Each row is whether a label was right, and then its signs."""
    signs = np.array(rows, np.float64).reshape(-1, len(unchanged))
    answers, weights = signs[:, 0].copy(), np.zeros(len(unchanged))
    signs[:, 0] = 1
    for _ in range(_NEWTON_STEPS):
        chances = 0.5 + 0.5 * np.tanh(signs @ weights / 2)
        slope = signs.T @ (chances - answers) + _PULL * (weights - unchanged)
        curve = (signs.T * chances * (1 - chances)) @ signs + _PULL * np.eye(len(weights))
        weights -= np.linalg.solve(curve, slope)
    return [round(weight, 4) for weight in weights.tolist()]


def _logit(chance: float) -> float:
    return math.log((chance + _EDGE) / (1 - chance + _EDGE))


def _sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
