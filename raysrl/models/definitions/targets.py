"""Examples to training batches."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysrl.core.annotation import Frame, GoldSentence
from raysrl.models.batching.partial_tags import loosen
from raysrl.models.batching.pieces import stack_windows
from raysrl.models.contract import UNKNOWN, Arrays
from raysrl.models.decoding.viterbi import OUTSIDE, begin_tag, inside_tag
from raysrl.models.definitions.examples import Encoded, Example, encode, examples_of
from raysrl.models.definitions.spec import DefinitionsSpec


class Item(NamedTuple):
    example: Example
    marks_spans: bool


class ExampleBatcher:
    def __init__(self, spec: DefinitionsSpec) -> None:
        self._spec, self._config, self._cutter = spec, spec.config, spec.piece_cutter()
        self._labels = {label: number for number, label in enumerate(spec.labels)}

    def items(self, golds: Sequence[GoldSentence]) -> list[Item]:
        return [
            Item(example, gold.marks_spans)
            for gold in golds
            for frame in gold.sentence.frames
            if self._teaches(frame)
            for example in examples_of(gold.sentence, frame, self._config, self._spec.lexicon)
        ]

    def words_in(self, item: Item) -> int:
        return len(item.example.sentence.tokens)

    def pieces_in(self, item: Item) -> int:
        return len(encode(item.example, self._cutter).window.ids)

    def __call__(self, items: Sequence[Item], generator: random.Random) -> dict[str, Arrays]:
        encoded = [encode(item.example, self._cutter) for item in items]
        if self._config.task == "psd":
            numbers = [self._labels[sense_number(item.example.frame.sense)] for item in items]
            return {"inputs": stack_examples(encoded), "targets": {"answers": np.array(numbers)}}
        return {"inputs": stack_examples(encoded), "targets": self._tags(items, encoded)}

    def _teaches(self, frame: Frame) -> bool:
        if self._config.task == "psd":
            return frame.sense is not None
        return self._config.arguments == "spans" or all(a.head is not None for a in frame.arguments)

    def _tags(self, items: Sequence[Item], encoded: Sequence[Encoded]) -> Arrays:
        wants_spans = self._config.arguments == "spans"
        tags = np.full((len(items), max(len(example.words) for example in encoded)), UNKNOWN)
        headed = []
        for index, (item, (_, words)) in enumerate(zip(items, encoded, strict=True)):
            row = tags[index, : len(words)]
            row[:] = OUTSIDE
            for label, argument in item.example.answers():
                start, end = argument.start - words.start, argument.end - words.start
                head = None if argument.head is None else argument.head - words.start
                if head is not None and not wants_spans:
                    start, end = head, head + 1
                if start < 0 or end > len(row):
                    row[max(start, 0) : max(end, 0)] = UNKNOWN
                    continue
                number = self._labels[label]
                row[start], row[start + 1 : end] = begin_tag(number), inside_tag(number)
                if head is not None and end - start > 1:
                    headed.append((index, start, end, head))
        targets = {"answers": tags, "headed": np.array(headed, np.int64).reshape(-1, 4)}
        spanless = [index for index, item in enumerate(items) if not item.marks_spans]
        if wants_spans and spanless:
            targets |= loosen(tags, spanless, 1 + 2 * len(self._labels))
        return targets


def sense_number(sense: str | None) -> str:
    """`01` for `work.01`, which is all that PSD tells apart."""
    return (sense or "").rpartition(".")[2]


def stack_examples(encoded: Sequence[Encoded]) -> Arrays:
    """As `stack_windows`, but with `picks` as [examples, words], padded at the end."""
    arrays = stack_windows([example.window for example in encoded])
    sizes = np.array([len(example.words) for example in encoded])
    picks = np.zeros((len(sizes), sizes.max()), np.int64)
    picks[np.arange(sizes.max()) < sizes[:, None]] = arrays["picks"]
    return arrays | {"picks": picks}
