"""Everything about a `joint` model but its weights. Needs no torch."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, NamedTuple

from raysrl.models.batching.pieces import PieceCutter
from raysrl.models.confidence import Confidence
from raysrl.models.contract import (
    MODEL,
    SENSES,
    TOKENIZER,
    Abilities,
    shared_files,
)
from raysrl.models.joint.config import JointConfig
from raysrl.models.joint.labels import Labels
from raysrl.models.senses.inventory import SenseInventory

DEFINITION_SPACE = "definition_space.safetensors"
# What a bundle of format 1 does without saying so.
_VERSION_1 = {"reads_particles": False, "decoding": "viterbi"}


def stages_of(layers: Sequence[str]) -> list[str]:
    """The stages that give a sentence those layers."""
    stages = {"syntax": ("syntax", "relations"), "references": ("mentions", "antecedents")}
    return [stage for layer in layers for stage in stages[layer]]


class Constants(NamedTuple):
    """The numbers in the network that are not weights. A bundle stores them, for its kernels."""

    # int8 steps per standard deviation of a definition's vector.
    steps_per_unit: float = 24
    # Beside vectors of unit scale: the weight of a sense's learned part, and of a role's flag.
    learned_gain: float = 4
    role_presence: float = 4
    # The cells' outputs are small beside their inputs, and would be drowned by the skip connection.
    cell_gain: float = 3
    # Words further from the predicate than this share one position.
    max_offset: int = 24


@dataclass(frozen=True)
class JointSpec:
    """A model's settings and tables. `definition_space` projects new definitions' vectors."""

    architecture: ClassVar[str] = "joint"

    config: JointConfig
    labels: Labels
    inventory: SenseInventory
    tokenizer_json: str
    unknown_piece: int
    encoder: dict[str, Any]
    table_sizes: dict[str, int]
    definition_space: bytes | None
    confidence: Confidence | None = None
    # These two are set only while a model trains on from a bundle: how many units each of its
    # encoder's pruned blocks has, and whether the encoder's layers round as int8 does.
    units: Sequence[int] = ()
    is_rounded: bool = False
    constants: Constants = field(default_factory=Constants)

    @property
    def stages(self) -> Sequence[str]:
        later = stages_of(self.config.later_layers)
        return ("words", "senses", "roles", "proto_roles", *self.labels.outputs, *later)

    @property
    def encoder_width(self) -> int:
        return int(self.encoder.get("hidden_size") or self.encoder["dim"])

    @property
    def abilities(self) -> Abilities:
        return Abilities(
            "heads" if self.labels.heads_only else "spans",
            finds_predicates=True,
            finds_senses=True,
            rating_threshold=self.config.rating_threshold,
            usual_properties=self.labels.usual_properties,
            rates=True,
            properties=self.labels.properties,
            outputs=tuple(self.labels.outputs),
            layers=self.config.later_layers,
        )

    def piece_cutter(self) -> PieceCutter:
        return PieceCutter(self.tokenizer_json, self.unknown_piece, self.config.window)

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "JointSpec":
        model = json.loads(files[MODEL])
        return cls(
            JointConfig(**(_VERSION_1 if "stages" not in model else {}) | model["config"]),
            Labels(**model["labels"]),
            SenseInventory(**json.loads(files[SENSES])),
            files[TOKENIZER].decode(),
            model["unknown_piece"],
            model["encoder"],
            model["table_sizes"],
            files.get(DEFINITION_SPACE),
            Confidence.read(model),
            constants=Constants(**model.get("constants", {})),
        )

    def files(self) -> dict[str, bytes]:
        model = {
            "config": self.config.model_dump(),
            "labels": asdict(self.labels),
            "unknown_piece": self.unknown_piece,
            "encoder": self.encoder,
            "table_sizes": self.table_sizes,
            "constants": self.constants._asdict(),
        }
        space = {DEFINITION_SPACE: self.definition_space} if self.definition_space else {}
        return shared_files(self, model, self.tokenizer_json) | space
