"""`raysrl train`."""

import json
from typing import Annotated

from typer import Argument

from raysrl.cli.options import AsJson
from raysrl.cli.terminal import say, show


def train(
    arguments: Annotated[
        list[str] | None,
        Argument(
            metavar="[RECIPE] [KEY=VALUE...]",
            help="A built-in name or a YAML file. Default: base with GPUs, else starter.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train a model on Ray Train, and register it in MLflow. The same command resumes."""
    from raysrl.training.recipe import load_recipe
    from raysrl.training.site import site_overrides

    arguments = list(arguments or ())
    is_named = arguments and ("=" not in arguments[0] or arguments[0].endswith((".yaml", ".yml")))
    name = arguments.pop(0) if is_named else None
    overrides = [*site_overrides(), *arguments]
    # A mistake is reported before the slow imports.
    recipe = load_recipe(name or "starter", overrides)

    from raysrl.cluster import train as on_ray

    tell = say if as_json else show
    trained = on_ray.train(recipe, tell) if name else on_ray.train_by_default(overrides, tell)
    if as_json:
        print(json.dumps(trained._asdict(), indent=1))
