"""`raysrl experiment`."""

from typing import Annotated

from typer import Argument, Option

from raysrl.cli.terminal import say, show


def experiment(
    name: Annotated[str, Argument(help="A built-in name, such as smoke, or a YAML file.")],
    overrides: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE...]")] = None,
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
