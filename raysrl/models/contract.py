"""What training, bundles and labelling ask of any model. Needs no torch."""

import json
import random
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict

from raysrl.annotations.metrics.counts import Counts
from raysrl.core.annotation import GoldSentence, Sentence
from raysrl.core.columns import Frames, Words
from raysrl.models.confidence import Confidence
from raysrl.models.document_step import DocumentStep
from raysrl.models.engine import Engine
from raysrl.models.senses.inventory import SenseInventory

if TYPE_CHECKING:
    from torch import nn
    from transformers import PreTrainedModel

# A training target that was not annotated.
UNKNOWN = -100
MODEL, SENSES, TOKENIZER = "model.json", "senses.json", "tokenizer.json"
# The rolesets that a bundle carries with their text.
LEXICON = "lexicon.json"

Arrays = dict[str, np.ndarray]


class ModelConfig(BaseModel):
    """A recipe's `model` section, which is saved in its bundle."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # The fields that only affect decoding, so that changing them needs no training.
    decoding_settings: ClassVar[tuple[str, ...]] = ()

    encoder: str


class ProtoRoles(NamedTuple):
    probabilities: dict[str, float]
    ratings: dict[str, float]


class Abilities(NamedTuple):
    """What a model gives. `arguments` is `spans`, `heads` or `none`.

    `usual_properties` are the proto-role properties that most rated pairs had in training.
    """

    arguments: str
    finds_predicates: bool
    finds_senses: bool
    rating_threshold: float = 4.0
    usual_properties: Sequence[str] = ()
    rates: bool = False
    # Such a model is shown the gold spans or heads, so it can be scored, but cannot label.
    reads_gold: bool = False
    properties: Sequence[str] = ()
    # The further numbers that it gives frames, such as `factuality`.
    outputs: Sequence[str] = ()
    # The fields of Sentence that it fills besides its frames: `syntax` and `references`.
    layers: Sequence[str] = ()


class Completer(Protocol):
    """A model that works from frames already begun."""

    @property
    def spec(self) -> "Spec": ...

    @property
    def engine(self) -> Engine: ...

    def complete(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Labels each frame's predicate again, keeping its sense unless it only finds senses."""

    def rate(self, golds: Sequence[GoldSentence]) -> list[list[ProtoRoles]]:
        """The proto-roles of each rated pair, whether or not it would find that argument."""

    def diagnose(self, golds: Sequence[GoldSentence]) -> Counts:
        """Counts of how its inner steps did, if it has any that frames do not show."""


class Predictor(Completer, Protocol):
    """A model that finds predicates too. `label` gives each document step's `word_features`."""

    @property
    def document_steps(self) -> Sequence[DocumentStep]: ...

    def label(
        self, words: Words, *, proto_roles: bool = True, distributions: bool = False
    ) -> Frames:
        """The frames that it finds in a batch, which may have sentences with no words."""

    def predict(
        self, sentences: Sequence[Sentence], predicates: Sequence[Sequence[int]] | None = None
    ) -> list[Sentence]:
        """The sentences with a frame for each predicate given, or else for each one found."""


class Batcher(Protocol):
    """Cuts gold into the items that a batch is made of, and makes a batch's groups of arrays."""

    def items(self, golds: Sequence[GoldSentence]) -> Sequence[Any]: ...

    def words_in(self, item: Any, /) -> int: ...

    def pieces_in(self, item: Any, /) -> int: ...

    def __call__(self, items: Sequence[Any], generator: random.Random, /) -> dict[str, Arrays]: ...


class Learner(NamedTuple):
    """What training needs: a `loss` module that sums over a batch, and any fine-tuned `encoder`.

    The mean of the `measures` on dev chooses the best epoch. A model may spend its first epochs
    preparing: `begin` is told how many are done, and answers 0 until those are over.
    """

    batcher: Batcher
    loss: "nn.Module"
    encoder: "PreTrainedModel | None"
    measures: Sequence[str]
    preparing_epochs: int = 0
    begin: Callable[[float], int] = lambda epochs_done: 1
    # Such a batcher runs part of the network, so it cannot work ahead in another process.
    batches_use_device: bool = False
    # Pretrained layers that run outside the encoder, and learn at the rate of its top layer.
    upper_layers: "nn.Module | None" = None


class Spec(Protocol):
    """Everything about a model but its weights, as plain data."""

    architecture: ClassVar[str]

    @property
    def config(self) -> ModelConfig: ...

    @property
    def stages(self) -> Sequence[str]:
        """The stages that are exported as graphs. With none, torch runs the model in fp32."""

    @property
    def inventory(self) -> SenseInventory: ...

    @property
    def abilities(self) -> Abilities: ...

    @property
    def confidence(self) -> Confidence | None: ...

    def files(self) -> dict[str, bytes]: ...


def shared_files(spec: Spec, model: Mapping[str, Any], tokenizer_json: str) -> dict[str, bytes]:
    described = {"architecture": spec.architecture, "stages": spec.stages, **model}
    if spec.confidence:
        described["confidence"] = spec.confidence._asdict()
    return {
        MODEL: json.dumps(described, indent=1).encode(),
        SENSES: json.dumps(spec.inventory.to_dict(), separators=(",", ":")).encode(),
        TOKENIZER: tokenizer_json.encode(),
    }
