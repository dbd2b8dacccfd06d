"""What a site sets for all its runs, and where their results go."""

import os
import shlex
from typing import Any

from raysrl.core.errors import RaysrlError
from raysrl.training.recipe import TEXT_KEYS, Recipe
from raysrl.training.settings import split_override

_SITE_OVERRIDES = "RAYSRL_TRAIN_OVERRIDES"


def site_overrides() -> list[str]:
    try:
        return shlex.split(os.environ.get(_SITE_OVERRIDES, ""))
    except ValueError as error:
        raise RaysrlError(f"{_SITE_OVERRIDES}: {error}") from None


def site_placement() -> dict[str, Any]:
    """The site's overrides that hold for the trials of sweeps and experiments too."""
    overrides = dict(split_override(text, TEXT_KEYS) for text in site_overrides())
    return {key: overrides[key] for key in ("storage", "gpus_per_worker") if key in overrides}


def results_folder(recipe: Recipe, name: str) -> str:
    """Where results go: under the recipe's storage if it names one, or the working folder."""
    is_default = recipe.storage == Recipe.model_fields["storage"].default
    return name if is_default else f"{recipe.storage.rstrip('/')}/{name}"
