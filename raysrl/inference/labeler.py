"""The labeler: text or tokens in, frames out."""

import importlib.util
import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar, get_args

from raysrl.core.annotation import Sentence, sentence_from_words
from raysrl.core.errors import RaysrlError
from raysrl.core.gc_pause import gc_paused
from raysrl.core.lexicon import Lexicon
from raysrl.core.objects import sentences_of
from raysrl.document import Document, document_with
from raysrl.inference.bundle import PREDICATE_MODEL, SENSE_MODEL, Bundle
from raysrl.inference.cpu_engine import cpu_engine
from raysrl.inference.pipeline import label_texts
from raysrl.models.architectures import predictor_for
from raysrl.models.assisted import AssistedPredictor
from raysrl.models.contract import Predictor
from raysrl.models.engine import Engine
from raysrl.text.segmenting import Split

if TYPE_CHECKING:
    import pyarrow


# More threads than this only wait for Python's global lock.
_MOST_THREADS = 16
_T = TypeVar("_T")


class Reopen(NamedTuple):
    """A function that loads a Labeler's model again, and its arguments."""

    function: Callable[..., "Labeler"]
    arguments: tuple[object, ...]


class Labeler:
    """Labels texts or tokens. It may be called from several threads, and after a fork.

    `raysrl.load` makes one. Its pickle holds only what is needed to load the same model again.
    """

    def __init__(
        self,
        predictor: Predictor,
        digest: str,
        lexicon: Lexicon | None = None,
        reopen: Reopen | None = None,
    ) -> None:
        self._predictor, self._digest = predictor, digest
        self._lexicon, self._reopen = lexicon or {}, reopen

    def __reduce__(self) -> Reopen:
        if self._reopen is None:
            raise TypeError("only a Labeler from raysrl.load can be pickled")
        return self._reopen

    @property
    def digest(self) -> str:
        """The model's content digest, as in the `model` column of silver data."""
        return self._digest

    @property
    def engine(self) -> str:
        """What runs the model: `avx512` or `avx2` for our kernels, `onnx`, or `torch`."""
        return self._predictor.engine.name

    @property
    def arrow_schema(self) -> "pyarrow.Schema":
        """The Arrow schema of its Documents, as `Document.to_dict` gives them."""
        from raysrl.core.arrow_types import document_schema

        return document_schema(self._predictor.spec.abilities.properties)

    @gc_paused()
    def __call__(
        self,
        texts: Iterable[str],
        ids: Iterable[object] | None = None,
        split: Split = "auto",
        *,
        proto_roles: bool = True,
    ) -> list[Document]:
        """A Document per text, in order. Its `id` is from `ids`, or its position, as a string.

        `split` is `auto`, `lines` if each line is a sentence, or `none` if each text is one.
        """
        texts = list(_strings(texts, "texts"))
        ids = None if ids is None else list(_items(ids, "ids"))
        if ids is not None and len(ids) != len(texts):
            raise ValueError(f"ids has {len(ids)} values for {len(texts)} texts")
        return list(self.stream(texts, ids, split, proto_roles=proto_roles))

    def stream(
        self,
        texts: Iterable[str],
        ids: Iterable[object] | None = None,
        split: Split = "auto",
        *,
        proto_roles: bool = True,
    ) -> Iterator[Document]:
        """The same Documents one at a time, reading only a little ahead in `texts`."""
        if split not in get_args(Split):
            raise ValueError(f"split must be one of {', '.join(get_args(Split))}, not {split!r}")
        names = count() if ids is None else _items(ids, "ids")
        named = zip(_strings(texts, "texts"), map(str, names), strict=ids is not None)
        return self._documents(named, split, proto_roles)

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
            sentence_from_words(list(_strings(words, f"tokens[{index}]")))
            for index, words in enumerate(_items(tokens, "tokens"))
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

    def _documents(
        self, named: Iterator[tuple[str, str]], split: Split, proto_roles: bool
    ) -> Iterator[Document]:
        waiting: deque[tuple[str, str, list[Sentence]]] = deque()

        def texts() -> Iterator[str]:
            for text, name in named:
                waiting.append((name, text, []))
                yield text

        def finished() -> Document:
            name, text, sentences = waiting.popleft()
            return document_with(name, text, tuple(sentences), self._lexicon)

        done = 0
        for batch in label_texts(self._predictor, texts(), split, proto_roles=proto_roles):
            with gc_paused():
                sentences = sentences_of(*batch)
            for document, sentence in zip(batch.tokens.documents.tolist(), sentences, strict=True):
                while done < document:
                    yield finished()
                    done += 1
                waiting[0][2].append(sentence)
        while waiting:
            yield finished()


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
        device = "cuda" if has_gpu() else "cpu"
    if bundled := bundle.lexicon:
        lexicon = {**(lexicon or {}), **bundled}

    def run(model: Bundle) -> Predictor:
        return predictor_for(model.spec, _engine(model, device, threads), lexicon)

    if finder := bundle.inner(PREDICATE_MODEL):
        senser = bundle.inner(SENSE_MODEL)
        return AssistedPredictor(run(bundle), run(finder), run(senser) if senser else None)
    return run(bundle)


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


def has_gpu() -> bool:
    # Importing torch takes seconds, so look for a driver's device first (the second is WSL's).
    if not any(Path(device).exists() for device in ("/dev/nvidiactl", "/dev/dxg")):
        return False
    if not importlib.util.find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available()


def _items(values: Iterable[_T], name: str) -> Iterable[_T]:
    """`values` as an iterable. Refuses a string, a mapping or a table, which iterate wrongly."""
    if isinstance(values, str | bytes):
        raise TypeError(f"{name} must be a list of strings, not one string")
    if isinstance(values, Mapping):
        advice = "pass its values, as in labeler(mapping.values(), ids=mapping.keys())"
        raise TypeError(f"{name} is a mapping, which would give only its keys; {advice}")
    if any(hasattr(type(values), attribute) for attribute in ("columns", "column_names")):
        advice = 'pass one column, as in labeler(table["text"], ids=table["id"])'
        raise TypeError(f"{name} is a table, which would give only its column names; {advice}")
    return values.to_pylist() if hasattr(type(values), "to_pylist") else values  # type: ignore[attr-defined]


def _strings(values: Iterable[str], name: str) -> Iterator[str]:
    def checked(index: int, value: object) -> str:
        if not isinstance(value, str):
            raise TypeError(f"{name}[{index}] is {type(value).__name__}, not a string")
        return value

    return map(checked, count(), _items(values, name))
