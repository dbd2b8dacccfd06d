"""Small models, trained in this process."""

import torch

from raysrl.training.assistants import load_assistants
from raysrl.training.data import load_data
from raysrl.training.finish import finished_bundle
from raysrl.training.loop import Training
from raysrl.training.recipe import load_recipe
from raysrl.training.start import untrained_model
from tests.support.environment import SCRATCH
from tests.support.stories import read_gold


def smoke_training(*overrides, recipe="smoke"):
    recipe = load_recipe(recipe, ["precision=fp32", *overrides])
    data, lexicon = load_data(recipe, read_gold)
    spec, network = untrained_model(recipe, data, lexicon, SCRATCH / "cache")
    assistants = load_assistants(recipe, spec.abilities)
    training = Training(recipe, spec, network, data, torch.device("cpu"), lambda line: None)
    return training, lambda last: finished_bundle(recipe, spec, data, last, assistants)


def smoke_bundle(*overrides, recipe="smoke"):
    training, finish = smoke_training(*overrides, recipe=recipe)
    *_, last = training.epochs()
    return finish(last)
