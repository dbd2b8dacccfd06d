"""The labeler: text or tokens in, frames out."""

import operator
import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from raysrl.annotation import Sentence, sentence_from_words
from raysrl.document import Document
from raysrl.errors import RaysrlError
from raysrl.gc_pause import gc_paused
from raysrl.inference.bundle import PREDICATE_MODEL, SENSE_MODEL, Bundle
from raysrl.inference.cpu_engine import cpu_engine
from raysrl.lexicon import Lexicon
from raysrl.models.architectures import predictor_for
from raysrl.models.assisted import AssistedPredictor
from raysrl.models.contract import Predictor
from raysrl.models.engine import Engine
from raysrl.text.sentences import split_sentences

# Past this, threads only wait for Python's share of the work.
_MOST_THREADS = 16


class Labeler:
    """Made by `raysrl.load`. One labeler may be called from several threads."""

    def __init__(self, predictor: Predictor, digest: str) -> None:
        self._predictor, self._digest = predictor, digest

    @property
    def digest(self) -> str:
        """The model's content digest, as in the `model` column of silver data."""
        return self._digest

    @property
    def engine(self) -> str:
        """What runs the model: `avx512` or `avx2` for our kernels, `onnx`, or `torch`."""
        return self._predictor.engine.name

    @gc_paused()
    def __call__(self, texts: Iterable[str]) -> list[Document]:
        """A Document per text, in order. Its `id` is its position, as a string."""
        texts = _strings(texts, "texts")
        split = [list(split_sentences(text)) for text in texts]
        labelled = iter(self._predictor.predict([each for found in split for each in found]))
        return [
            Document(str(index), text, tuple(islice(labelled, len(sentences))))
            for index, (text, sentences) in enumerate(zip(texts, split, strict=True))
        ]

    @gc_paused()
    def label_tokens(
        self,
        tokens: Iterable[Sequence[str]],
        predicates: Iterable[Sequence[int]] | None = None,
    ) -> list[Sentence]:
        """A Sentence per list of tokens, whose text is the tokens joined by spaces.

        With `predicates`, a list of token indices per sentence, each index gives exactly one frame.
        """
        sentences = [
            sentence_from_words(_strings(words, f"tokens[{index}]"))
            for index, words in enumerate(tokens)
        ]
        if predicates is None:
            return self._predictor.predict(sentences)
        given = [[operator.index(word) for word in words] for words in predicates]
        if len(given) != len(sentences):
            raise ValueError(f"predicates has {len(given)} lists for {len(sentences)} sentences")
        for index, (sentence, words) in enumerate(zip(sentences, given, strict=True)):
            for word in words:
                if not 0 <= word < len(sentence.tokens):
                    size = len(sentence.tokens)
                    raise ValueError(f"predicates[{index}]: {word} is outside its {size} tokens")
        return self._predictor.predict(sentences, given)


def make_predictor(
    bundle: Bundle,
    lexicon: Lexicon | None = None,
    device: str = "auto",
    threads: int | None = None,
    *,
    to_score: bool = False,
) -> Predictor:
    if not to_score:
        check_can_label(bundle)
    if device not in ("auto", "cpu") and device.partition(":")[0] != "cuda":
        raise RaysrlError(f"device: {device} is none of auto, cpu, cuda and cuda:N")
    if threads is not None and threads < 1:
        raise RaysrlError(f"threads: must be at least 1, not {threads}")
    if device == "auto":
        device = "cuda" if _has_gpu() else "cpu"
    if own := bundle.lexicon:
        lexicon = {**(lexicon or {}), **own}

    def run(each: Bundle) -> Any:
        return predictor_for(each.spec, _engine(each, device, threads), lexicon)

    if finder := bundle.inner(PREDICATE_MODEL):
        senser = bundle.inner(SENSE_MODEL)
        return AssistedPredictor(run(bundle), run(finder), run(senser) if senser else None)
    predictor: Predictor = run(bundle)
    return predictor


def check_can_label(bundle: Bundle) -> None:
    if bundle.spec.abilities.reads_gold:
        raise RaysrlError(
            "model: it reads gold spans or heads, so it works in `raysrl evaluate` only; "
            "to label text, train a recipe whose inputs are predicted"
        )


def _engine(bundle: Bundle, device: str, threads: int | None) -> Engine:
    if device == "cpu" and bundle.spec.stages:
        return cpu_engine(bundle, threads or min(usable_cores(), _MOST_THREADS))
    from raysrl.inference.torch_engine import TorchEngine

    return TorchEngine.from_bundle(bundle, device, threads)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _has_gpu() -> bool:
    # Importing torch takes seconds, so look for a driver's device first (the second is WSL's).
    if not any(Path(device).exists() for device in ("/dev/nvidiactl", "/dev/dxg")):
        return False
    import torch

    return torch.cuda.is_available()


def _strings(values: Iterable[str], name: str) -> list[str]:
    if isinstance(values, str | bytes):
        raise TypeError(f"{name} must be a list of strings, not one string")
    listed = list(values)
    for index, value in enumerate(listed):
        if not isinstance(value, str):
            raise TypeError(f"{name}[{index}] is {type(value).__name__}, not a string")
    return listed
