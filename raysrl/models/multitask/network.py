"""The paper's network: Figure 2's locator of nameless spans and heads, and Figure 1's two tasks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.models.layers.recurrent import CELLS, both_ways
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.inputs import NAMELESS_TAGS

# The predicate's mark, and the position.
_MARKS = 2


class Reader(nn.Module):
    """The bidirectional layer with its ReLU. With no cell, this is the logistic baseline."""

    def __init__(self, embedding_width: int, config: MultitaskConfig) -> None:
        super().__init__()
        self.has_cells = config.cell != "none"
        self.width = 2 * config.width if self.has_cells else embedding_width
        if self.has_cells:
            cell, inputs = CELLS[config.cell], embedding_width + _MARKS
            self.rightward, self.leftward = cell(inputs, config.width), cell(inputs, config.width)
            projection = nn.Linear(self.width, self.width) if config.projection else nn.Identity()
            self.after = nn.Sequential(nn.ReLU(), nn.Dropout(config.dropout), projection)

    def forward(self, words: Tensor, mirror: Tensor) -> tuple[Tensor]:
        """From [words, queries, …] to [queries, words, width]."""
        if not self.has_cells:
            return (words[..., :-_MARKS].transpose(0, 1),)
        with torch.autocast(words.device.type, enabled=False):
            states = both_ways(self.rightward, self.leftward, words, mirror)
        return (self.after(states).transpose(0, 1),)


class Locator(nn.Module):
    def __init__(self, embedding_width: int, config: MultitaskConfig) -> None:
        super().__init__()
        self.reader = Reader(embedding_width, config)
        self.spans = nn.Linear(self.reader.width + _MARKS, len(NAMELESS_TAGS))
        self.heads = nn.Linear(self.reader.width + _MARKS + len(NAMELESS_TAGS), 2)
        # Where only the span weights are to be transferred, heads must not shape them.
        self.heads_teach_reader = config.transfer != "spans"

    def forward(
        self, words: Tensor, mirror: Tensor, spans: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """log p(nameless tag), and log p(head or not) given `spans` or else the likeliest ones."""
        seen = _with_marks(self.reader(words, mirror)[0], words)
        tags = self.spans(seen).float().log_softmax(-1)
        given = functional.one_hot(tags.argmax(-1) if spans is None else spans, len(NAMELESS_TAGS))
        seen = seen if self.heads_teach_reader else seen.detach()
        return tags, self.heads(torch.cat([seen, given], -1)).float().log_softmax(-1)


class RoleTagger(nn.Module):
    def __init__(self, width: int, roles: int, config: MultitaskConfig) -> None:
        super().__init__()
        self.sees_spans, self.sees_heads = config.spans != "none", config.heads != "none"
        extras = _MARKS + self.sees_spans * len(NAMELESS_TAGS) + self.sees_heads
        self.tags = nn.Linear(width + extras, 1 + 2 * roles)

    def forward(self, states: Tensor, words: Tensor, spans: Tensor, heads: Tensor) -> tuple[Tensor]:
        seen = [_with_marks(states, words)]
        seen += [functional.one_hot(spans, len(NAMELESS_TAGS))] * self.sees_spans
        seen += [heads[..., None]] * self.sees_heads
        return (self.tags(torch.cat(seen, -1)).float().log_softmax(-1),)


class Rater(nn.Module):
    """Gives a pair one logit per proto-role property, which equals the paper's two-way softmax."""

    def __init__(self, inputs: int, properties: int) -> None:
        super().__init__()
        self.properties = nn.Linear(inputs, properties)

    def forward(
        self, states: Tensor, rows: Tensor, predicates: Tensor, heads: Tensor, extras: Tensor
    ) -> tuple[Tensor]:
        pairs = torch.cat([states[rows, predicates], states[rows, heads], extras], -1)
        return (self.properties(pairs).float(),)


class MultitaskNetwork(nn.Module):
    def __init__(
        self, embedding_width: int, roles: int, properties: int, config: MultitaskConfig
    ) -> None:
        super().__init__()
        self.reader = Reader(embedding_width, config)
        if config.tags_roles:
            self.roles = RoleTagger(self.reader.width, roles, config)
        if config.rates:
            extras = (config.span_vector + (config.sentence_vector != "none")) * embedding_width
            self.proto_roles = Rater(2 * self.reader.width + extras, properties)
        if config.locates:
            self.locator = Locator(embedding_width, config)


def _with_marks(states: Tensor, words: Tensor) -> Tensor:
    return torch.cat([states, words[..., -_MARKS:].transpose(0, 1)], -1)
