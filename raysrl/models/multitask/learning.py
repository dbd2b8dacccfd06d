"""Batches, and the loss: first the locator's, and then one for roles and proto-roles together."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.core.annotation import GoldSentence, words_of
from raysrl.models.contract import UNKNOWN, Arrays
from raysrl.models.decoding.viterbi import OUTSIDE, begin_tag, inside_tag
from raysrl.models.layers.losses import tag_loss
from raysrl.models.multitask.inputs import nameless_marks, pair_inputs, word_inputs
from raysrl.models.multitask.items import Item, items_of
from raysrl.models.multitask.located import decode_located
from raysrl.models.multitask.network import MultitaskNetwork
from raysrl.models.multitask.spec import MultitaskSpec

Tensors = dict[str, Tensor]


class MultitaskLoss(nn.Module):
    is_locating: Tensor

    def __init__(self, network: MultitaskNetwork, spec: MultitaskSpec) -> None:
        super().__init__()
        self.network, self.config = network, spec.config
        self.register_buffer("is_locating", torch.tensor(spec.config.locates))

    def begin(self, epochs_done: float) -> int:
        """The next stage, 0 or 1. On entering 1, transfers the locator's weights if asked."""
        if self.is_locating and epochs_done >= self.config.locator_epochs:
            self.is_locating.fill_(False)
            if self.config.transfer != "none":
                self.network.reader.load_state_dict(self.network.locator.reader.state_dict())
        return int(not self.is_locating)

    def forward(self, batch: dict[str, Tensors]) -> Tensor:
        words, targets = batch["words"], batch["targets"]
        if self.is_locating:
            tags, heads = self.network.locator(**words, spans=batch["marks"]["spans"])
            loss = tag_loss(tags, targets["spans"])
            return loss + tag_loss(heads, targets["heads"]) if self.config.locates_heads else loss
        (states,) = self.network.reader(**words)
        # Start from a weight, so that a batch with no targets still has a gradient.
        loss = 0 * next(self.network.parameters()).sum()
        if self.config.tags_roles:
            (tags,) = self.network.roles(states, words["words"], **batch["marks"])
            loss = loss + tag_loss(tags, targets["roles"])
        if "pairs" in batch:
            (logits,) = self.network.proto_roles(states, **batch["pairs"])
            ratings = targets["ratings"]
            holds = (ratings >= self.config.rating_threshold).float()
            losses = functional.binary_cross_entropy_with_logits(logits, holds, reduction="none")
            # A rating of 0 stands for a property that the pair was not rated on.
            loss = loss + (losses * (ratings > 0)).sum()
        return loss


class MultitaskBatcher:
    """Makes training batches, running the trained locator where its predictions are inputs."""

    def __init__(self, spec: MultitaskSpec, loss: MultitaskLoss) -> None:
        self._spec, self._config, self._loss = spec, spec.config, loss
        self._roles = {role: number for number, role in enumerate(spec.roles)}

    def items(self, golds: Sequence[GoldSentence]) -> list[Item]:
        config = self._config
        items = [
            item
            for gold in golds
            for item in items_of(gold, config)
            if (config.tags_roles and item.has_roles) or (config.rates and item.pairs)
        ]
        if self._spec.embeddings.cache:
            sentences = [tuple(words_of(item.query.sentence)) for item in items]
            self._spec.embeddings.of(sentences, self._device)
        return items

    def words_in(self, item: Item) -> int:
        return len(item.query.words)

    pieces_in = words_in

    def __call__(self, items: Sequence[Item], generator: random.Random) -> dict[str, Arrays]:
        config, queries = self._config, [item.query for item in items]
        words = word_inputs(queries, self._spec.embeddings, self._device)
        inputs = {"words": words["words"], "mirror": words["mirror"]}
        marks = nameless_marks(queries, [list(item.arguments) for item in items])
        targets = self._targets(items, marks)
        batch = {"words": inputs, "marks": marks, "targets": targets}
        if self._loss.is_locating:
            return batch

        pairs = [(row, *pair) for row, item in enumerate(items) for pair in item.pairs]
        if "predicted" in (config.spans, config.heads, config.pair_heads) and config.locates:
            located = decode_located(queries, self._locate(inputs), config.one_head_per_span)
            sources = {"spans": config.spans, "heads": config.heads}
            marks.update({k: v for k, v in located.marks().items() if sources[k] == "predicted"})
            if config.pair_heads == "predicted":
                pairs = [
                    (row, found, pair)
                    for row, _, pair in pairs
                    if (found := located.argument_for(row, pair.head - queries[row].words.start))
                ]
        if config.rates and pairs:
            batch["pairs"] = pair_inputs(queries, words, [found[:2] for found in pairs], config)
            names = self._spec.properties
            ratings = [[pair.ratings.get(name, 0) for name in names] for _, _, pair in pairs]
            targets["ratings"] = np.array(ratings, np.float32)
        return batch

    @property
    def _device(self) -> str:
        return str(self._loss.is_locating.device)

    @torch.no_grad()
    def _locate(self, inputs: Arrays) -> list[np.ndarray]:
        tensors = {name: torch.from_numpy(array).to(self._device) for name, array in inputs.items()}
        return [scores.cpu().numpy() for scores in self._loss.network.locator.eval()(**tensors)]

    def _targets(self, items: Sequence[Item], marks: Arrays) -> Arrays:
        spans, heads = marks["spans"].copy(), marks["heads"].copy()
        roles = np.full(spans.shape, OUTSIDE)
        for row, item in enumerate(items):
            for (start, end, head), role in item.arguments.items():
                if role is not None and (number := self._roles.get(role)) is not None:
                    roles[row, start] = begin_tag(number)
                    roles[row, start + 1 : end] = inside_tag(number)
                if head is None:
                    heads[row, start:end] = UNKNOWN
            size = len(item.query.words)
            spans[row, size:] = heads[row, size:] = roles[row, size * item.has_roles :] = UNKNOWN
        return {"spans": spans, "heads": heads, "roles": roles}
