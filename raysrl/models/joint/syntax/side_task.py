"""Parsing as a side task: spans follow the tree, and small encoders know little of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.core.annotation import GoldSentence, GoldSyntax
from raysrl.models.contract import UNKNOWN, Arrays
from raysrl.models.layers.losses import tag_loss

_ARC_WIDTH = 96
# Each word points at its parent, its subject and its object, or at itself where it has none.
_POINTERS = ("parents", "subjects", "objects")


@dataclass(frozen=True)
class SyntaxLabels:
    tags: dict[str, int]
    relations: dict[str, int]

    @classmethod
    def of(cls, training: Sequence[GoldSentence]) -> "SyntaxLabels":
        trees = [gold.syntax for gold in training if gold.syntax]
        tags = sorted({tag for tree in trees for tag in tree.tags})
        relations = sorted({relation for tree in trees for relation in tree.relations})
        return cls({t: i for i, t in enumerate(tags)}, {r: i for i, r in enumerate(relations)})

    def targets(self, trees: Sequence[tuple[range, GoldSyntax]]) -> Arrays:
        """The inputs of `SyntaxLoss`, from each tree and its rows in the batch's word table."""
        shape = (len(trees), max(len(rows) for rows, _ in trees))
        word_rows, pointers = np.zeros(shape, np.int64), np.full((len(_POINTERS), *shape), UNKNOWN)
        tags, relations = np.full(shape, UNKNOWN), np.full(shape, UNKNOWN)
        for index, (rows, tree) in enumerate(trees):
            words = (index, slice(len(rows)))
            word_rows[words] = rows
            tags[words] = [self.tags[tag] for tag in tree.tags]
            relations[words] = [self.relations[relation] for relation in tree.relations]
            for table, name in zip(pointers, _POINTERS, strict=True):
                if targets := getattr(tree, name):
                    table[words] = [word if to < 0 else to for word, to in enumerate(targets)]
        return {"rows": word_rows, "tags": tags, "relations": relations, "pointers": pointers}


class SyntaxLoss(nn.Module):
    def __init__(self, width: int, labels: SyntaxLabels) -> None:
        super().__init__()
        label_counts = [max(1, len(labels.tags)), max(1, len(labels.relations))]
        self.sizes = [*label_counts, len(_POINTERS) * _ARC_WIDTH, _ARC_WIDTH]
        self.outputs = nn.Linear(width, sum(self.sizes))
        # No bundle keeps this layer. From zero, it sends no noise into an encoder already trained.
        with torch.no_grad():
            self.outputs.weight[:-_ARC_WIDTH] = self.outputs.bias[:-_ARC_WIDTH] = 0

    def forward(
        self, vectors: Tensor, rows: Tensor, tags: Tensor, relations: Tensor, pointers: Tensor
    ) -> Tensor:
        """`pointers` is [kinds of pointer, sentences, words], and the rest [sentences, words]."""
        outputs = self.outputs(functional.embedding(rows, vectors)).float()
        tag_scores, relation_scores, queries, keys = outputs.split(self.sizes, -1)
        queries = torch.stack(queries.split(_ARC_WIDTH, -1))
        arcs = (queries @ keys.transpose(1, 2)).float() / _ARC_WIDTH**0.5
        arcs = arcs.masked_fill((tags == UNKNOWN)[:, None], -torch.inf)
        return (
            tag_loss(tag_scores.log_softmax(-1), tags)
            + tag_loss(relation_scores.log_softmax(-1), relations)
            + tag_loss(arcs.log_softmax(-1), pointers)
        )
