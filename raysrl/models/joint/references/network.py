"""The two stages that score a pronoun's candidates, and their loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.models.joint.references.candidates import (
    PAIR_FEATURES,
    PRONOUN_SLOTS,
    SLOTS,
    STATE_WIDTH,
)
from raysrl.models.joint.references.mentions import TRAITS

_HIDDEN, _PAIR_HIDDEN, _LEXICAL = 128, 64, 32
_DROPOUT = 0.3
_CHAIN_STEPS = 3


class MentionStage(nn.Module):
    """Shares the encoder's `embeddings`, which know more of a name's gender than its top layer."""

    def __init__(self, embeddings: nn.Embedding, word_width: int, drops: bool) -> None:
        super().__init__()
        self.embeddings: nn.Module = embeddings
        self.dropout = nn.Dropout(_DROPOUT * drops)
        self.word = nn.Linear(word_width, _HIDDEN)
        self.governor = nn.Linear(word_width, _LEXICAL)
        self.piece = nn.Linear(embeddings.embedding_dim, _LEXICAL)
        self.piece_gain = nn.Buffer(1 / embeddings.weight.detach().std().reshape(1))
        self.rest = nn.Linear(3 * _LEXICAL + TRAITS, _HIDDEN)
        self.state = nn.Linear(_HIDDEN, STATE_WIDTH)

    def forward(
        self, vectors: Tensor, rows: Tensor, governors: Tensor, pieces: Tensor, traits: Tensor
    ) -> tuple[Tensor]:
        """A state for each noun or pronoun at `rows`. `pieces` is [mentions, 2]."""
        embedded = self.embeddings(pieces.flatten()) * self.piece_gain
        lexical = self.piece(self.dropout(embedded)).reshape(-1, 2 * _LEXICAL)
        governor = self.governor(self.dropout(vectors.index_select(0, governors)))
        hidden = self.word(self.dropout(vectors.index_select(0, rows)))
        hidden = hidden + self.rest(torch.cat([lexical, governor, traits], 1))
        return (self.state(self.dropout(hidden.relu())),)


class AntecedentStage(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pronoun = nn.Linear(STATE_WIDTH, STATE_WIDTH)
        self.pronoun_bias = nn.Linear(STATE_WIDTH, _PAIR_HIDDEN)
        self.slots = nn.Parameter(torch.zeros(SLOTS, _PAIR_HIDDEN))
        self.pair = nn.Linear(STATE_WIDTH, _PAIR_HIDDEN)
        self.candidate = nn.Linear(STATE_WIDTH, _PAIR_HIDDEN)
        self.features = nn.Linear(PAIR_FEATURES, _PAIR_HIDDEN)
        self.score = nn.Linear(_PAIR_HIDDEN, 1)
        self.nothing = nn.Linear(STATE_WIDTH, 1)

    def forward(
        self, states: Tensor, pronouns: Tensor, candidates: Tensor, features: Tensor, empty: Tensor
    ) -> tuple[Tensor]:
        """[pronouns, SLOTS + 1]: log p of each candidate, and last, of none.

        `pronouns` and `candidates` index `states`. `empty` is 1 for a slot with no candidate.
        """
        pronoun = states.index_select(0, pronouns)
        products = functional.embedding(candidates, states) * self.pronoun(pronoun)[:, None]
        hidden = self.pair(products.flatten(0, 1)) + self.features(features)
        hidden = hidden.reshape(-1, SLOTS, _PAIR_HIDDEN) + self.slots
        hidden = hidden + functional.embedding(candidates, self.candidate(states))
        hidden = (hidden + self.pronoun_bias(pronoun)[:, None]).relu()
        scores = self.score(hidden.flatten(0, 1)).reshape(-1, SLOTS).float() - 1e4 * empty
        return (torch.cat([scores, self.nothing(pronoun).float()], 1).log_softmax(-1),)


def reference_loss(
    mentions: nn.Module,
    antecedents: nn.Module,
    vectors: Tensor,
    batch: dict[str, dict[str, Tensor]],
) -> Tensor:
    """The summed -log p that each marked pronoun links to a right candidate.

    A link to a pronoun that is not marked is as right as that pronoun's own links are.
    """
    targets = batch["antecedent_targets"]
    (states,) = mentions(vectors, **batch["mentions"])
    chances = antecedents(states, **batch["antecedents"])[0].exp()
    right = direct = (chances * targets["is_right"]).sum(1)
    onward = chances[:, -1 - PRONOUN_SLOTS : -1] * targets["is_unmarked"]
    for _ in range(_CHAIN_STEPS):
        right = direct + (onward * right[targets["links"]]).sum(1)
    return -((right + 1e-8).log() * targets["weights"]).sum()
