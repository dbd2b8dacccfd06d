"""The parser's two stages, and their loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.models.contract import UNKNOWN
from raysrl.models.joint.syntax.arcs import (
    ARC_WIDTH,
    DISTANCES,
    RELATION_WIDTH,
    WordScores,
    arc_scores,
)
from raysrl.models.joint.syntax.labels import RELATIONS, TAGS
from raysrl.models.layers.losses import tag_loss

_HIDDEN = 128


class SyntaxStage(nn.Module):
    kept_on_device = range(len(WordScores._fields))

    def __init__(self, word_width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(word_width, _HIDDEN)
        self.capital = nn.Parameter(torch.randn(_HIDDEN) / 2)
        widths = len(TAGS), ARC_WIDTH, ARC_WIDTH, DISTANCES, RELATION_WIDTH, RELATION_WIDTH
        self.outputs = nn.ModuleList(nn.Linear(_HIDDEN, width) for width in widths)
        # With flat scores at first, a new parser sends little noise into a trained encoder.
        for parameter in self.outputs[:2].parameters():
            nn.init.zeros_(parameter)

    def forward(self, vectors: Tensor, capitals: Tensor) -> tuple[Tensor, ...]:
        """The fields of `WordScores`."""
        hidden = (self.hidden(vectors) + capitals * self.capital).relu()
        return tuple(output(hidden) for output in self.outputs)


class RelationStage(nn.Module):
    kept_on_device = (0,)

    def __init__(self) -> None:
        super().__init__()
        self.distances = nn.Embedding(DISTANCES, RELATION_WIDTH)
        nn.init.normal_(self.distances.weight, std=0.3)
        self.relations = nn.Linear(RELATION_WIDTH, len(RELATIONS))

    def forward(self, children: Tensor, parents: Tensor, distances: Tensor) -> tuple[Tensor]:
        """A score for each arc and relation."""
        return (self.relations((children + parents + self.distances(distances)).relu()),)


def syntax_loss(
    syntax: nn.Module, relations: nn.Module, vectors: Tensor, targets: dict[str, Tensor]
) -> Tensor:
    """The summed loss of the tags, parents and relations in `targets`, from `tree_targets`."""
    words = WordScores(*(o.float() for o in syntax(vectors[targets["words"]], targets["capitals"])))
    arcs = arc_scores(words, targets["rows"], targets["cells"]).float()
    arcs = arcs.masked_fill((targets["parents"] == UNKNOWN)[:, None], -torch.inf)
    parents = functional.embedding(targets["parent_rows"], words.as_parent)
    (labels,) = relations(words.as_child, parents, targets["distances"])
    return (
        tag_loss(words.tags.log_softmax(-1), targets["tags"])
        + tag_loss(arcs.log_softmax(-1), targets["parents"])
        + tag_loss(labels.float().log_softmax(-1), targets["relations"])
    )
