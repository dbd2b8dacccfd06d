"""A stand-in for AllenNLP's semantic role labelling predictor."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from raysrl.annotation import KINDS, Frame, words_of
from raysrl.api import load
from raysrl.errors import RaysrlError
from raysrl.inference.labeler import Labeler
from raysrl.text.tokens import tokenise

__all__ = ["Predictor"]

_VERBS = ("verb", "auxiliary")


class Predictor:
    """As in AllenNLP, each input is one sentence, and auxiliaries count as verbs."""

    def __init__(self, labeler: Labeler, kinds: Collection[str] = _VERBS) -> None:
        if not set(kinds) <= set(KINDS):
            raise ValueError(f"kinds must be a list from {', '.join(KINDS)}")
        self._labeler, self._kinds = labeler, kinds

    @classmethod
    def from_path(
        cls,
        archive_path: str | os.PathLike[str] | None = None,
        predictor_name: str | None = None,
        cuda_device: int = -1,
        *unused: Any,
        kinds: Collection[str] = _VERBS,
        **also_unused: Any,
    ) -> "Predictor":
        """`archive_path` is anything that `raysrl.load` takes. Other options are ignored."""
        if os.fspath(archive_path or "").endswith(".tar.gz"):
            raise RaysrlError(
                f'{archive_path}: raysrl cannot run AllenNLP\'s archives; use "starter"'
            )
        device = "cpu" if cuda_device < 0 else f"cuda:{cuda_device}"
        return cls(load(archive_path or None, device=device), kinds)

    def predict(self, sentence: str) -> dict[str, Any]:
        return self.predict_json({"sentence": sentence})

    def predict_json(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        return self._results(
            [[token.text for token in tokenise(each["sentence"])] for each in inputs]
        )

    def predict_tokenized(self, tokenized_sentence: Sequence[str]) -> dict[str, Any]:
        return self._results([tokenized_sentence])[0]

    def _results(self, tokens: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
        return [
            {
                "verbs": [_verb(words, f) for f in each.frames if f.kind in self._kinds],
                "words": words,
            }
            for each in self._labeler.label_tokens(tokens)
            for words in [words_of(each)]
        ]


def _verb(words: Sequence[str], frame: Frame) -> dict[str, Any]:
    tags, shown = ["O"] * len(words), list(words)
    spans = [
        (each.role, each.start, each.end)
        for each in frame.arguments
        if each.head != frame.predicate
    ]
    for role, start, end in [*spans, ("V", frame.predicate, frame.predicate + 1)]:
        tags[start:end] = [f"B-{role}", *[f"I-{role}"] * (end - start - 1)]
        shown[start] = f"[{role}: {shown[start]}"
        shown[end - 1] += "]"
    return {"verb": words[frame.predicate], "description": " ".join(shown), "tags": tags}
