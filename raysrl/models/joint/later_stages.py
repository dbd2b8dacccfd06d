"""Trains the stages that only read finished word vectors: the parser and the pronoun resolver.

They learn beside the frames, or alone on the vectors of a finished model.
"""

import random
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from raysrl.core.annotation import GoldSentence
from raysrl.core.columns import Words, bounds_of
from raysrl.models.contract import Arrays
from raysrl.models.joint.network import JointNetwork
from raysrl.models.joint.references.network import reference_loss
from raysrl.models.joint.references.targets import (
    Excerpt,
    cleaned_words,
    excerpts_of,
    reference_targets,
)
from raysrl.models.joint.spec import JointSpec
from raysrl.models.joint.syntax.arcs import capitals_of
from raysrl.models.joint.syntax.network import syntax_loss
from raysrl.models.joint.syntax.targets import tree_targets

Item = GoldSentence | Excerpt

# Pronouns are few beside words, each of which has three labels in its tree.
_TREE_WEIGHT, _REFERENCE_WEIGHT = 0.15, 1.0
_ITEMS_AT_A_TIME = 100


def sentences_in(items: Sequence[Item]) -> list[GoldSentence]:
    return list(chain(*(item.golds if isinstance(item, Excerpt) else [item] for item in items)))


class LaterTargets:
    """Makes the items and the targets of the `layers`: "syntax", "references", both or neither."""

    def __init__(self, spec: JointSpec, layers: Collection[str]) -> None:
        self._cutter, self.layers = spec.piece_cutter(), layers

    def items(self, golds: Sequence[GoldSentence]) -> Sequence[Item]:
        if "references" not in self.layers:
            return golds
        marked = [gold for gold in golds if gold.marks_mentions != "none"]
        unmarked = [gold for gold in golds if gold.marks_mentions == "none"]
        return [*unmarked, *excerpts_of(marked, self._cutter)]

    def __call__(self, items: Sequence[Item], capitals: np.ndarray) -> dict[str, Arrays]:
        """The words of `items` are the batch's, in order. Any excerpts come last."""
        golds, groups = sentences_in(items), {}
        bounds = bounds_of(len(gold.sentence.tokens) for gold in golds).tolist()
        placed = zip(map(range, bounds, bounds[1:]), golds, strict=True)
        trees = [(rows, gold.syntax) for rows, gold in placed if gold.syntax]
        if trees and "syntax" in self.layers:
            groups["trees"] = tree_targets(trees, capitals)
        if excerpts := [item for item in items if isinstance(item, Excerpt)]:
            first_row = bounds[-1] - sum(len(excerpt.entities) for excerpt in excerpts)
            groups |= reference_targets(excerpts, self._cutter, first_row)
        return groups


def later_loss(stages: nn.Module, vectors: Tensor, batch: dict[str, dict[str, Tensor]]) -> Tensor:
    """The loss of the groups that `LaterTargets` made. `stages` has the modules, by name."""
    loss, stage = vectors.new_zeros(()).float(), stages.get_submodule
    if "trees" in batch:
        trees = syntax_loss(stage("syntax"), stage("relations"), vectors, batch["trees"])
        loss = loss + _TREE_WEIGHT * trees
    if "mentions" in batch:
        references = reference_loss(stage("mentions"), stage("antecedents"), vectors, batch)
        loss = loss + _REFERENCE_WEIGHT * references
    return loss


class EncodedItem(NamedTuple):
    item: Item
    vectors: np.ndarray


class FrozenBatcher:
    """Encodes each item once, with `encode`, and keeps its vectors in half precision."""

    def __init__(
        self, spec: JointSpec, layers: Collection[str], encode: Callable[[Words], np.ndarray]
    ) -> None:
        self._targets, self._encode = LaterTargets(spec, layers), encode
        self._caseless_share = spec.config.transcripts

    def items(self, golds: Sequence[GoldSentence]) -> Sequence[EncodedItem]:
        learns_trees = "syntax" in self._targets.layers
        items = self._targets.items(golds)
        items = [i for i in items if isinstance(i, Excerpt) or (learns_trees and i.syntax)]
        encoded: list[EncodedItem] = []
        for start in range(0, len(items), _ITEMS_AT_A_TIME):
            part = items[start : start + _ITEMS_AT_A_TIME]
            vectors = self._encode(cleaned_words(sentences_in(part))).astype(np.float16)
            sizes = [sum(len(g.sentence.tokens) for g in sentences_in([item])) for item in part]
            encoded += map(EncodedItem, part, np.split(vectors, np.cumsum(sizes)[:-1]))
        return encoded

    def words_in(self, encoded: EncodedItem) -> int:
        return len(encoded.vectors)

    pieces_in = words_in

    def __call__(
        self, encoded: Sequence[EncodedItem], generator: random.Random
    ) -> dict[str, Arrays]:
        encoded = sorted(encoded, key=lambda entry: isinstance(entry.item, Excerpt))
        items = [entry.item for entry in encoded]
        capitals = capitals_of(cleaned_words(sentences_in(items)))
        # The parser must not depend on capitals, which transcripts lack.
        capitals *= generator.random() >= self._caseless_share
        vectors = np.concatenate([entry.vectors for entry in encoded])
        return {"words": {"vectors": vectors}, **self._targets(items, capitals)}


class FrozenLoss(nn.Module):
    """Maps a `FrozenBatcher` batch to its loss. Only the named stages of the network learn."""

    def __init__(self, network: JointNetwork, stages: Sequence[str]) -> None:
        super().__init__()
        self.stages = nn.ModuleDict({name: network.get_submodule(name) for name in stages})
        network.words.requires_grad_(False)

    def forward(self, batch: dict[str, dict[str, Tensor]]) -> Tensor:
        loss = later_loss(self.stages, batch["words"]["vectors"].float(), batch)
        # A batch with no pronoun still needs a gradient, of zero.
        return loss + 0 * next(p for p in self.parameters() if p.requires_grad).sum()
