"""The model that a recipe starts from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from raysrl.annotation import GoldSentence
from raysrl.errors import RaysrlError
from raysrl.export.quantise import load_as_floats
from raysrl.inference.bundle import WEIGHTS, Bundle
from raysrl.lexicon import Lexicon
from raysrl.models.architectures import ARCHITECTURES
from raysrl.models.contract import Spec
from raysrl.models.joint.config import JointConfig
from raysrl.models.joint.labels import collect_labels
from raysrl.models.joint.spec import JointSpec
from raysrl.models.layers.encoder import layers_of
from raysrl.models.layers.feed_forward import drop_dead_units, feed_forward_blocks
from raysrl.training.data import TrainingData
from raysrl.training.recipe import Recipe

# The weights do not depend on these.
_FREE_SETTINGS = ("dropout", "reach", "particle_shift", "argument_floor")


def untrained_model(
    recipe: Recipe, data: TrainingData, lexicon: Lexicon, cache: Path
) -> tuple[Spec, Any]:
    training = data.all_training()
    if not any(gold.sentence.frames or gold.rated_pairs for gold in training):
        raise RaysrlError(f"train: {', '.join(recipe.train)} marks no predicates")
    torch.manual_seed(recipe.seed)
    if data.start:
        spec, network = _continued(recipe, data.start, training)
    else:
        architecture = ARCHITECTURES[recipe.architecture]
        spec, network = architecture.build(recipe.model, lexicon, training, cache)
    learner = spec.learner(network, training)
    for measure in learner.measures:
        if not _marks(data.dev, measure):
            raise RaysrlError(f"dev: {recipe.dev} does not mark what {measure} is scored on")
    if recipe.epochs <= learner.preparing_epochs:
        first = f"its first {learner.preparing_epochs} only prepare this model"
        raise RaysrlError(f"epochs: {recipe.epochs} are too few, since {first}")
    if recipe.prune and not (learner.encoder and feed_forward_blocks(learner.encoder)):
        raise RaysrlError(f"prune: {recipe.model.encoder} has no plain feed-forward blocks; use 0")
    layers = len(layers_of(learner.encoder)) if learner.encoder else 0
    if recipe.freeze_layers > layers:
        raise RaysrlError(f"freeze_layers: {recipe.model.encoder} has only {layers} to train")
    return spec, network


def _continued(recipe: Recipe, start: Bundle, training: Sequence[GoldSentence]) -> tuple[Spec, Any]:
    """The bundle keeps its senses, roles and properties, whatever the data has."""
    spec, config = start.spec, recipe.model
    if not isinstance(spec, JointSpec) or not isinstance(config, JointConfig):
        raise RaysrlError("start_from: only a joint model trains on from a joint bundle")
    if recipe.frames or start.lexicon:
        raise RaysrlError("start_from: cannot go with your own frames, in the recipe or the bundle")
    for name, value in spec.config:
        if name not in _FREE_SETTINGS and getattr(config, name) != value:
            raise RaysrlError(f"model.{name}: must be {value}, as in {recipe.start_from}")
    bare = collect_labels(training, config.rating_threshold).bare_senses
    labels = replace(spec.labels, bare_senses=bare)
    spec = replace(spec, config=config, labels=labels, confidence=None)
    network = spec.blank_network()
    load_as_floats(network, safetensors.torch.load(start.files[WEIGHTS]))
    return replace(spec, units=drop_dead_units(network.words.encoder)), network


def _marks(dev: Sequence[GoldSentence], measure: str) -> bool:
    frames = [frame for gold in dev for frame in gold.sentence.frames]
    if measure == "proto_role_f1":
        return any(gold.rated_pairs for gold in dev)
    if measure == "sense_accuracy":
        return any(frame.sense for frame in frames)
    heads = [argument.head for frame in frames for argument in frame.arguments]
    return any(head is not None for head in heads) if measure == "head_f1" else bool(heads)
