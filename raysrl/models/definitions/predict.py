"""Asks the encoder each predicate's examples, and puts the answers together as frames."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from raysrl.annotations.metrics.counts import Counts
from raysrl.core.annotation import (
    Frame,
    GoldSentence,
    Sentence,
    argument_over,
    with_frames,
    words_of,
)
from raysrl.core.lexicon import Lexicon, find_roleset, role_definition
from raysrl.models.assisted import with_arguments
from raysrl.models.contract import ProtoRoles
from raysrl.models.decoding.best_path import best_spans
from raysrl.models.decoding.clashes import first_come, well_formed
from raysrl.models.decoding.spans import Span
from raysrl.models.decoding.viterbi import OUTSIDE, begin_tag, forbid_long_spans
from raysrl.models.definitions.examples import CORE_LABELS, Example, encode, examples_of
from raysrl.models.definitions.spec import DefinitionsSpec
from raysrl.models.definitions.targets import sense_number, stack_examples
from raysrl.models.engine import Engine, length_sorted_batches
from raysrl.models.senses.inventory import Candidate

_SENTENCES_AT_A_TIME = 1000


class DefinitionsCompleter:
    """Gives predicates their senses or arguments. It reads definitions from the spec's lexicon."""

    def __init__(self, spec: DefinitionsSpec, engine: Engine, lexicon: Lexicon | None) -> None:
        self.spec, self.engine, self._cutter = spec, engine, spec.piece_cutter()

    def complete(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        completed = []
        for start in range(0, len(sentences), _SENTENCES_AT_A_TIME):
            part = sentences[start : start + _SENTENCES_AT_A_TIME]
            groups = [
                examples_of(sentence, frame, self.spec.config, self.spec.lexicon)
                for sentence in part
                for frame in sentence.frames
            ]
            frames = (self._senses if self.spec.config.task == "psd" else self._roles)(groups)
            completed += [with_frames(s, [next(frames) for _ in s.frames]) for s in part]
        return completed

    def rate(self, golds: Sequence[GoldSentence]) -> list[list[ProtoRoles]]:
        return [[ProtoRoles({}, {}) for _ in gold.rated_pairs] for gold in golds]

    def diagnose(self, golds: Sequence[GoldSentence]) -> Counts:
        return Counter()

    def _ask(
        self, examples: Sequence[Example]
    ) -> Iterator[tuple[list[int], list[range], Sequence[np.ndarray]]]:
        """Batch by batch: the examples' indices, the words that each saw, and the outputs."""
        encoded = [encode(example, self._cutter) for example in examples]
        lengths = [len(example.window.ids) for example in encoded]
        for batch in length_sorted_batches(lengths, self.engine.batch_pieces):
            outputs = self.engine.run("classify", **stack_examples([encoded[i] for i in batch]))
            yield batch, [encoded[index].words for index in batch], outputs

    def _senses(self, groups: list[list[Example]]) -> Iterator[Frame]:
        examples = [example for (example,) in groups]
        frames = {}
        for batch, _, (scores,) in self._ask(examples):
            for index, chances in zip(batch, np.exp(scores).tolist(), strict=True):
                by_number = dict(zip(self.spec.labels, chances, strict=True))
                frames[index] = self._with_sense(examples[index], by_number)
        return (frames[index] for index in range(len(examples)))

    def _with_sense(self, example: Example, chances: dict[str, float]) -> Frame:
        """The frame with the likeliest sense number open to its word. Frequency breaks ties."""
        inventory, frame, words = self.spec.inventory, example.frame, words_of(example.sentence)

        def rank(candidate: Candidate) -> tuple[float, int]:
            number = sense_number(inventory.senses[candidate.sense])
            return chances.get(number, 0.0), sum(candidate.entry.counts)

        best = max(inventory.candidates(words, frame.predicate), key=rank, default=None)
        if best is None:
            return replace(frame, sense=None, definition=None, particles=(), arguments=())
        sense, chance = inventory.senses[best.sense], rank(best)[0]
        confidence = self.spec.confidence
        roleset = find_roleset(self.spec.lexicon, sense, frame.kind)
        return replace(
            frame,
            particles=best.particles,
            lemma=inventory.lemma_of(words[frame.predicate], best.sense, frame.kind) or best.lemma,
            sense=sense,
            definition=roleset.definition if roleset else None,
            score=float(confidence.frames(chance)) if confidence else chance,
            arguments=(),
        )

    def _roles(self, groups: list[list[Example]]) -> Iterator[Frame]:
        examples = [example for group in groups for example in group]
        answers: list[list[Span]] = [[] for _ in examples]
        for batch, seen, (tags, heads) in self._ask(examples):
            for index, words, scores in zip(batch, seen, tags, strict=True):
                self._rule_out(scores, examples[index], words)
            decoded = best_spans(tags, heads).listed(len(tags), self.spec.labels)
            for index, words, spans in zip(batch, seen, decoded, strict=True):
                role_of, shift = examples[index].role_of, words.start
                answers[index] = [
                    Span(role_of(label), start + shift, end + shift, head + shift, score)
                    for label, start, end, head, score in spans
                ]
        in_order = iter(answers)
        for group in groups:
            yield self._with_spans(group[0], [span for _ in group for span in next(in_order)])

    def _rule_out(self, scores: np.ndarray, example: Example, words: range) -> None:
        """Leave [words, tags] with only the tags that could answer this example."""
        first_modifier = begin_tag(len(CORE_LABELS))
        if example.role:
            scores[:, first_modifier:] = -np.inf
        elif example.definition:
            scores[:, begin_tag(0) : first_modifier] = -np.inf
        if self.spec.config.arguments == "heads":
            forbid_long_spans(scores)
        if not self.spec.reflexive:
            scores[example.frame.predicate - words.start, begin_tag(0) :] = -np.inf
        scores[len(words) :] = -np.inf
        scores[len(words) :, OUTSIDE] = 0

    def _with_spans(self, example: Example, spans: list[Span]) -> Frame:
        frame, spans = example.frame, first_come(spans)
        roleset = find_roleset(self.spec.lexicon, frame.sense, frame.kind)
        arguments = tuple(
            argument_over(
                example.sentence,
                *span[:4],
                definition=role_definition(roleset, span.role),
                score=span.score,
            )
            for span in (well_formed(spans) if self.spec.config.well_formed else spans)
        )
        definition = roleset.definition if roleset else None
        return with_arguments(
            replace(frame, definition=definition), arguments, self.spec.confidence
        )
