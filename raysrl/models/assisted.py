"""Makes a whole predictor of a model that must be told the predicates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from raysrl.annotations.metrics.counts import Counts
from raysrl.core.annotation import (
    Argument,
    Frame,
    GoldSentence,
    Sentence,
    sentence_from_words,
    with_frames,
)
from raysrl.core.columns import Frames, Words
from raysrl.core.errors import RaysrlError
from raysrl.core.objects import frames_in
from raysrl.models.confidence import Confidence
from raysrl.models.contract import Completer, Predictor, ProtoRoles


class AssistedPredictor:
    """`finder` gives the predicates with their kinds, and their senses unless `senser` does."""

    def __init__(self, model: Completer, finder: Predictor, senser: Completer | None) -> None:
        self._model, self._finder, self._senser = model, finder, senser
        self.spec, self.engine = model.spec, model.engine

    def label(
        self, words: Words, *, proto_roles: bool = True, distributions: bool = False
    ) -> Frames:
        if distributions:
            raise RaysrlError(f"--distributions: a {self.spec.architecture} model gives none")
        texts = [words.forms[each] for each in words.form_ids.tolist()]
        sentences = [sentence_from_words(texts[a:b]) for a, b in pairwise(words.bounds.tolist())]
        properties = self.spec.abilities.properties if proto_roles else ()
        return frames_in(self.predict(sentences), properties)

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


def with_arguments(
    frame: Frame, arguments: Sequence[Argument], confidence: Confidence | None
) -> Frame:
    """A word that an argument covers is no longer one of the predicate's particles."""
    particles = [w for w in frame.particles if not any(a.start <= w < a.end for a in arguments)]
    if confidence and arguments:
        # It was fitted with the predicates given, so on frames that all scored 1.
        sizes = [each.end - each.start for each in arguments]
        scores = confidence.arguments([each.score for each in arguments], sizes, 1.0).tolist()
        arguments = [replace(a, score=score) for a, score in zip(arguments, scores, strict=True)]
    return replace(frame, particles=tuple(particles), arguments=tuple(arguments))


def without_arguments(sentence: Sentence) -> Sentence:
    return with_frames(sentence, [replace(frame, arguments=()) for frame in sentence.frames])
