"""The settings of the paper's models. Each column of its tables is a choice of these."""

from typing import Literal, Self

from pydantic import Field, model_validator

from raysrl.models.contract import ModelConfig

Source = Literal["none", "gold", "predicted"]
# Scoring asks whether a mean rating reaches a threshold, and the paper whether it passes one.
_JUST_ABOVE = 0.001


class MultitaskConfig(ModelConfig):
    encoder: str = "google-bert/bert-base-uncased"
    embeddings: Literal["contextual", "table", "glove"] = "contextual"
    cell: Literal["lstm", "gru", "none"] = "lstm"
    width: int = Field(default=128, ge=1)
    projection: bool = True
    dropout: float = Field(default=0.25, ge=0, lt=1)
    tasks: Literal["roles", "proto_roles", "both"] = "both"
    modifiers: bool = False
    spans: Source = "none"
    heads: Source = "none"
    pair_heads: Literal["gold", "predicted"] = "gold"
    one_head_per_span: bool = False
    span_vector: bool = False
    sentence_vector: Literal["none", "mean", "cls"] = "none"
    transfer: Literal["none", "spans", "spans_and_heads"] = "none"
    locator_epochs: int = Field(default=10, ge=1)
    rating_above: float = Field(default=2, ge=1, lt=5)
    reach: int = Field(default=100, ge=4)

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.sentence_vector == "cls" and self.embeddings != "contextual":
            raise ValueError("sentence_vector: cls needs contextual embeddings; use mean")
        if self.transfer != "none" and self.cell == "none":
            raise ValueError("transfer: with no cell, there are no weights to transfer")
        if self.tasks == "proto_roles" and self.pair_heads == "predicted":
            raise ValueError("pair_heads: predicted heads need roles too; use tasks: both")
        return self

    @property
    def tags_roles(self) -> bool:
        return self.tasks != "proto_roles"

    @property
    def rates(self) -> bool:
        return self.tasks != "roles"

    @property
    def rating_threshold(self) -> float:
        return self.rating_above + _JUST_ABOVE

    @property
    def locates_heads(self) -> bool:
        return "predicted" in self._head_sources or self.transfer == "spans_and_heads"

    @property
    def locates(self) -> bool:
        """Whether nameless spans, and perhaps heads, are learned first."""
        return self.locates_heads or self.spans == "predicted" or self.transfer != "none"

    @property
    def reads_gold(self) -> bool:
        return "gold" in self._head_sources or (self.tags_roles and self.spans == "gold")

    @property
    def _head_sources(self) -> list[Source]:
        return [self.heads] * self.tags_roles + [self.pair_heads] * self.rates
