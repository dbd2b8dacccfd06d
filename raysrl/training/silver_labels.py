"""How far training believes a teacher's labels."""

from collections.abc import Iterable
from dataclasses import replace

from raysrl.annotation import Frame, GoldSentence, RatedPair, Sentence, with_frames, words_of
from raysrl.training.recipe import SilverUse


class SilverLabels:
    """Turns scores into weights. Where gold marks a few of a sentence's predicates, gold wins."""

    def __init__(self, use: SilverUse, training: Iterable[GoldSentence]) -> None:
        self._use = use
        self._gold_frames: dict[tuple[str, ...], dict[int, Frame]] = {}
        for gold in training:
            if gold.marks_spans and not gold.marks_every_predicate:
                known = self._gold_frames.setdefault(tuple(words_of(gold.sentence)), {})
                known |= {frame.predicate: frame for frame in gold.sentence.frames}

    def __call__(self, sentence: Sentence, marks_spans: bool, same_threshold: bool) -> GoldSentence:
        """Probabilities are of use only if they are about the student's own rating threshold."""
        gold = self._gold_frames.get(tuple(words_of(sentence)), {}) if marks_spans else {}
        frames = [self._weighed(each) for each in sentence.frames if each.predicate not in gold]
        pairs = [
            RatedPair(
                frame.predicate,
                argument.head,
                argument.proto_ratings,
                probabilities=argument.proto_roles if same_threshold else None,
            )
            for frame in frames
            for argument in frame.arguments
            if frame.score and argument.score and argument.proto_ratings
            if argument.head is not None
        ]
        return GoldSentence(
            document="silver",
            sentence=with_frames(sentence, [*frames, *gold.values()]),
            marks_spans=marks_spans,
            rated_pairs=tuple(pairs),
            is_silver=True,
        )

    def _weighed(self, frame: Frame) -> Frame:
        arguments = tuple(replace(each, score=self._weight(each.score)) for each in frame.arguments)
        return replace(frame, score=self._weight(frame.score), arguments=arguments)

    def _weight(self, score: float) -> float:
        return 0.0 if score < self._use.floor else score if self._use.soft else 1.0
