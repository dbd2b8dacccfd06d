"""Everything about a PSD, AC or ACD model but its weights. Needs no torch."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from raysrl.core.lexicon import Lexicon, lexicon_from_json, lexicon_to_json
from raysrl.models.batching.pieces import PieceCutter
from raysrl.models.confidence import Confidence
from raysrl.models.contract import LEXICON, MODEL, SENSES, TOKENIZER, Abilities, shared_files
from raysrl.models.definitions.config import DefinitionsConfig
from raysrl.models.senses.inventory import SenseInventory


@dataclass(frozen=True)
class DefinitionsSpec:
    """A model's settings and vocabulary. `labels` are sense numbers for PSD, and otherwise roles.

    `reflexive` says that a predicate may be its own argument, as NomBank's "teacher" is.
    """

    architecture: ClassVar[str] = "definitions"
    stages: ClassVar[tuple[str, ...]] = ()

    config: DefinitionsConfig
    labels: Sequence[str]
    reflexive: bool
    inventory: SenseInventory
    lexicon: Lexicon
    tokenizer_json: str
    unknown_piece: int
    encoder: dict[str, Any]
    confidence: Confidence | None = None

    @property
    def abilities(self) -> Abilities:
        is_psd = self.config.task == "psd"
        arguments = "none" if is_psd else self.config.arguments
        return Abilities(arguments, finds_predicates=False, finds_senses=is_psd)

    def piece_cutter(self) -> PieceCutter:
        return PieceCutter(self.tokenizer_json, self.unknown_piece, self.config.window)

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "DefinitionsSpec":
        model = json.loads(files[MODEL])
        return cls(
            DefinitionsConfig(**model["config"]),
            model["labels"],
            model["reflexive"],
            SenseInventory(**json.loads(files[SENSES])),
            lexicon_from_json(files[LEXICON]),
            files[TOKENIZER].decode(),
            model["unknown_piece"],
            model["encoder"],
            Confidence.read(model),
        )

    def files(self) -> dict[str, bytes]:
        model = {
            "config": self.config.model_dump(),
            "labels": self.labels,
            "reflexive": self.reflexive,
            "unknown_piece": self.unknown_piece,
            "encoder": self.encoder,
        }
        lexicon = {LEXICON: lexicon_to_json(self.lexicon).encode()}
        return shared_files(self, model, self.tokenizer_json) | lexicon
