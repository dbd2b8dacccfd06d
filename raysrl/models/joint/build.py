"""An untrained `joint` model, fitted to its lexicon and training data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch

from raysrl.core.annotation import GoldSentence, Sentence
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon
from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.conversion.quantise import load_as_floats
from raysrl.models.builder import Builder
from raysrl.models.contract import Arrays, Completer, Learner
from raysrl.models.joint.config import FREE_SETTINGS, JointConfig
from raysrl.models.joint.definition_vectors import encode_definitions, encode_more
from raysrl.models.joint.export import export_files
from raysrl.models.joint.labels import bare_senses, collect_labels
from raysrl.models.joint.later_stages import FrozenBatcher, FrozenLoss
from raysrl.models.joint.loss import JointLoss
from raysrl.models.joint.network import JointNetwork, TableSizes
from raysrl.models.joint.outputs import coverage
from raysrl.models.joint.predict import JointPredictor
from raysrl.models.joint.spec import DEFINITION_SPACE, Constants, JointSpec, stages_of
from raysrl.models.joint.syntax.side_task import SyntaxLabels
from raysrl.models.joint.tables import STORED_AS, definition_texts, point_at_definitions
from raysrl.models.joint.targets import BatchMaker
from raysrl.models.layers.encoder import (
    TINY_ENCODER,
    blank_encoder,
    describe_encoder,
    load_encoder,
    split_off_top,
)
from raysrl.models.layers.prunable import drop_dead_units, shrink_to
from raysrl.models.layers.rounded import round_linears
from raysrl.models.senses.build import build_inventory, extend_inventory, inventory_with_uses

_FREQUENT_SENSE_COUNT = 5
_LAYER_MEASURES = {"syntax": "syntax_las", "references": "reference_f1"}
_PLAIN_SENTENCE = "The council said on Monday that it had closed the old bridge .".split()


class JointBuilder(Builder[JointConfig, JointSpec, JointNetwork]):
    def build(
        self, config: JointConfig, lexicon: Lexicon, training: Sequence[GoldSentence], cache: Path
    ) -> tuple[JointSpec, JointNetwork]:
        if config.train_in_int8:
            raise RaysrlError("model.train_in_int8: needs start_from, whose int8 scales it keeps")
        config = _with_parser_decided(config, training)
        encoder = load_encoder(config.encoder, config.encoder_layers)
        marked = split_off_top(encoder.module, config.marked_layers)
        labels = collect_labels(training, config.rating_threshold)
        inventory = build_inventory(lexicon, training)
        texts = definition_texts(lexicon)
        config = config if texts else config.model_copy(update={"definitions": False})
        common = _frequent_senses(training)
        frequent = [
            number
            for number, sense in enumerate(inventory.senses)
            if sense and (sense in common or sense not in lexicon)
        ]
        sizes = TableSizes(len(inventory.senses), len(texts) + 1, len(frequent))
        network = JointNetwork(encoder.module, labels, sizes, config, Constants())
        tables = network.roles.definitions
        tables.learned_row[frequent] = torch.arange(1, len(frequent) + 1, dtype=torch.int32)
        point_at_definitions(
            tables.of_sense.numpy(), tables.of_roles.numpy(), inventory, lexicon, texts, 1
        )
        space = None
        if config.definitions:
            name = config.definition_encoder or config.encoder
            folder = None if name == TINY_ENCODER else cache
            fitted = encode_definitions(texts, load_encoder(name), config.definition_width, folder)
            tables.vectors[1:] = torch.from_numpy(fitted.pop("vectors"))
            space = safetensors.numpy.save(fitted)
        spec = JointSpec(
            config,
            labels,
            inventory,
            encoder.tokenizer_json,
            encoder.unknown_piece,
            describe_encoder(encoder.module),
            asdict(sizes),
            space,
        )
        if network.roles.marked:
            (window, *_) = spec.piece_cutter().windows(_PLAIN_SENTENCE)
            states = encoder.module(input_ids=torch.tensor([window.ids]))[0]
            network.roles.marked.start_from(marked, states[0, window.first_pieces].std().item())
        return spec, network

    def with_rolesets(
        self, spec: JointSpec, added: Lexicon, tensors: Arrays
    ) -> tuple[JointSpec, Arrays]:
        """Adds senses, whose definitions the pretrained encoder reads, as it read the rest."""
        config, texts = spec.config, definition_texts(added)
        if not config.definitions:
            vectors = np.zeros((len(texts), config.definition_width), np.int8)
        elif spec.definition_space:
            space = safetensors.numpy.load(spec.definition_space)
            encoder = load_encoder(config.definition_encoder or config.encoder)
            vectors = encode_more(texts, encoder, space, spec.constants.steps_per_unit)
        else:
            raise RaysrlError(f"frames: this model has no {DEFINITION_SPACE}; train it with frames")
        inventory, sizes = extend_inventory(spec.inventory, added), TableSizes(**spec.table_sizes)
        old = {name: tensors[STORED_AS + name] for name in ("of_sense", "of_roles", "learned_row")}
        more = len(inventory.senses) - sizes.senses
        new = {
            n: np.concatenate([t, np.zeros((more, *t.shape[1:]), t.dtype)]) for n, t in old.items()
        }
        point_at_definitions(
            new["of_sense"], new["of_roles"], inventory, added, texts, sizes.definitions
        )
        new["vectors"] = np.concatenate([tensors[STORED_AS + "vectors"], vectors])
        sizes = replace(sizes, senses=len(inventory.senses), definitions=len(new["vectors"]))
        changed = {STORED_AS + name: table for name, table in new.items()}
        return replace(spec, inventory=inventory, table_sizes=asdict(sizes)), changed

    def blank_network(self, spec: JointSpec) -> JointNetwork:
        """A network of the spec's shape, for weights to be loaded into."""
        sizes = TableSizes(**spec.table_sizes)
        encoder = blank_encoder(spec.encoder)
        shrink_to(encoder, spec.units)
        if spec.is_rounded:
            round_linears(encoder)
        return JointNetwork(encoder, spec.labels, sizes, spec.config, spec.constants)

    def learner(
        self, spec: JointSpec, network: JointNetwork, training: Sequence[GoldSentence]
    ) -> Learner:
        syntax = SyntaxLabels.of(training)
        measure = "head_f1" if spec.labels.heads_only else "span_f1"
        loss = JointLoss(network, syntax)
        marked = network.roles.marked and network.roles.marked.layers
        batcher = BatchMaker(spec, syntax)
        return Learner(batcher, loss, network.words.encoder, [measure], upper_layers=marked)

    def warm_start(
        self,
        config: JointConfig,
        spec: JointSpec,
        files: Mapping[str, bytes],
        training: Sequence[GoldSentence],
    ) -> tuple[JointSpec, JointNetwork]:
        """The bundle's model, with any senses, outputs and stages that the recipe adds."""
        config = _with_parser_decided(config, training)
        # How it decodes is kept too, unless the recipe says otherwise.
        unset = set(config.decoding_settings) - config.model_fields_set - {"decoding"}
        changed = config.model_dump(include=FREE_SETTINGS - unset)
        added = {"reads_particles": True, **dict.fromkeys(config.later_layers, True)}
        config = spec.config.model_copy(update=changed | added)
        sentences = [gold.sentence.frames for gold in training]
        labels = replace(
            spec.labels,
            bare_senses=bare_senses(list(chain(*sentences)), spec.labels.bare_senses),
            outputs={**coverage(sentences), **spec.labels.outputs},
        )
        inventory = inventory_with_uses(spec.inventory, training)
        sizes = spec.table_sizes | {"senses": len(inventory.senses)}
        spec = replace(
            spec,
            config=config,
            labels=labels,
            inventory=inventory,
            table_sizes=sizes,
            confidence=None,
        )
        network = self.blank_network(spec)
        # A part that the bundle lacks stays as it was made.
        stored = network.state_dict() | safetensors.torch.load(files[WEIGHTS])
        load_as_floats(network, stored)
        units = drop_dead_units(network.words.encoder)
        if config.train_in_int8:
            round_linears(network.words.encoder)
            load_as_floats(network, network.state_dict() | stored)
        common = _frequent_senses(training)
        numbers = [number for number, sense in enumerate(inventory.senses) if sense in common]
        sizes = sizes | {"frequent_senses": network.roles.definitions.start_learning(numbers)}
        return replace(
            spec, table_sizes=sizes, units=units, is_rounded=config.train_in_int8
        ), network

    def with_layers(
        self,
        config: JointConfig,
        spec: JointSpec,
        files: Mapping[str, bytes],
        layers: Sequence[str],
    ) -> tuple[JointSpec, JointNetwork]:
        """Adds the stages. Keeping the int8 scales keeps every other weight exactly."""
        if "syntax" not in (*layers, *spec.config.later_layers):
            raise RaysrlError("train_only: references need a parser, so train syntax too")
        changed = config.model_dump(include={"reference_floor", "dropout"})
        kept = spec.config.model_copy(
            update=changed | dict.fromkeys([*layers, "train_in_int8"], True)
        )
        return self.warm_start(kept, replace(spec, config=kept), files, ())

    def layer_learner(
        self, spec: JointSpec, network: JointNetwork, start: Completer, layers: Sequence[str]
    ) -> Learner:
        assert isinstance(start, JointPredictor)
        batcher = FrozenBatcher(spec, layers, start.word_vectors)
        measures = [_LAYER_MEASURES[layer] for layer in layers]
        return Learner(batcher, FrozenLoss(network, stages_of(layers)), None, measures)

    def export(
        self, spec: JointSpec, network: JointNetwork, typical: Sequence[Sentence]
    ) -> dict[str, bytes]:
        return export_files(spec, network, typical)


def _with_parser_decided(config: JointConfig, training: Sequence[GoldSentence]) -> JointConfig:
    """With `syntax: auto`, the model has a parser if the training data has trees."""
    if config.syntax != "auto":
        return config
    return config.model_copy(update={"syntax": any(gold.syntax for gold in training)})


def _frequent_senses(training: Sequence[GoldSentence]) -> set[str]:
    counts = Counter(f.sense for gold in training for f in gold.sentence.frames if f.kind)
    return {sense for sense, count in counts.items() if sense and count >= _FREQUENT_SENSE_COUNT}


BUILDER = JointBuilder()
