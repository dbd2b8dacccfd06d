"""The settings of the `joint` model: a recipe's `model` section, saved in its bundle."""

from typing import Literal

from pydantic import Field

from raysrl.models.contract import ModelConfig


class JointConfig(ModelConfig):
    """docs/model.md describes each field."""

    decoding_settings = ("decoding", "span_threshold", "argument_floor", "reference_floor")

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    encoder_layers: int | None = Field(default=None, ge=1)
    marked_layers: int = Field(default=0, ge=0)
    definition_encoder: str | None = None
    window: int = Field(default=160, ge=32, le=512)
    reach: int = Field(default=100, ge=4)
    cell: Literal["lstm", "gru"] = "lstm"
    width: int = Field(default=96, ge=1)
    layers: int = Field(default=2, ge=1)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    feature_width: int = Field(default=160, ge=1)
    definition_width: int = Field(default=128, ge=1)
    definitions: bool = True
    reads_particles: bool = True
    syntax: bool | Literal["auto"] = False
    references: bool = False
    rating_threshold: float = Field(default=4.0, gt=1, le=5)
    train_in_int8: bool = False
    particle_shift: float = Field(default=0, ge=0, le=1)
    passives: float = Field(default=0, ge=0, le=1)
    clauses: float = Field(default=0, ge=0, le=1)
    displaced: float = Field(default=0, ge=0, le=1)
    run_ons: float = Field(default=0, ge=0, le=1)
    transcripts: float = Field(default=0, ge=0, le=1)
    decoding: Literal["marginals", "viterbi"] = "marginals"
    span_threshold: float = Field(default=0.4, ge=0.05, lt=1)
    argument_floor: float = Field(default=0, ge=0, lt=1)
    reference_floor: float = Field(default=0.6, ge=0, lt=1)

    @property
    def later_layers(self) -> tuple[str, ...]:
        """What it gives a sentence besides frames. References need a parse."""
        if self.references:
            return "syntax", "references"
        return ("syntax",) if self.syntax else ()


# The weights do not depend on these, so a model that goes on from a bundle may change them.
FREE_SETTINGS = {
    *("dropout", "reach", "particle_shift", "passives", "clauses", "displaced"),
    *("run_ons", "transcripts", "train_in_int8"),
    *JointConfig.decoding_settings,
}
