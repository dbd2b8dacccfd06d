"""The one loss that trains every stage of `joint`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.models.decoding.viterbi import OUTSIDE
from raysrl.models.joint.later_stages import later_loss
from raysrl.models.joint.network import JointNetwork
from raysrl.models.joint.outputs import OUTPUTS
from raysrl.models.joint.syntax.side_task import SyntaxLabels, SyntaxLoss
from raysrl.models.joint.targets import PASS
from raysrl.models.layers.crf import floored, log_partition
from raysrl.models.layers.losses import head_loss

Tensors = dict[str, Tensor]

_HEAD_WEIGHT, _SYNTAX_WEIGHT, _PROTO_ROLE_WEIGHT = 0.5, 0.3, 0.3


class JointLoss(nn.Module):
    """Maps a `BatchMaker` batch to its loss, summed over labels."""

    def __init__(self, network: JointNetwork, syntax: SyntaxLabels) -> None:
        super().__init__()
        self.network = network
        self.syntax = SyntaxLoss(network.words.kinds.in_features, syntax)

    def forward(self, batch: dict[str, Tensors]) -> Tensor:
        passes = [self.network.words(**batch[name]) for name in batch if name.startswith(PASS)]
        vectors, features, kinds = (
            torch.cat(parts).index_select(0, batch["words"]["order"])
            for parts in zip(*passes, strict=True)
        )
        any_kind = kinds[:, 1:].logsumexp(1, keepdim=True)
        loss: Tensor = -(torch.cat([kinds, any_kind], 1) * batch["kinds"]["chances"]).sum()
        for name in filter(batch.__contains__, OUTPUTS):
            (values,) = self.network.get_submodule(name)(vectors[batch[name]["rows"]])
            loss = loss + OUTPUTS[name].loss_weight * ((values - batch[name]["values"]) ** 2).sum()
        if "syntax" in batch:
            loss = loss + _SYNTAX_WEIGHT * self.syntax(vectors, **batch["syntax"])
        loss = loss + later_loss(self.network, vectors, batch)
        roles = dict(batch.get("roles", {}))
        if "senses" in batch:
            sense_loss, chosen = self._senses(vectors, batch["senses"], batch["sense_targets"])
            loss, choices = loss + sense_loss, batch["sense_targets"]["choice_of_query"]
            if roles:
                # In use, the role stage gets the model's own choice, and has to survive its errors.
                roles["senses"] = torch.where(choices < 0, roles["senses"], chosen[choices])
        if roles:
            tags, heads, states = self.network.roles(vectors, features, **roles)
            targets = batch["role_targets"]
            loss = loss + _crf_loss(tags, targets)
            loss = loss + _HEAD_WEIGHT * head_loss(heads, targets["headed"])
        if "proto_roles" in batch:
            proto = self._proto_role_loss(vectors, states, roles, **batch["proto_roles"])
            loss = loss + _PROTO_ROLE_WEIGHT * proto
        return loss

    def _senses(self, vectors: Tensor, inputs: Tensors, targets: Tensors) -> tuple[Tensor, Tensor]:
        """The loss of the senses, and the best sense of each predicate."""
        particles, places = vectors[targets["particles"]], targets["places"]
        (scores,) = self.network.senses(vectors[targets["rows"]], **inputs, particles=particles)
        table = scores.float()[places].masked_fill(~targets["is_candidate"], -1e4)
        best = places.gather(1, table.argmax(1, keepdim=True))[:, 0]
        return -(table.log_softmax(1) * targets["chances"]).sum(), inputs["senses"][best]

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


def _crf_loss(tags: Tensor, targets: Tensors) -> Tensor:
    """The cross-entropy over whole paths. Since only tags are scored, a teacher's distribution
    over paths enters through its tags' marginals alone.
    """
    tags, closed, partial = floored(tags), targets["closed"], targets["partial"]
    weights = tags.exp()
    rows = torch.cat([weights, weights[partial] * targets["allowed"]])
    totals = log_partition(rows, torch.cat([closed, closed[partial]]))
    of_all, of_allowed = totals[: len(tags)], totals[len(tags) :]
    expected = (tags[..., OUTSIDE] * targets["outside"]).sum()
    expected = expected + (tags.flatten()[targets["cells"]] * targets["chances"]).sum()
    return (of_all * targets["exact"]).sum() - expected + (of_all[partial] - of_allowed).sum()
