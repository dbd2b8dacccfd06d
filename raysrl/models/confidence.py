"""Turns a network's probabilities into the chance that a label is right."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raysrl.annotations.metrics.calibration import judged
from raysrl.annotations.metrics.masking import judgeable
from raysrl.core.annotation import GoldSentence, Sentence

_EDGE = 1e-5
# With little dev data, the weights stay near those that change nothing.
_L2, _NEWTON_STEPS = 3.0, 25


class Confidence(NamedTuple):
    """Three logistic regressions, each with its bias first."""

    of_frames: Sequence[float]
    of_arguments: Sequence[float]
    of_references: Sequence[float] = (0, 1)

    @classmethod
    def read(cls, model: Mapping[str, Any]) -> "Confidence | None":
        return cls(**model["confidence"]) if "confidence" in model else None

    def frames(self, scores: ArrayLike) -> np.ndarray:
        return _predict(self.of_frames, [_logit(scores)])

    def arguments(self, scores: ArrayLike, words: ArrayLike, frame_scores: ArrayLike) -> np.ndarray:
        return _predict(self.of_arguments, _argument_features(scores, words, frame_scores))

    def references(self, scores: ArrayLike) -> np.ndarray:
        return _predict(self.of_references, [_logit(scores)])

    def with_references(self, scores: Sequence[float], are_right: Sequence[bool]) -> "Confidence":
        """With the calibration of references fitted to these uncalibrated scores."""
        fitted = _fit(np.array(are_right, np.float64), [_logit(scores)], [0, 1])
        return self._replace(of_references=fitted)


def fit_confidence(
    golds: Sequence[GoldSentence], predictions: Sequence[Sentence], heads_only: bool
) -> Confidence:
    """Fits the calibration to `predictions` that have the network's uncalibrated scores."""
    frames, arguments = [], []
    for gold, prediction in zip(golds, predictions, strict=True):
        senses = {frame.predicate: frame.sense for frame in gold.sentence.frames}
        for frame in judgeable(gold, prediction.frames):
            is_right = frame.predicate in senses and senses[frame.predicate] in (frame.sense, None)
            frames.append((is_right, frame.score))
            arguments += [
                (is_right, argument.score, argument.end - argument.start, frame.score)
                for argument, is_right in judged(frame, gold, heads_only or not gold.marks_spans)
            ]
    answers, scores = np.array(frames, np.float64).reshape(-1, 2).T
    argument_answers, *columns = np.array(arguments, np.float64).reshape(-1, 4).T
    return Confidence(
        _fit(answers, [_logit(scores)], [0, 1]),
        _fit(argument_answers, _argument_features(*columns), [0, 1, 0, 0]),
    )


def _argument_features(
    scores: ArrayLike, words: ArrayLike, frame_scores: ArrayLike
) -> list[np.ndarray]:
    """Log-odds of an argument's score, of score ** length, and of its frame's score."""
    return [_logit(scores), _logit(np.asarray(scores, float) ** words), _logit(frame_scores)]


def _predict(weights: Sequence[float], features: Sequence[np.ndarray]) -> np.ndarray:
    logits = weights[0] + sum(w * feature for w, feature in zip(weights[1:], features, strict=True))
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _fit(
    answers: np.ndarray, features: Sequence[np.ndarray], unchanged: Sequence[float]
) -> list[float]:
    table, weights = np.stack([np.ones_like(answers), *features]), np.zeros(len(unchanged))
    for _ in range(_NEWTON_STEPS):
        chances = _predict(weights.tolist(), features)
        gradient = table @ (chances - answers) + _L2 * (weights - unchanged)
        hessian = (table * chances * (1 - chances)) @ table.T + _L2 * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, gradient)
    return [round(weight, 4) for weight in weights.tolist()]


def _logit(chances: ArrayLike) -> np.ndarray:
    chances = np.asarray(chances, float)
    return np.asarray(np.log((chances + _EDGE) / (1 - chances + _EDGE)))
