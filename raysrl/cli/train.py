"""`raysrl train`."""

import os
import shlex
from typing import Annotated

from typer import Argument

from raysrl.cli.terminal import show
from raysrl.errors import RaysrlError

_SITE_OVERRIDES = "RAYSRL_TRAIN_OVERRIDES"


def train(
    arguments: Annotated[
        list[str] | None,
        Argument(
            metavar="[RECIPE] [KEY=VALUE...]",
            help="A built-in name or a YAML file. Default: base with GPUs, else starter.",
        ),
    ] = None,
) -> None:
    """Train a model on Ray Train, and register it in MLflow. The same command resumes."""
    from raysrl.training.recipe import load_recipe

    arguments = list(arguments or ())
    is_named = arguments and ("=" not in arguments[0] or arguments[0].endswith((".yaml", ".yml")))
    name = arguments.pop(0) if is_named else None
    try:
        overrides = [*shlex.split(os.environ.get(_SITE_OVERRIDES, "")), *arguments]
    except ValueError as error:
        raise RaysrlError(f"{_SITE_OVERRIDES}: {error}") from None
    # A mistake is reported before the slow imports.
    recipe = load_recipe(name or "starter", overrides)

    from raysrl.cluster import train as on_ray

    if name:
        on_ray.train(recipe, show)
    else:
        on_ray.train_by_default(overrides, show)
