"""How far training believes a teacher's labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from raysrl.core.annotation import (
    Distributions,
    Frame,
    GoldSentence,
    RatedPair,
    Sentence,
    with_frames,
    words_of,
)
from raysrl.models.decoding.spans import PARTICLE
from raysrl.training.recipe import SilverUse


class SilverLabels:
    """Turns scores into targets. Where gold marks a few of a sentence's predicates, gold wins."""

    def __init__(self, use: SilverUse, training: Iterable[GoldSentence]) -> None:
        self._use = use
        self._gold_frames: dict[tuple[str, ...], dict[int, Frame]] = {}
        for gold in training:
            if gold.marks_spans and not gold.marks_every_predicate:
                known = self._gold_frames.setdefault(tuple(words_of(gold.sentence)), {})
                known |= {frame.predicate: frame for frame in gold.sentence.frames}

    def __call__(
        self,
        sentence: Sentence,
        marks_spans: bool,
        same_threshold: bool,
        distributions: Distributions | None = None,
    ) -> GoldSentence:
        """The sentence as gold. Proto-role probabilities are kept only at the `same_threshold`."""
        gold = self._gold_frames.get(tuple(words_of(sentence)), {}) if marks_spans else {}
        frames = [frame for frame in sentence.frames if frame.predicate not in gold]
        # A distribution says by itself how far each of its labels is to be believed.
        frames = frames if distributions else list(map(self._weighed, frames))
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
            distributions=distributions and _overruled(distributions, gold),
        )

    def _weighed(self, frame: Frame) -> Frame:
        arguments = tuple(replace(a, score=self._weight(a.score)) for a in frame.arguments)
        return replace(frame, score=self._weight(frame.score), arguments=arguments)

    def _weight(self, score: float) -> float:
        return 0.0 if score < self._use.floor else score if self._use.soft else 1.0


def _overruled(teacher: Distributions, gold: Mapping[int, Frame]) -> Distributions:
    if not gold:
        return teacher
    kinds = [label for label in teacher.kinds if label[0] not in gold]
    for word, frame in gold.items():
        likeliest = max(((p, k) for w, k, p in teacher.kinds if w == word), default=(0, "verb"))
        kinds.append((word, frame.kind or likeliest[1], 1.0))
    spans = [(w, a.role, a.start, a.end, 1.0) for w, f in gold.items() for a in f.arguments]
    spans += [(w, PARTICLE, p, p + 1, 1.0) for w, f in gold.items() for p in f.particles]
    return Distributions(
        kinds,
        [label for label in teacher.senses if label[0] not in gold],
        [*(label for label in teacher.spans if label[0] not in gold), *spans],
    )
