"""An encoder's top layers, run once for each predicate, which is marked in their input."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.core.errors import RaysrlError
from raysrl.models.layers.attention import attend

# Each part of a layer, and its name in the layers of BERT and RoBERTa.
_PRETRAINED_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "norm": "output.LayerNorm",
}


class MarkedLayers(nn.Module):
    """They read one vector for each word, where the layers below read word pieces."""

    def __init__(
        self, count: int, width: int, units: int, heads: int, positions: int, dropout: float
    ) -> None:
        super().__init__()
        self.input_scale = nn.Parameter(torch.ones(1))
        # From zero, so that the pretrained layers first see the input that they know.
        self.marks = nn.Embedding.from_pretrained(torch.zeros(positions, width), freeze=False)
        self.layers = nn.ModuleList(_Layer(width, units, heads, dropout) for _ in range(count))
        self.norm = nn.LayerNorm(width)

    def forward(self, vectors: Tensor, positions: Tensor, is_word: Tensor) -> Tensor:
        """[queries, words, width] to the same. `positions` count from each query's predicate."""
        hidden = vectors * self.input_scale + self.marks(positions)
        padding = (is_word.float()[:, None, None] - 1) * 1e4
        for layer in self.layers:
            hidden = layer(hidden, padding)
        normalised: Tensor = self.norm(hidden)
        return normalised

    @torch.no_grad()
    def start_from(self, pretrained: Sequence[nn.Module], input_scale: float) -> None:
        """Copy the weights. `input_scale` is the standard deviation of their usual input."""
        self.input_scale.fill_(input_scale)
        for layer, source in zip(self.layers, pretrained, strict=True):
            for name, source_name in _PRETRAINED_NAMES.items():
                try:
                    weights = source.get_submodule(source_name).state_dict()
                except AttributeError:
                    raise RaysrlError(
                        "model.marked_layers: needs an encoder like BERT or RoBERTa"
                    ) from None
                layer.get_submodule(name).load_state_dict(weights)


class _Layer(nn.Module):
    def __init__(self, width: int, units: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.widen, self.narrow = nn.Linear(width, units), nn.Linear(units, width)
        self.attention_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, hidden: Tensor, padding: Tensor) -> Tensor:
        queries, words, width = hidden.shape
        query, key, value = (
            project(hidden).view(queries, words, self.heads, -1).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        mixed = attend(query, key, value, padding)
        mixed = self.mix(mixed.transpose(1, 2).reshape(queries, words, width))
        hidden = self.attention_norm(hidden + self.dropout(mixed))
        change = self.narrow(functional.gelu(self.widen(hidden)))
        normalised: Tensor = self.norm(hidden + self.dropout(change))
        return normalised
