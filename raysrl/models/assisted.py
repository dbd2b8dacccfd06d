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
from raysrl.models.document_step import DocumentStep


class AssistedPredictor:
    """`finder` gives the predicates with their kinds, and their senses unless `senser` does."""

    def __init__(self, model: Completer, finder: Predictor, senser: Completer | None) -> None:
        self._model, self._finder, self._senser = model, finder, senser
        self.spec, self.engine = model.spec, model.engine
        self.document_steps: Sequence[DocumentStep] = ()

    def label(
        self, words: Words, *, proto_roles: bool = True, distributions: bool = False
    ) -> Frames:
        if distributions:
            raise RaysrlError(f"--distributions: a {self.spec.architecture} model gives none")
        texts = [words.forms[form_id] for form_id in words.form_ids.tolist()]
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
    """The frame with those arguments, calibrated, and without any particle that they cover."""
    particles = [w for w in frame.particles if not any(a.start <= w < a.end for a in arguments)]
    if confidence and arguments:
        # The calibration was fitted on gold predicates, whose frames all score 1.
        sizes = [argument.end - argument.start for argument in arguments]
        scores = confidence.arguments([a.score for a in arguments], sizes, 1.0).tolist()
        arguments = [replace(a, score=score) for a, score in zip(arguments, scores, strict=True)]
    return replace(frame, particles=tuple(particles), arguments=tuple(arguments))


def without_arguments(sentence: Sentence) -> Sentence:
    return with_frames(sentence, [replace(frame, arguments=()) for frame in sentence.frames])
