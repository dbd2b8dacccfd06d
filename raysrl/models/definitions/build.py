"""An untrained PSD, AC or ACD model, fitted to its lexicon and training data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from raysrl.core.annotation import NUMBERED_ROLES, Frame, GoldSentence, base_role
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon
from raysrl.models.builder import Builder
from raysrl.models.contract import Arrays, Learner
from raysrl.models.definitions.config import DefinitionsConfig
from raysrl.models.definitions.examples import CORE_LABELS
from raysrl.models.definitions.network import DefinitionsLoss, DefinitionsNetwork
from raysrl.models.definitions.shuffling import with_shuffled_definitions
from raysrl.models.definitions.spec import DefinitionsSpec
from raysrl.models.definitions.targets import ExampleBatcher, sense_number
from raysrl.models.layers.encoder import blank_encoder, describe_encoder, load_encoder
from raysrl.models.senses.build import build_inventory, extend_inventory

_MEASURES = {"none": "sense_accuracy", "heads": "head_f1", "spans": "span_f1"}


class DefinitionsBuilder(Builder[DefinitionsConfig, DefinitionsSpec, DefinitionsNetwork]):
    def build(
        self,
        config: DefinitionsConfig,
        lexicon: Lexicon,
        training: Sequence[GoldSentence],
        cache: Path,
    ) -> tuple[DefinitionsSpec, DefinitionsNetwork]:
        frames = [frame for gold in training for frame in gold.sentence.frames]
        _check_learnable(config, lexicon, training, frames)
        if config.shuffled:
            lexicon = with_shuffled_definitions(lexicon, torch.initial_seed())
        encoder = load_encoder(config.encoder)
        spec = DefinitionsSpec(
            config,
            _labels(config, frames),
            any(a.head == frame.predicate for frame in frames for a in frame.arguments),
            build_inventory(lexicon, training),
            lexicon,
            encoder.tokenizer_json,
            encoder.unknown_piece,
            describe_encoder(encoder.module),
        )
        return spec, DefinitionsNetwork(encoder.module, len(spec.labels), config)

    def blank_network(self, spec: DefinitionsSpec) -> DefinitionsNetwork:
        return DefinitionsNetwork(blank_encoder(spec.encoder), len(spec.labels), spec.config)

    def learner(
        self, spec: DefinitionsSpec, network: DefinitionsNetwork, training: Sequence[GoldSentence]
    ) -> Learner:
        measure = _MEASURES[spec.abilities.arguments]
        loss = DefinitionsLoss(network)
        return Learner(ExampleBatcher(spec), loss, network.classify.encoder, [measure])

    def with_rolesets(
        self, spec: DefinitionsSpec, added: Lexicon, tensors: Arrays
    ) -> tuple[DefinitionsSpec, Arrays]:
        inventory = extend_inventory(spec.inventory, added)
        return replace(spec, inventory=inventory, lexicon={**spec.lexicon, **added}), {}


def _labels(config: DefinitionsConfig, frames: Sequence[Frame]) -> list[str]:
    if config.task == "psd":
        return sorted({sense_number(frame.sense) for frame in frames if frame.sense})
    roles = sorted({argument.role for frame in frames for argument in frame.arguments})
    if config.task == "ac":
        return roles
    return [*CORE_LABELS, *(role for role in roles if base_role(role) not in NUMBERED_ROLES)]


def _check_learnable(
    config: DefinitionsConfig,
    lexicon: Lexicon,
    training: Sequence[GoldSentence],
    frames: Sequence[Frame],
) -> None:
    heads = [argument.head for frame in frames for argument in frame.arguments]
    if config.task != "ac" and not any(frame.sense for frame in frames):
        raise RaysrlError(f"model.task: {config.task} needs senses, and train marks none")
    if config.task == "acd" and not lexicon:
        raise RaysrlError("frames: acd needs frame files; name their folder, or frames:lexicon")
    if config.task == "psd":
        return
    if config.arguments == "heads" and all(head is None for head in heads):
        raise RaysrlError("model.arguments: train marks no heads; use spans")
    if config.arguments == "spans" and not any(gold.marks_spans for gold in training):
        raise RaysrlError("model.arguments: train marks no spans; use heads")


BUILDER = DefinitionsBuilder()
