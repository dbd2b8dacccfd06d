"""Everything about a `joint` model but its weights. Needs no torch."""

from dataclasses import dataclass
from typing import Any

from raysrl.models.joint.config import JointConfig
from raysrl.models.joint.labels import Labels
from raysrl.models.joint.senses import SenseInventory
from raysrl.models.pieces import PieceCutter


@dataclass(frozen=True)
class JointSchema:
    config: JointConfig
    labels: Labels
    inventory: SenseInventory
    tokenizer_json: str
    unknown_piece: int
    encoder: dict[str, Any]
    table_sizes: dict[str, int]

    def piece_cutter(self) -> PieceCutter:
        return PieceCutter(self.tokenizer_json, self.unknown_piece, self.config.window)
