"""Everything about a `joint` model but its weights. Needs no torch."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

from raysrl.annotation import GoldSentence
from raysrl.lexicon import Lexicon
from raysrl.models.batching.pieces import PieceCutter
from raysrl.models.contract import (
    MODEL,
    SENSES,
    TOKENIZER,
    Abilities,
    Arrays,
    Learner,
    ModelConfig,
    Predictor,
    shared_files,
)
from raysrl.models.engine import Engine
from raysrl.models.joint.confidence import Confidence
from raysrl.models.joint.config import JointConfig
from raysrl.models.joint.labels import Labels
from raysrl.models.senses.inventory import SenseInventory

DEFINITION_SPACE = "definition_space.safetensors"


@dataclass(frozen=True)
class JointSpec:
    """`definition_space` maps the encoder's vector of a new definition to the model's."""

    architecture: ClassVar[str] = "joint"
    config_type: ClassVar[type[ModelConfig]] = JointConfig
    graphs: ClassVar[tuple[str, ...]] = ("words", "senses", "roles", "proto_roles")

    config: JointConfig
    labels: Labels
    inventory: SenseInventory
    tokenizer_json: str
    unknown_piece: int
    encoder: dict[str, Any]
    table_sizes: dict[str, int]
    definition_space: bytes | None
    confidence: Confidence | None = None
    # The size of each feed-forward block, while a model that was already pruned trains on.
    units: Sequence[int] = ()

    @property
    def abilities(self) -> Abilities:
        return Abilities(
            "heads" if self.labels.heads_only else "spans",
            finds_predicates=True,
            finds_senses=True,
            rating_threshold=self.config.rating_threshold,
            usual_properties=self.labels.usual_properties,
            rates=True,
        )

    def piece_cutter(self) -> PieceCutter:
        return PieceCutter(self.tokenizer_json, self.unknown_piece, self.config.window)

    @classmethod
    def build(
        cls, config: JointConfig, lexicon: Lexicon, training: Sequence[GoldSentence], cache: Path
    ) -> tuple["JointSpec", Any]:
        from raysrl.models.joint.build import build_model

        return build_model(config, lexicon, training, cache)

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "JointSpec":
        model = json.loads(files[MODEL])
        return cls(
            JointConfig(**model["config"]),
            Labels(**model["labels"]),
            SenseInventory(**json.loads(files[SENSES])),
            files[TOKENIZER].decode(),
            model["unknown_piece"],
            model["encoder"],
            model["table_sizes"],
            files.get(DEFINITION_SPACE),
            Confidence(**model["confidence"]) if "confidence" in model else None,
        )

    def files(self) -> dict[str, bytes]:
        model = {
            "config": self.config.model_dump(),
            "labels": asdict(self.labels),
            "unknown_piece": self.unknown_piece,
            "encoder": self.encoder,
            "table_sizes": self.table_sizes,
        }
        if self.confidence:
            model["confidence"] = self.confidence._asdict()
        space = {DEFINITION_SPACE: self.definition_space} if self.definition_space else {}
        return shared_files(self, model, self.tokenizer_json) | space

    def with_rolesets(self, added: Lexicon, tensors: Arrays) -> tuple["JointSpec", Arrays]:
        from raysrl.models.joint.build import with_rolesets

        return with_rolesets(self, added, tensors)

    def blank_network(self) -> Any:
        from raysrl.models.joint.build import blank_network

        return blank_network(self)

    def learner(self, network: Any, training: Sequence[GoldSentence]) -> Learner:
        from raysrl.models.joint.build import learner

        return learner(self, network, training)

    def predictor(self, engine: Engine, lexicon: Lexicon | None = None) -> Predictor:
        from raysrl.models.joint.predict import JointPredictor

        return JointPredictor(self, engine, lexicon)
