"""AdamW, with a peak learning rate for each part of a model."""

import torch

from raysrl.models.contract import Learner
from raysrl.models.layers.encoder import layers_of
from raysrl.training.recipe import Recipe


def make_optimiser(learner: Learner, recipe: Recipe) -> torch.optim.Optimizer:
    rates = _encoder_rates(learner, recipe)
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for parameter in learner.loss.parameters():
        if parameter.requires_grad:
            rate = rates.get(parameter, recipe.learning_rate)
            decay = recipe.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "peak": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ],
        betas=(0.9, recipe.adam_beta2),
        fused=True,
    )


def _encoder_rates(learner: Learner, recipe: Recipe) -> dict[torch.nn.Parameter, float]:
    if not learner.encoder:
        return {}
    layers, top = layers_of(learner.encoder), recipe.encoder_learning_rate
    rates = dict.fromkeys(learner.encoder.parameters(), top * recipe.layer_decay ** len(layers))
    for depth, layer in enumerate(reversed(layers)):
        rates |= dict.fromkeys(layer.parameters(), top * recipe.layer_decay**depth)
    if learner.upper_layers:
        rates |= dict.fromkeys(learner.upper_layers.parameters(), top)
    return rates
