"""The `joint` network: one encoder pass per sentence, then light stages.

Each stage is a module that maps tensors to tensors, so each exports to a graph of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedConfig, PreTrainedModel

from raysrl.core.annotation import KINDS, NUMBERED_ROLES, base_role
from raysrl.models.decoding.viterbi import begin_tag, inside_tag
from raysrl.models.joint.config import JointConfig
from raysrl.models.joint.inputs import MARKS
from raysrl.models.joint.labels import Labels
from raysrl.models.joint.outputs import OUTPUTS, Output
from raysrl.models.joint.references.network import AntecedentStage, MentionStage
from raysrl.models.joint.spec import Constants
from raysrl.models.joint.syntax.network import RelationStage, SyntaxStage
from raysrl.models.layers.encoder import switch_off_dropout
from raysrl.models.layers.marked import MarkedLayers
from raysrl.models.layers.recurrent import CELLS, both_ways, cell_precision
from raysrl.models.senses.inventory import FEATURE_COUNT, IS_PHRASAL

_HIDDEN = 256
_ROLE_SUMMARY = 32


@dataclass(frozen=True)
class TableSizes:
    senses: int
    definitions: int
    frequent_senses: int


class Definitions(nn.Module):
    """Fixed vectors of every sense and role, and a learned part for the senses often seen."""

    vectors: Tensor
    of_sense: Tensor
    of_roles: Tensor
    learned_row: Tensor

    def __init__(self, sizes: TableSizes, width: int, constants: Constants) -> None:
        super().__init__()
        self.constants = constants
        # Row 0 of `vectors` is zero, and stands for no definition.
        self.register_buffer("vectors", torch.zeros(sizes.definitions, width, dtype=torch.int8))
        self.register_buffer("of_sense", torch.zeros(sizes.senses, dtype=torch.int32))
        self.register_buffer(
            "of_roles", torch.zeros(sizes.senses, len(NUMBERED_ROLES), dtype=torch.int32)
        )
        self.register_buffer("learned_row", torch.zeros(sizes.senses, dtype=torch.int32))
        self.learned = nn.Embedding(sizes.frequent_senses + 1, width, padding_idx=0)
        nn.init.zeros_(self.learned.weight)

    def start_learning(self, senses: Sequence[int]) -> int:
        """Gives those senses a learned vector if they lack one. Returns how many now have one."""
        new, old = [s for s in senses if not self.learned_row[s]], self.learned.weight.data
        self.learned_row[new] = torch.arange(len(old), len(old) + len(new), dtype=torch.int32)
        self.learned.weight.data = functional.pad(old, (0, 0, 0, len(new)))
        self.learned.num_embeddings += len(new)
        return self.learned.num_embeddings - 1

    def senses(self, senses: Tensor) -> Tensor:
        """[n] to [n, width]."""
        learned: Tensor = self.learned(self.learned_row[senses].long())
        return (
            self.vectors[self.of_sense[senses].long()].float() / self.constants.steps_per_unit
            + self.constants.learned_gain * learned
        )

    def roles(self, senses: Tensor) -> Tensor:
        """[n] to [n, numbered roles, width + 1]; the last value says that the role exists."""
        rows = self.of_roles[senses].long()
        exists = (rows > 0).float().unsqueeze(-1)
        return torch.cat(
            [
                self.vectors[rows].float() / self.constants.steps_per_unit,
                self.constants.role_presence * exists,
            ],
            -1,
        )


class WordStage(nn.Module):
    # The outputs that can stay on a GPU, where other stages and the decoder read them.
    kept_on_device = (0, 1)

    def __init__(self, encoder: PreTrainedModel, config: JointConfig) -> None:
        super().__init__()
        self.encoder = encoder
        if not config.dropout:
            switch_off_dropout(encoder)
        width = encoder.config.hidden_size
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(config.dropout / 2)
        self.kinds = nn.Linear(width, 1 + len(KINDS))
        self.features = nn.Linear(width, config.feature_width)

    def forward(
        self, ids: Tensor, picks: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Per word: its vector, its features for the role stage, and log p(none, *KINDS)."""
        states = self.encoder(input_ids=ids, attention_mask=mask)[0]
        vectors = self.dropout(self.norm(states.flatten(0, 1).index_select(0, picks)))
        return vectors, self.features(vectors), self.kinds(vectors).float().log_softmax(-1)


class SenseStage(nn.Module):
    def __init__(self, definitions: Definitions, word_width: int, config: JointConfig) -> None:
        super().__init__()
        self.definitions = definitions
        keys = config.definition_width + FEATURE_COUNT
        self.query = _perceptron(word_width, keys, config.dropout)
        self.reads_particles = config.reads_particles
        if config.reads_particles:
            self.particle_query = _perceptron(word_width, keys, config.dropout)
            # At zero it changes nothing, so it can be added to a model that is already trained.
            for parameter in self.particle_query[-1].parameters():
                nn.init.zeros_(parameter)
        self.definition_scale = config.definition_width**-0.5

    def forward(
        self,
        vectors: Tensor,
        owners: Tensor,
        senses: Tensor,
        features: Tensor,
        particles: Tensor | None = None,
        partners: Tensor | None = None,
    ) -> tuple[Tensor]:
        """A score per candidate.

        `owners` gives the row of `vectors` that holds its predicate, and for a phrasal sense,
        `partners` gives the row of `particles` that holds its particle.
        """
        keys = torch.cat([self.definitions.senses(senses) * self.definition_scale, features], -1)
        queries = self.query(vectors).index_select(0, owners)
        if self.reads_particles:
            is_phrasal = features[:, IS_PHRASAL : IS_PHRASAL + 1]
            queries = queries + is_phrasal * self.particle_query(particles).index_select(
                0, partners
            )
        return ((queries * keys).sum(-1),)


class RoleStage(nn.Module):
    numbered_tags: Tensor
    kept_on_device = (0, 2)

    def __init__(
        self,
        definitions: Definitions,
        encoder: PreTrainedConfig,
        labels: Labels,
        config: JointConfig,
    ) -> None:
        super().__init__()
        self.definitions, word_width = definitions, encoder.hidden_size
        width, definition = config.feature_width, config.definition_width
        self.role_summary = nn.Linear(definition + 1, _ROLE_SUMMARY)
        context = word_width + definition + len(NUMBERED_ROLES) * _ROLE_SUMMARY
        self.shift_and_gate = nn.Linear(context, 2 * width)
        self.positions = nn.Embedding((2 * definitions.constants.max_offset + 1) * MARKS, width)
        cell = CELLS[config.cell]
        inputs = [width] + [2 * config.width] * (config.layers - 1)
        self.rightward = nn.ModuleList(cell(size, config.width) for size in inputs)
        self.leftward = nn.ModuleList(cell(size, config.width) for size in inputs)
        self.dropout = nn.Dropout(config.dropout)
        self.state = nn.Linear(width + 2 * config.width, width)
        self.tags = nn.Linear(width, 1 + 2 * len(labels.roles))
        self.heads = nn.Linear(width, 1)
        self.role_keys = _perceptron(definition + 1, width, config.dropout)
        numbered_tags = torch.zeros(len(NUMBERED_ROLES), self.tags.out_features)
        for index, role in enumerate(labels.roles):
            if base_role(role) in NUMBERED_ROLES:
                tags = [begin_tag(index), inside_tag(index)]
                numbered_tags[NUMBERED_ROLES.index(base_role(role)), tags] = 2 * width**-0.5
        self.register_buffer("numbered_tags", numbered_tags)
        self.marked = None
        if config.marked_layers:
            shape = word_width, encoder.intermediate_size, encoder.num_attention_heads
            positions = self.positions.num_embeddings
            self.marked = MarkedLayers(config.marked_layers, *shape, positions, config.dropout / 2)
            self.marked_features = nn.Linear(word_width, width)

    def forward(
        self,
        vectors: Tensor,
        features: Tensor,
        predicates: Tensor,
        senses: Tensor,
        rows: Tensor,
        positions: Tensor,
        mirror: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Per query and word: log p(tag), a score for being a head, and the state behind both."""
        roles = self.definitions.roles(senses)
        summary = self.role_summary(roles).relu().flatten(1)
        lexical = self.dropout(torch.cat([self.definitions.senses(senses), summary], -1))
        context = torch.cat([vectors.index_select(0, predicates), lexical], -1)
        shift, gate = self.shift_and_gate(context).chunk(2, -1)
        words = functional.embedding(rows.t(), features)
        if self.marked:
            # A query's first word is mirrored to its last.
            is_word = (
                torch.arange(rows.shape[1], device=rows.device) * rows.shape[0]
                <= mirror[0, :, None]
            )
            marked = self.marked(functional.embedding(rows, vectors), positions, is_word)
            words = words + self.marked_features(marked).transpose(0, 1)
        inputs = words * (1 + gate) + shift + self.positions(positions.t())

        hidden = inputs.float()
        with cell_precision(hidden.device):
            for layer, (right, left) in enumerate(zip(self.rightward, self.leftward, strict=True)):
                hidden = self.dropout(hidden) if layer else hidden
                hidden = both_ways(right, left, hidden, mirror)
        joined = torch.cat(
            [inputs, self.definitions.constants.cell_gain * self.dropout(hidden)], -1
        )
        states = self.state(joined).relu().transpose(0, 1)

        by_definition = states @ self.role_keys(roles).transpose(1, 2)
        tags = self.tags(states) + by_definition @ self.numbered_tags
        return tags.float().log_softmax(-1), self.heads(states).squeeze(-1), states


class ProtoRoleStage(nn.Module):
    def __init__(self, word_width: int, labels: Labels, config: JointConfig) -> None:
        super().__init__()
        self.dropout = nn.Dropout(config.dropout)
        outputs = 2 * max(1, len(labels.properties))
        self.layers = _perceptron(2 * word_width + config.feature_width, outputs, config.dropout)

    def forward(self, predicates: Tensor, heads: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """Per pair and property: the logit of reaching the threshold, and the rating."""
        inputs = self.dropout(torch.cat([predicates, heads, states], -1))
        logits, ratings = self.layers(inputs).float().chunk(2, -1)
        return logits, 1 + 4 * ratings.sigmoid()


class OutputStage(nn.Module):
    low: Tensor
    high: Tensor

    def __init__(self, word_width: int, output: Output, config: JointConfig) -> None:
        super().__init__()
        self.layers = _perceptron(word_width, 1, config.dropout)
        self.register_buffer("low", torch.tensor([float(output.low)]))
        self.register_buffer("high", torch.tensor([float(output.high)]))

    def forward(self, vectors: Tensor) -> tuple[Tensor]:
        """A number for each predicate's vector."""
        return (self.low + (self.high - self.low) * self.layers(vectors).float()[:, 0].sigmoid(),)


class JointNetwork(nn.Module):
    def __init__(
        self,
        encoder: PreTrainedModel,
        labels: Labels,
        sizes: TableSizes,
        config: JointConfig,
        constants: Constants,
    ) -> None:
        super().__init__()
        width = encoder.config.hidden_size
        definitions = Definitions(sizes, config.definition_width, constants)
        self.words = WordStage(encoder, config)
        self.senses = SenseStage(definitions, width, config)
        self.roles = RoleStage(definitions, encoder.config, labels, config)
        self.proto_roles = ProtoRoleStage(width, labels, config)
        for name in filter(labels.outputs.__contains__, OUTPUTS):
            self.add_module(name, OutputStage(width, OUTPUTS[name], config))
        if config.later_layers:
            self.syntax, self.relations = SyntaxStage(width), RelationStage()
        if config.references:
            embeddings = cast(nn.Embedding, encoder.get_input_embeddings())
            self.mentions = MentionStage(embeddings, width, config.dropout > 0)
            self.antecedents = AntecedentStage()


def _perceptron(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Dropout(dropout), nn.Linear(_HIDDEN, outputs)
    )
