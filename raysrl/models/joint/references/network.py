"""The two stages that score a pronoun's candidates, and their loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.models.joint.references.candidates import (
    PAIR_FEATURES,
    PRONOUN_SLOTS,
    SLOTS,
    SORTS,
    STATE_WIDTH,
)
from raysrl.models.joint.references.mentions import PIECES, TRAITS

_HIDDEN, _PAIR_HIDDEN, _LEXICAL = 96, 64, 16
_AGREEMENTS = 6
_DROPOUT, _SORT_WEIGHT = 0.4, 0.3
_CHAIN_STEPS = 3


class MentionStage(nn.Module):
    """Shares the encoder's `embeddings`, which know more of a name's gender than its top layer."""

    def __init__(self, embeddings: nn.Embedding, word_width: int, drops: bool) -> None:
        super().__init__()
        self.embeddings: nn.Module = embeddings
        self.register_buffer("piece_gain", 1 / embeddings.weight.detach().std().reshape(1))
        self.dropout = nn.Dropout(_DROPOUT * drops)
        self.word = nn.Linear(word_width, _HIDDEN)
        self.governor = nn.Linear(word_width, 2 * _LEXICAL)
        self.piece = nn.Linear(embeddings.embedding_dim, _LEXICAL)
        self.rest = nn.Linear((2 + PIECES) * _LEXICAL + TRAITS, _HIDDEN)
        self.state = nn.Linear(_HIDDEN, STATE_WIDTH - 2 * SORTS)
        self.sorts_by_spelling = nn.Linear(PIECES * _LEXICAL, SORTS)
        self.sorts_in_context = nn.Linear(_HIDDEN, SORTS)

    def forward(
        self,
        vectors: Tensor,
        rows: Tensor,
        governors: Tensor,
        pieces: Tensor,
        spellings: Tensor,
        traits: Tensor,
    ) -> tuple[Tensor]:
        """A state for each noun or pronoun at `rows`. Its `spellings` index `pieces`.

        A state ends with log p(he, she, it, they) twice: from spelling alone, and in context.
        """
        by_piece = self.piece(self.dropout(self.embeddings(pieces))) * self.piece_gain
        lexical = functional.embedding(spellings, by_piece).flatten(1)
        governor = self.governor(self.dropout(vectors.index_select(0, governors)))
        hidden = self.word(self.dropout(vectors.index_select(0, rows)))
        hidden = hidden + self.rest(torch.cat([lexical, governor, traits], 1))
        hidden = self.dropout(hidden.relu())
        by_spelling = self.sorts_by_spelling(lexical).float()
        in_context = by_spelling + self.sorts_in_context(hidden)
        parts = self.state(hidden).float(), by_spelling.log_softmax(1), in_context.log_softmax(1)
        return (torch.cat(parts, 1),)


class AntecedentStage(nn.Module):
    nearer: Tensor

    def __init__(self) -> None:
        super().__init__()
        width = STATE_WIDTH - 2 * SORTS
        self.pronoun = nn.Linear(width, width)
        self.pronoun_bias = nn.Linear(width, _PAIR_HIDDEN)
        self.candidate = nn.Linear(width, _PAIR_HIDDEN)
        self.slots = nn.Parameter(torch.zeros(SLOTS, _PAIR_HIDDEN))
        self.pair = nn.Linear(width, _PAIR_HIDDEN)
        self.features = nn.Linear(PAIR_FEATURES + _AGREEMENTS, _PAIR_HIDDEN)
        self.score = nn.Linear(_PAIR_HIDDEN, 1)
        self.nothing = nn.Linear(width, 1)
        self.register_buffer("nearer", torch.ones(SLOTS, SLOTS).triu(1))

    def forward(
        self,
        states: Tensor,
        pronouns: Tensor,
        candidates: Tensor,
        agreements: Tensor,
        namesakes: Tensor,
        features: Tensor,
        filled: Tensor,
        subjects: Tensor,
    ) -> tuple[Tensor]:
        """[pronouns, SLOTS + 1]: log p of each candidate, and last, of none."""
        sorts = states[:, -2 * SORTS :].detach().reshape(-1, 2, SORTS).transpose(1, 2).flatten(0, 1)
        agreement, borrowed = (functional.embedding(i, sorts) for i in (agreements, namesakes))
        agrees = borrowed[..., 1].exp()
        rivals = [((agrees * mask) @ self.nearer).tanh()[..., None] for mask in (filled, subjects)]
        agreeing = torch.cat(
            [agreement.exp(), borrowed[..., :1].exp(), borrowed[..., 1:] / 2, *rivals], 2
        )

        states = states[:, : -2 * SORTS]
        pronoun = states.index_select(0, pronouns)
        products = functional.embedding(candidates, states) * self.pronoun(pronoun)[:, None]
        hidden = self.features(torch.cat([features, agreeing.flatten(0, 1)], 1))
        hidden = (hidden + self.pair(products.flatten(0, 1))).reshape(-1, SLOTS, _PAIR_HIDDEN)
        hidden = hidden + functional.embedding(candidates, self.candidate(states)) + self.slots
        hidden = (hidden + self.pronoun_bias(pronoun)[:, None]).relu()
        scores = self.score(hidden.flatten(0, 1)).reshape(-1, SLOTS).float()
        scores = scores + borrowed[..., 1] * 0.5 + 1e4 * (filled - 1)
        return (torch.cat([scores, self.nothing(pronoun).float()], 1).log_softmax(-1),)


def reference_loss(
    mentions: nn.Module,
    antecedents: nn.Module,
    vectors: Tensor,
    batch: dict[str, dict[str, Tensor]],
) -> Tensor:
    """The summed -log p that each marked pronoun links to a right candidate.

    A link to a pronoun that is not marked is as right as that pronoun's own links are. Each
    mention also learns which pronouns could stand for it.
    """
    targets = batch["antecedent_targets"]
    (states,) = mentions(vectors, **batch["mentions"])
    chances = antecedents(states, **batch["antecedents"])[0].exp()
    right = direct = (chances * targets["is_right"]).sum(1)
    onward = chances[:, -1 - PRONOUN_SLOTS : -1] * targets["is_unmarked"]
    for _ in range(_CHAIN_STEPS):
        right = direct + (onward * right[targets["links"]]).sum(1)
    sorts = states[:, -2 * SORTS :].reshape(-1, 2, SORTS)
    possible = sorts.masked_fill(~targets["sorts"][:, None], -torch.inf).logsumexp(2)
    return -((right + 1e-8).log() * targets["weights"]).sum() - _SORT_WEIGHT * possible.sum()
