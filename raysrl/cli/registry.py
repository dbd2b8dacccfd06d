"""`raysrl register`, `raysrl promote` and `raysrl rollback`."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from raysrl.api import locate
from raysrl.cli.options import MODEL_HELP, DryRun
from raysrl.cli.terminal import show

_Name = Annotated[str, Option(help="The registered model's name in MLflow.")]


def register(
    model: Annotated[str | None, Argument(metavar="[M]", help=MODEL_HELP)] = None,
    name: _Name = "raysrl",
) -> None:
    """Add a bundle to MLflow's registry as a new version."""
    from raysrl.registry import promotion
    from raysrl.registry.versions import RegisteredModel

    registered = RegisteredModel(name)
    show(f"Registered as {registered.uri(promotion.register(registered, locate(model)))}")


def promote(
    version: Annotated[str, Argument(help="A version's number, or latest.")],
    data: Annotated[str, Option(help="A split, or a file or folder of gold.")] = "ewt:gate",
    metric: Annotated[str, Option(help="The measure that must be better.")] = "span_f1",
    tolerance: Annotated[
        list[str] | None, Option(metavar="MEASURE=X", help="How far it may fall. Repeatable.")
    ] = None,
    force: Annotated[
        str | None, Option(metavar="REASON", help="Promote whatever the scores, and record why.")
    ] = None,
    dry_run: DryRun = False,
    name: _Name = "raysrl",
) -> None:
    """Make a version the champion, if it beats the present one."""
    from raysrl.registry import promotion
    from raysrl.registry.gate import Rules
    from raysrl.registry.versions import RegisteredModel

    if force is not None and (not force.strip() or force.startswith("--")):
        raise BadParameter("give the reason, which is recorded", param_hint="--force")
    rules = Rules(metric, dict(map(_tolerance, tolerance or ())))
    model = RegisteredModel(name)
    promotion.promote(
        model, model.resolve(version), data, rules, dry_run=dry_run, forced_because=force, say=show
    )


def rollback(dry_run: DryRun = False, name: _Name = "raysrl") -> None:
    """Restore the previous champion."""
    from raysrl.registry import promotion
    from raysrl.registry.versions import RegisteredModel

    promotion.roll_back(RegisteredModel(name), dry_run=dry_run, say=show)


def _tolerance(setting: str) -> tuple[str, float]:
    measure, _, value = setting.partition("=")
    try:
        return measure, float(value)
    except ValueError:
        raise BadParameter(f"{setting} is not like speed=0.5", param_hint="--tolerance") from None
