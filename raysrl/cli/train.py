"""`raysrl train`, `raysrl tune` and `raysrl experiment`."""

import json
from typing import Annotated

from typer import Argument, Option

from raysrl.cli.options import AsJson
from raysrl.cli.terminal import say, show

_Name = Annotated[str, Argument(help="A built-in name, such as smoke, or a YAML file.")]
_Overrides = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE...]")]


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


def tune(space: _Name, overrides: _Overrides = None) -> None:
    """Search a recipe's fields on Ray Tune, by their scores on dev. The same command resumes."""
    from raysrl.training.sweeps.space import load_space

    # A mistake is reported before the slow imports.
    loaded = load_space(space, overrides or ())

    from raysrl.cluster import tune as on_ray

    show(on_ray.tune(loaded, say))


def experiment(
    name: _Name,
    overrides: _Overrides = None,
    report_only: Annotated[
        bool, Option("--report-only", help="Report the finished trials, and train nothing.")
    ] = False,
) -> None:
    """Run a paper's grid on Ray, and write its tables and plots. The same command resumes."""
    from raysrl.training.experiments.grid import load_experiment

    # A mistake is reported before the slow imports.
    (loaded := load_experiment(name, overrides or ())).trials()

    from raysrl.cluster.experiment import ExperimentRun

    run = ExperimentRun(loaded, say)
    if not report_only:
        run.run()
    show(run.report())
