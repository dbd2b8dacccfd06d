"""Everything about one of the paper's models but its trained weights."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import safetensors.numpy

from raysrl.models.confidence import Confidence
from raysrl.models.contract import MODEL, SENSES, TOKENIZER, Abilities, shared_files
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.embeddings import Embeddings
from raysrl.models.senses.inventory import SenseInventory

_EMBEDDINGS = "embeddings.safetensors"


@dataclass(frozen=True)
class MultitaskSpec:
    """A model's settings and vectors. The inventory only tells scoring which senses were seen."""

    architecture: ClassVar[str] = "multitask"
    stages: ClassVar[tuple[str, ...]] = ()

    config: MultitaskConfig
    roles: Sequence[str]
    properties: Sequence[str]
    usual_properties: Sequence[str]
    inventory: SenseInventory
    embeddings: Embeddings
    confidence: Confidence | None = None

    @property
    def abilities(self) -> Abilities:
        return Abilities(
            "spans" if self.config.tags_roles else "none",
            finds_predicates=False,
            finds_senses=False,
            rating_threshold=self.config.rating_threshold,
            usual_properties=self.usual_properties,
            rates=self.config.rates,
            reads_gold=self.config.reads_gold,
            properties=self.properties if self.config.rates else (),
        )

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "MultitaskSpec":
        model = json.loads(files[MODEL])
        config = MultitaskConfig(**model["config"])
        tensors = safetensors.numpy.load(files[_EMBEDDINGS])
        return cls(
            config,
            model["roles"],
            model["properties"],
            model["usual_properties"],
            SenseInventory(**json.loads(files[SENSES])),
            Embeddings(config.embeddings, model["embeddings"], files[TOKENIZER].decode(), tensors),
            Confidence.read(model),
        )

    def files(self) -> dict[str, bytes]:
        model = {
            "config": self.config.model_dump(),
            "roles": self.roles,
            "properties": self.properties,
            "usual_properties": self.usual_properties,
            "embeddings": self.embeddings.description,
        }
        frozen = {_EMBEDDINGS: safetensors.numpy.save(self.embeddings.tensors)}
        return shared_files(self, model, self.embeddings.vocabulary) | frozen
