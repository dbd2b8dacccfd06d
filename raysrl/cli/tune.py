"""`raysrl tune`."""

from typing import Annotated

from typer import Argument

from raysrl.cli.terminal import say, show


def tune(
    space: Annotated[str, Argument(help="A built-in name, such as smoke, or a YAML file.")],
    overrides: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE...]")] = None,
) -> None:
    """Search a recipe's fields on Ray Tune, by their scores on dev. The same command resumes."""
    from raysrl.training.sweeps.space import load_space

    # A mistake is reported before the slow imports.
    loaded = load_space(space, overrides or ())

    from raysrl.cluster import tune as on_ray

    show(on_ray.tune(loaded, say))
