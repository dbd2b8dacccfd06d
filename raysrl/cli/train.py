"""`raysrl train`."""

from typing import Annotated

from typer import Argument

from raysrl.cli.terminal import show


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
    from raysrl.training.recipe import load_recipe, site_overrides

    arguments = list(arguments or ())
    is_named = arguments and ("=" not in arguments[0] or arguments[0].endswith((".yaml", ".yml")))
    name = arguments.pop(0) if is_named else None
    overrides = [*site_overrides(), *arguments]
    # A mistake is reported before the slow imports.
    recipe = load_recipe(name or "starter", overrides)

    from raysrl.cluster import train as on_ray
    from raysrl.training.comparison import report

    bundle, data = on_ray.train(recipe, show) if name else on_ray.train_by_default(overrides, show)
    if data.start and data.general:
        show("\n".join(["", *report(data.start, bundle, data)]))
