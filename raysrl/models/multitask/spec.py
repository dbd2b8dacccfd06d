"""Everything about one of the paper's models but its trained weights."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import safetensors.numpy

from raysrl.annotation import GoldSentence
from raysrl.errors import RaysrlError
from raysrl.lexicon import Lexicon
from raysrl.models.batching.ratings import rated_properties
from raysrl.models.contract import (
    MODEL,
    SENSES,
    TOKENIZER,
    Abilities,
    Arrays,
    Completer,
    Learner,
    ModelConfig,
    shared_files,
)
from raysrl.models.engine import Engine
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.embeddings import Embeddings
from raysrl.models.multitask.inputs import wanted_arguments
from raysrl.models.senses.build import build_inventory, extend_inventory
from raysrl.models.senses.inventory import SenseInventory

_EMBEDDINGS = "embeddings.safetensors"


@dataclass(frozen=True)
class MultitaskSpec:
    """It reads no senses. Its inventory only says which ones training saw, for scoring."""

    architecture: ClassVar[str] = "multitask"
    config_type: ClassVar[type[ModelConfig]] = MultitaskConfig
    graphs: ClassVar[tuple[str, ...]] = ()

    config: MultitaskConfig
    roles: Sequence[str]
    properties: Sequence[str]
    usual_properties: Sequence[str]
    inventory: SenseInventory
    embeddings: Embeddings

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
        )

    @classmethod
    def build(
        cls,
        config: MultitaskConfig,
        lexicon: Lexicon,
        training: Sequence[GoldSentence],
        cache: Path,
    ) -> tuple["MultitaskSpec", Any]:
        arguments = [
            a for g in training for f in g.sentence.frames for a in wanted_arguments(f, config)
        ]
        properties, usual = rated_properties(training, config.rating_threshold)
        if config.rates and not properties:
            raise RaysrlError("model.tasks: train has no proto-role ratings; use roles")
        if config.tags_roles and not arguments:
            raise RaysrlError("model.tasks: train has no numbered roles; use proto_roles")
        if config.tags_roles and not all(gold.marks_spans for gold in training):
            raise RaysrlError("train: this model learns spans, and some of train marks heads alone")
        roles, inventory = (
            sorted({each.role for each in arguments}),
            build_inventory(lexicon, training),
        )
        spec = cls(config, roles, properties, usual, inventory, Embeddings.load(config, cache))
        return spec, spec.blank_network()

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "MultitaskSpec":
        model = json.loads(files[MODEL])
        config, tensors = (
            MultitaskConfig(**model["config"]),
            safetensors.numpy.load(files[_EMBEDDINGS]),
        )
        return cls(
            config,
            model["roles"],
            model["properties"],
            model["usual_properties"],
            SenseInventory(**json.loads(files[SENSES])),
            Embeddings(config.embeddings, model["embeddings"], files[TOKENIZER].decode(), tensors),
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

    def with_rolesets(self, added: Lexicon, tensors: Arrays) -> tuple["MultitaskSpec", Arrays]:
        return replace(self, inventory=extend_inventory(self.inventory, added)), {}

    def blank_network(self) -> Any:
        from raysrl.models.multitask.network import MultitaskNetwork

        sizes = (self.embeddings.width, len(self.roles), len(self.properties))
        return MultitaskNetwork(*sizes, self.config)

    def learner(self, network: Any, training: Sequence[GoldSentence]) -> Learner:
        from raysrl.models.multitask.learning import MultitaskBatcher, MultitaskLoss

        config, loss = self.config, MultitaskLoss(network, self)
        measures = ["core_span_f1"] * config.tags_roles + ["proto_role_f1"] * config.rates
        first_stage = config.locator_epochs * config.locates
        return Learner(MultitaskBatcher(self, loss), loss, None, measures, first_stage, loss.begin)

    def predictor(self, engine: Engine, lexicon: Lexicon | None = None) -> Completer:
        from raysrl.models.multitask.predict import MultitaskCompleter

        return MultitaskCompleter(self, engine, lexicon or {})
