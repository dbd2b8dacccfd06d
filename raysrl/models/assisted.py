"""Makes a whole predictor of a model that must be told the predicates."""

from collections.abc import Sequence
from dataclasses import replace

from raysrl.annotation import Argument, Frame, GoldSentence, Sentence, with_frames
from raysrl.models.contract import Completer, Predictor, ProtoRoles
from raysrl.scoring.counts import Counts


class AssistedPredictor:
    """`finder` gives the predicates with their kinds, and their senses unless `senser` does."""

    def __init__(self, model: Completer, finder: Predictor, senser: Completer | None) -> None:
        self._model, self._finder, self._senser = model, finder, senser
        self.spec, self.engine = model.spec, model.engine

    def predict(
        self, sentences: Sequence[Sentence], predicates: Sequence[Sequence[int]] | None = None
    ) -> list[Sentence]:
        begun = list(map(without_arguments, self._finder.predict(sentences, predicates)))
        return self._model.complete(self._senser.complete(begun) if self._senser else begun)

    def complete(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        return self._model.complete(sentences)

    def rate(self, golds: Sequence[GoldSentence]) -> list[list[ProtoRoles]]:
        return self._model.rate(golds)

    def diagnose(self, golds: Sequence[GoldSentence]) -> Counts:
        return self._model.diagnose(golds)


def with_arguments(frame: Frame, arguments: Sequence[Argument]) -> Frame:
    """A word that an argument covers is no longer one of the predicate's particles."""
    particles = [w for w in frame.particles if not any(a.start <= w < a.end for a in arguments)]
    return replace(frame, particles=tuple(particles), arguments=tuple(arguments))


def without_arguments(sentence: Sentence) -> Sentence:
    return with_frames(sentence, [replace(frame, arguments=()) for frame in sentence.frames])
