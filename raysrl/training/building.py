"""Builds a model on the machine that has the cache, with all of that machine's cores."""

import torch

from raysrl.annotations.corpus.store import home
from raysrl.core.lexicon import Lexicon
from raysrl.inference.labeler import usable_cores
from raysrl.models.contract import Spec
from raysrl.training.data import TrainingData
from raysrl.training.recipe import Recipe
from raysrl.training.start import untrained_model


def built_on_every_core(
    recipe: Recipe, data: TrainingData, lexicon: Lexicon
) -> tuple[Spec, torch.nn.Module]:
    """The untrained model. A submitted job has `OMP_NUM_THREADS=1`, which this overrides."""
    torch.set_num_threads(usable_cores())
    return untrained_model(recipe, data, lexicon, home() / "cache")
