"""Small models, trained in this process."""

import torch

from raysrl.models.joint.build import build_model
from raysrl.training.data import load_data
from raysrl.training.finish import finished_bundle
from raysrl.training.loop import Training
from raysrl.training.recipe import load_recipe
from tests.support.environment import SCRATCH


def smoke_training(*overrides):
    recipe = load_recipe("smoke", ["precision=fp32", *overrides])
    data, lexicon = load_data(recipe)
    torch.manual_seed(recipe.seed)
    schema, network = build_model(recipe.model, lexicon, data.all_training(), SCRATCH / "cache")
    training = Training(recipe, schema, network, data, torch.device("cpu"), lambda line: None)
    return training, lambda checkpoint: finished_bundle(recipe, schema, data, checkpoint)


def smoke_bundle(*overrides):
    training, finish = smoke_training(*overrides)
    *_, last = training.epochs()
    return finish(last)
