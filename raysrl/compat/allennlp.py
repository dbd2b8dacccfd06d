"""A stand-in for AllenNLP's semantic role labelling predictor, and for the ways to load it."""

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, NoReturn, Self, TypedDict

from raysrl.api import load
from raysrl.core.annotation import KINDS, Frame
from raysrl.core.errors import RaysrlError, naming_missing_packages
from raysrl.inference.labeler import Labeler

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer

__all__ = [
    "Archive",
    "Instance",
    "Predictor",
    "SemanticRoleLabelerPredictor",
    "load_archive",
    "load_predictor",
]

_VERBS = ("verb", "auxiliary")
_MODEL_IDS = ("structured-prediction-srl-bert", "structured-prediction-srl")
_TOKENS_ADVICE = (
    'for its words, use predict(sentence)["words"]; for words of your own, '
    "predict_tokenized(words), or predict_instances(tokens_to_instances(spacy_doc))"
)
_ADVICE = {
    "_tokenizer": _TOKENS_ADVICE,
    "_model": "for a GPU, write from_path(..., cuda_device=0) or load_predictor(..., "
    "cuda_device=0); to run instances, predict_batch_instance(instances)",
    "_dataset_reader": "for a predicate of your own, write Instance(words, verb_index)",
}

Path = str | os.PathLike[str]


class Verb(TypedDict):
    verb: str
    description: str
    tags: list[str]


class Result(TypedDict):
    verbs: list[Verb]
    words: list[str]


class InstanceResult(TypedDict):
    words: list[str]
    verb: str
    tags: list[str]


class Instance(NamedTuple):
    """A sentence with one of its predicates."""

    words: Sequence[str]
    verb_index: int


class Archive(NamedTuple):
    model: Labeler
    dataset_reader: None = None
    validation_dataset_reader: None = None


class NotAllenNLPError(RaysrlError, AttributeError):
    """Raised when a program uses one of AllenNLP's private attributes."""


def load_archive(
    archive_file: Path | None = None, cuda_device: int = -1, *unused: object, **also_unused: object
) -> Archive:
    """Loads anything that `raysrl.load` takes. Options but `cuda_device` are ignored."""
    if os.fspath(archive_file or "").endswith(".tar.gz"):
        raise RaysrlError(f'{archive_file}: raysrl cannot run AllenNLP\'s archives; use "starter"')
    device = "cpu" if cuda_device < 0 else f"cuda:{cuda_device}"
    return Archive(load(archive_file or None, device=device))


def load_predictor(
    model_id: str, pretrained_models: object = None, cuda_device: int = -1, overrides: object = None
) -> "SemanticRoleLabelerPredictor":
    """The starter, in place of either of AllenNLP's pretrained role labelers."""
    if model_id not in _MODEL_IDS:
        raise RaysrlError(f"{model_id}: raysrl stands in only for {' and '.join(_MODEL_IDS)}")
    return SemanticRoleLabelerPredictor.from_path("starter", cuda_device=cuda_device)


class Predictor:
    """Labels each input as a sentence. As in AllenNLP, spaCy cuts words and auxiliaries count."""

    def __init__(self, labeler: Labeler, kinds: Collection[str] = _VERBS) -> None:
        if not set(kinds) <= set(KINDS):
            raise ValueError(f"kinds must be a list from {', '.join(KINDS)}")
        self._labeler, self._kinds = labeler, kinds

    @classmethod
    def from_path(
        cls,
        archive_path: Path | None = None,
        predictor_name: str | None = None,
        cuda_device: int = -1,
        *unused: object,
        kinds: Collection[str] = _VERBS,
        **also_unused: object,
    ) -> Self:
        """Loads anything that `raysrl.load` takes. AllenNLP's other options are ignored."""
        return cls.from_archive(load_archive(archive_path, cuda_device), kinds=kinds)

    @classmethod
    def from_archive(
        cls,
        archive: Archive,
        *unused: object,
        kinds: Collection[str] = _VERBS,
        **also_unused: object,
    ) -> Self:
        return cls(archive.model, kinds=kinds)

    def predict(self, sentence: str) -> Result:
        return self.predict_json({"sentence": sentence})

    def predict_json(self, inputs: Mapping[str, str]) -> Result:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: Iterable[Mapping[str, str]]) -> list[Result]:
        docs = _spacy_tokenizer().pipe(row["sentence"] for row in inputs)
        return self._results([[token.text for token in doc if not token.is_space] for doc in docs])

    def predict_tokenized(self, tokenized_sentence: Sequence[str]) -> Result:
        return self._results([tokenized_sentence])[0]

    def tokens_to_instances(self, tokens: Iterable[object]) -> list[Instance]:
        """An instance for each VERB or AUX token. With no tags, the model finds the predicates."""
        if isinstance(tokens, str):
            raise TypeError("tokens must be a spaCy Doc or a list of tokens, not one string")
        tagged = [(getattr(token, "text", token), getattr(token, "pos_", None)) for token in tokens]
        words = tuple(str(word) for word, _ in tagged)
        if any(tag for _, tag in tagged):
            verbs = [index for index, (_, tag) in enumerate(tagged) if tag in ("VERB", "AUX")]
        else:
            frames = self._labeler.label_tokens([words])[0].frames
            verbs = [frame.predicate for frame in frames if frame.kind in self._kinds]
        return [Instance(words, verb) for verb in verbs]

    def predict_instances(self, instances: Sequence[Instance]) -> Result:
        """The instances of one sentence, as one result."""
        outputs = self.predict_batch_instance(instances)
        verbs = [_verb(output["words"], output["verb"], output["tags"]) for output in outputs]
        return {"verbs": verbs, "words": outputs[0]["words"] if outputs else []}

    def predict_instance(self, instance: Instance) -> InstanceResult:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: Iterable[Instance]) -> list[InstanceResult]:
        groups = [
            (words, [instance.verb_index for instance in group])
            for words, group in groupby(instances, lambda instance: instance.words)
        ]
        sentences = self._labeler.label_tokens(
            [words for words, _ in groups], [sorted(set(verbs)) for _, verbs in groups]
        )
        return [
            {"words": list(words), "verb": words[verb], "tags": _tags(len(words), frames[verb])}
            for (words, verbs), sentence in zip(groups, sentences, strict=True)
            for frames in [{frame.predicate: frame for frame in sentence.frames}]
            for verb in verbs
        ]

    @staticmethod
    def make_srl_string(words: Sequence[str], tags: Sequence[str]) -> str:
        """BIO tags as brackets: `[ARG0: The choir] [V: sang] .`"""
        parts: list[tuple[str, list[str]]] = []
        for word, tag in zip(words, tags, strict=False):
            if tag.startswith("I-") and parts and parts[-1][0]:
                parts[-1][1].append(word)
            else:
                parts.append((tag[2:], [word]))
        return " ".join(f"[{role}: {' '.join(span)}]" if role else span[0] for role, span in parts)

    def load_line(self, line: str) -> dict[str, str]:
        return dict(json.loads(line))

    def dump_line(self, outputs: Mapping[str, object]) -> str:
        return json.dumps(outputs) + "\n"

    def __getattr__(self, name: str) -> NoReturn:
        if name in _ADVICE:
            raise NotAllenNLPError(f"raysrl's predictor has no {name}: {_ADVICE[name]}")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        # A tokenizer that was set and then ignored would give the wrong words in silence.
        if name in _ADVICE:
            self.__getattr__(name)
        super().__setattr__(name, value)

    def _results(self, sentences: Sequence[Sequence[str]]) -> list[Result]:
        return [
            {
                "verbs": [
                    _verb(words, words[frame.predicate], _tags(len(words), frame))
                    for frame in labelled.frames
                    if frame.kind in self._kinds
                ],
                "words": list(words),
            }
            for words, labelled in zip(
                sentences, self._labeler.label_tokens(sentences), strict=True
            )
        ]


class SemanticRoleLabelerPredictor(Predictor):
    """A `Predictor` with AllenNLP's constructor, which takes a `model` and a `dataset_reader`."""

    def __init__(
        self,
        model: Labeler,
        dataset_reader: None = None,
        language: str = "en_core_web_sm",
        *,
        kinds: Collection[str] = _VERBS,
    ) -> None:
        super().__init__(model, kinds)


@cache
def _spacy_tokenizer() -> "Tokenizer":
    """The tokenizer that all spaCy's English pipelines share, which needs no download."""
    with naming_missing_packages():
        from spacy.lang.en import English

    tokenizer: Tokenizer = English().tokenizer
    return tokenizer


def _tags(size: int, frame: Frame) -> list[str]:
    tags = ["O"] * size
    spans = [(a.role, a.start, a.end) for a in frame.arguments if a.head != frame.predicate]
    for role, start, end in [*spans, ("V", frame.predicate, frame.predicate + 1)]:
        tags[start:end] = [f"B-{role}", *[f"I-{role}"] * (end - start - 1)]
    return tags


def _verb(words: Sequence[str], verb: str, tags: list[str]) -> Verb:
    return {"verb": verb, "description": Predictor.make_srl_string(words, tags), "tags": tags}
