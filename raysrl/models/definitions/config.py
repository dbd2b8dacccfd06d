"""The settings of the paper's models."""

from typing import Literal

from pydantic import Field

from raysrl.models.contract import ModelConfig


class DefinitionsConfig(ModelConfig):
    encoder: str = "FacebookAI/roberta-base"
    task: Literal["psd", "ac", "acd"] = "acd"
    symbolic: bool = False
    shuffled: bool = False
    arguments: Literal["heads", "spans"] = "heads"
    window: int = Field(default=256, ge=64, le=512)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    well_formed: bool = True
