"""The `raysrl` command. Subcommands import what they need late, so that `parse` starts fast."""

import logging
import signal
import sys
from collections.abc import Sequence
from types import FrameType

import typer

from raysrl.cli import data, evaluate, experiment, label, parse, registry, score, train, tune
from raysrl.cli.terminal import say
from raysrl.errors import RaysrlError

_STYLE = {"no_args_is_help": True, "rich_markup_mode": None, "pretty_exceptions_enable": False}
_app = typer.Typer(help="Who did what to whom, in English text.", add_completion=False, **_STYLE)  # type: ignore[arg-type]
_data = typer.Typer(help="The open corpus.", **_STYLE)  # type: ignore[arg-type]
_data.command()(data.fetch)
_data.command()(data.spr)
_app.add_typer(_data, name="data")
for _command in (
    *(parse.parse, label.label, label.status, train.train, evaluate.evaluate),
    *(
        tune.tune,
        score.score,
        experiment.experiment,
        registry.register,
        registry.promote,
        registry.rollback,
    ),
):
    _app.command()(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    # An exception unwinds, and so gives back the output's lease and stops Ray.
    signal.signal(signal.SIGTERM, _exit_on_signal)
    logging.getLogger("raysrl").addHandler(logging.StreamHandler())
    logging.getLogger("raysrl").propagate = False
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    try:
        _app(arguments, prog_name="raysrl")
    except RaysrlError as error:
        say(f"raysrl: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"raysrl: {error.filename or 'system error'}: {error.strerror or error}")
        sys.exit(1)


def _exit_on_signal(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)
