"""A fine-tuned encoder under a sequence or token classifier (Appendix A), and its loss."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from raysrl.models.decoding.viterbi import OUTSIDE
from raysrl.models.definitions.config import DefinitionsConfig
from raysrl.models.layers.encoder import switch_off_dropout
from raysrl.models.layers.losses import head_loss, partial_tag_loss, tag_loss

_OUTSIDE_ODDS = 30


class SenseClassifier(nn.Module):
    def __init__(self, encoder: Any, labels: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        width = encoder.config.hidden_size
        self.layers = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(width, width),
            nn.Tanh(),
            nn.Dropout(dropout),
            nn.Linear(width, labels),
        )

    def forward(self, ids: Tensor, picks: Tensor, mask: Tensor | None = None) -> tuple[Tensor]:
        """[examples, sense numbers] log-probabilities, from each example's first piece."""
        first = self.encoder(input_ids=ids, attention_mask=mask)[0][:, 0]
        return (self.layers(first).float().log_softmax(-1),)


class TokenClassifier(nn.Module):
    def __init__(self, encoder: Any, labels: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = nn.Dropout(dropout)
        self.tags = nn.Linear(encoder.config.hidden_size, 1 + 2 * labels)
        # Start biased to O, the usual tag. Having to learn that damages a small encoder.
        with torch.no_grad():
            self.tags.weight.normal_(std=0.02)
            self.tags.bias.zero_()[OUTSIDE] = math.log(self.tags.out_features * _OUTSIDE_ODDS)
        # At zero, a span's head is its first word until the data says otherwise.
        self.heads = nn.Linear(encoder.config.hidden_size, 1, bias=False)
        nn.init.zeros_(self.heads.weight)

    def forward(
        self, ids: Tensor, picks: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """For `picks` of [examples, words]: each word's log p(tag), and its score as a head."""
        states = self.encoder(input_ids=ids, attention_mask=mask)[0]
        words = self.dropout(states.flatten(0, 1)[picks])
        return self.tags(words).float().log_softmax(-1), self.heads(words).squeeze(-1).float()


class DefinitionsNetwork(nn.Module):
    def __init__(self, encoder: Any, labels: int, config: DefinitionsConfig) -> None:
        super().__init__()
        if not config.dropout:
            switch_off_dropout(encoder)
        kind = SenseClassifier if config.task == "psd" else TokenClassifier
        self.classify = kind(encoder, labels, config.dropout)


class DefinitionsLoss(nn.Module):
    def __init__(self, network: DefinitionsNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: dict[str, dict[str, Tensor]]) -> Tensor:
        outputs, targets = self.network.classify(**batch["inputs"]), batch["targets"]
        loss = tag_loss(outputs[0], targets["answers"])
        if "allowed" in targets:
            loss = loss + partial_tag_loss(outputs[0], targets["rows"], targets["allowed"])
        return loss + head_loss(outputs[1], targets["headed"]) if "headed" in targets else loss
