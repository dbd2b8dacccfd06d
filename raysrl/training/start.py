"""The model that a recipe starts from."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from raysrl.annotations.corpus.splits import load_lexicon
from raysrl.annotations.corpus.store import home
from raysrl.core.annotation import GoldSentence
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import make_predictor, usable_cores
from raysrl.inference.new_frames import with_rolesets
from raysrl.models.architectures import ARCHITECTURES, architecture_of
from raysrl.models.contract import Learner, Spec
from raysrl.models.layers.encoder import layers_of
from raysrl.training.data import TrainingData
from raysrl.training.pruning import plan_pruning
from raysrl.training.recipe import Recipe


def untrained_model(
    recipe: Recipe, data: TrainingData, lexicon: Lexicon, cache: Path
) -> tuple[Spec, nn.Module]:
    training = data.all_training()
    if not (recipe.train_only or any(g.sentence.frames or g.rated_pairs for g in training)):
        raise RaysrlError(f"train: {', '.join(recipe.train)} marks no predicates")
    torch.manual_seed(recipe.seed)
    if data.start:
        spec, network = _warm_start(recipe, data.start, training)
    else:
        architecture = ARCHITECTURES[recipe.architecture]
        spec, network = architecture.builder.build(recipe.model, lexicon, training, cache)
    _check_layers(recipe, spec, data)
    learner = learner_of(recipe, spec, network, data)
    for measure in learner.measures:
        if not _marks(data.dev, measure):
            raise RaysrlError(f"dev: {data.dev_name} does not mark what {measure} is scored on")
    if recipe.epochs <= learner.preparing_epochs:
        first = f"its first {learner.preparing_epochs} only prepare this model"
        raise RaysrlError(f"epochs: {recipe.epochs} are too few, since {first}")
    layers = len(layers_of(learner.encoder)) if learner.encoder else 0
    if recipe.freeze_layers > layers:
        raise RaysrlError(f"freeze_layers: {recipe.model.encoder} has only {layers} to train")
    plan_pruning(recipe, learner.encoder)
    return spec, network


def built_on_every_core(
    recipe: Recipe, data: TrainingData, lexicon: Lexicon
) -> tuple[Spec, nn.Module]:
    """The untrained model. A submitted job has `OMP_NUM_THREADS=1`, which this overrides."""
    torch.set_num_threads(usable_cores())
    return untrained_model(recipe, data, lexicon, home() / "cache")


def learner_of(recipe: Recipe, spec: Spec, network: nn.Module, data: TrainingData) -> Learner:
    builder = architecture_of(spec).builder
    if not (recipe.train_only and data.start):
        return builder.learner(spec, network, data.all_training())
    start = make_predictor(data.start, device="cpu")
    return builder.layer_learner(spec, network, start, recipe.train_only)


def _check_layers(recipe: Recipe, spec: Spec, data: TrainingData) -> None:
    """Refuse to add a stage that nothing would train, since it would answer at random."""
    kept = data.start.spec.abilities.layers if data.start else ()
    for layer in spec.abilities.layers:
        is_learned = layer not in kept or layer in recipe.train_only
        if is_learned and not _marks(data.all_training(), layer):
            raise RaysrlError(f"train: {', '.join(recipe.train)} marks no {layer}; add gum:train")


def _warm_start(
    recipe: Recipe, start: Bundle, training: Sequence[GoldSentence]
) -> tuple[Spec, nn.Module]:
    if (other := start.spec.architecture) != recipe.architecture:
        raise RaysrlError(f"start_from: a {recipe.architecture} model cannot go on from {other}")
    if recipe.frames:
        start = with_rolesets(start, load_lexicon(recipe.frames))
    builder = ARCHITECTURES[other].builder
    if recipe.train_only:
        return builder.with_layers(recipe.model, start.spec, start.files, recipe.train_only)
    return builder.warm_start(recipe.model, start.spec, start.files, training)


def _marks(golds: Sequence[GoldSentence], wanted: str) -> bool:
    """Whether they have labels for a measure, or for a layer of a sentence."""
    frames = [frame for gold in golds for frame in gold.sentence.frames]
    if wanted == "proto_role_f1":
        return any(gold.rated_pairs for gold in golds)
    if wanted in ("syntax", "syntax_las"):
        return any(gold.syntax for gold in golds)
    if wanted in ("references", "reference_f1"):
        return any(gold.mentions for gold in golds)
    if wanted == "sense_accuracy":
        return any(frame.sense for frame in frames)
    heads = [argument.head for frame in frames for argument in frame.arguments]
    return any(head is not None for head in heads) if wanted == "head_f1" else bool(heads)
