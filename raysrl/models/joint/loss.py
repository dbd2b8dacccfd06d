"""The one loss that trains every stage of `joint`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.models.contract import UNKNOWN
from raysrl.models.joint.network import JointNetwork
from raysrl.models.joint.targets import SyntaxLabels
from raysrl.models.layers.losses import head_loss, partial_tag_loss, tag_loss

Tensors = dict[str, Tensor]

_HEAD_WEIGHT, _SYNTAX_WEIGHT, _PROTO_ROLE_WEIGHT = 0.5, 0.3, 0.3
_ARC_WIDTH = 96


class JointLoss(nn.Module):
    """Maps a `BatchMaker` batch to its loss, summed over labels."""

    def __init__(self, network: JointNetwork, syntax: SyntaxLabels) -> None:
        super().__init__()
        self.network = network
        self.syntax = _SyntaxLoss(network.words.kinds.in_features, syntax)

    def forward(self, batch: dict[str, Tensors]) -> Tensor:
        vectors, features, kinds = self.network.words(**batch["words"])
        loss = tag_loss(kinds, batch["kinds"]["kinds"])
        if "syntax" in batch:
            loss = loss + _SYNTAX_WEIGHT * self.syntax(vectors, **batch["syntax"])
        if "senses" in batch:
            loss = loss + self._sense_loss(vectors, batch["senses"], **batch["sense_targets"])
        if "roles" in batch:
            tags, heads, states = self.network.roles(vectors, features, **batch["roles"])
            targets = batch["role_targets"]
            loss = loss + tag_loss(tags, targets["tags"], targets["weights"])
            loss = loss + _HEAD_WEIGHT * head_loss(heads, targets["headed"])
        if "headed_only" in batch:
            loss = loss + partial_tag_loss(tags, **batch["headed_only"])
        if "proto_roles" in batch:
            proto = self._proto_role_loss(vectors, states, batch["roles"], **batch["proto_roles"])
            loss = loss + _PROTO_ROLE_WEIGHT * proto
        return loss

    def _sense_loss(
        self,
        vectors: Tensor,
        inputs: Tensors,
        rows: Tensor,
        places: Tensor,
        answers: Tensor,
        weights: Tensor,
    ) -> Tensor:
        scores = self.network.senses(vectors[rows], **inputs)[0].float()
        table = scores.new_full((len(rows), int(places.max()) + 1), -torch.inf)
        table = table.index_put((inputs["owners"], places), scores)
        return (functional.cross_entropy(table, answers, reduction="none") * weights).sum()

    def _proto_role_loss(
        self,
        vectors: Tensor,
        states: Tensor,
        roles: Tensors,
        queries: Tensor,
        heads: Tensor,
        ratings: Tensor,
        chances: Tensor,
        weights: Tensor,
    ) -> Tensor:
        logits, predicted = self.network.proto_roles(
            vectors[roles["predicates"][queries]],
            vectors[roles["rows"][queries, heads]],
            states[queries, heads],
        )
        losses = functional.binary_cross_entropy_with_logits(logits, chances, reduction="none")
        return ((losses + 0.5 * (predicted - ratings) ** 2) * weights).sum()


class _SyntaxLoss(nn.Module):
    """Parsing, in training only: spans follow the tree, and small encoders know little of it."""

    def __init__(self, width: int, labels: SyntaxLabels) -> None:
        super().__init__()
        self.sizes = [max(1, len(labels.tags)), max(1, len(labels.relations)), *[_ARC_WIDTH] * 2]
        self.outputs = nn.Linear(width, sum(self.sizes))

    def forward(
        self, vectors: Tensor, rows: Tensor, tags: Tensor, relations: Tensor, parents: Tensor
    ) -> Tensor:
        outputs = self.outputs(functional.embedding(rows, vectors)).float()
        tag_scores, relation_scores, children, candidates = outputs.split(self.sizes, -1)
        arcs = (children @ candidates.transpose(1, 2)).float() / _ARC_WIDTH**0.5
        arcs = arcs.masked_fill((parents == UNKNOWN)[:, None], -torch.inf)
        return (
            tag_loss(tag_scores.log_softmax(-1), tags)
            + tag_loss(relation_scores.log_softmax(-1), relations)
            + tag_loss(arcs.log_softmax(-1), parents)
        )
