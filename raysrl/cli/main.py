"""The `raysrl` command. Subcommands import what they need late, so that `parse` starts fast."""

import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

import typer

from raysrl.cli import data, evaluate, export, label, parse, registry, score, search, select, train
from raysrl.cli.terminal import RedactingStream, say
from raysrl.core.environment import sleeping_threads
from raysrl.core.errors import RaysrlError, naming_missing_packages

_STYLE: dict[str, Any] = {
    "no_args_is_help": True,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
}
# The backspace keeps the line from being wrapped.
_EXAMPLE = "\b\nExample: raysrl "
_app = typer.Typer(
    help="Who did what to whom, in English text.",
    epilog=_EXAMPLE + 'parse "The boy broke the window."',
    add_completion=False,
    **_STYLE,
)
_data = typer.Typer(help="Gold data to train on.", epilog=_EXAMPLE + "data fetch", **_STYLE)
_app.add_typer(_data, name="data")
for _group, _command, _example in (
    (_app, parse.parse, 'parse --format html "The boy broke the window."'),
    (_app, label.label, "label s3://corpus/input --output s3://corpus/silver"),
    (_app, label.status, "status s3://corpus/silver"),
    (_app, search.search, "search silver --verb acquire --count agent,patient"),
    (_app, export.report, "report s3://corpus/silver --output report.html"),
    (_app, export.export, "export silver --format csv --role ARG0 --output agents.csv"),
    (_app, select.select, "select silver --count 100 --output todo.frames"),
    (_app, train.train, "train starter epochs=4"),
    (_app, train.tune, "tune gru-width seeds=3"),
    (_app, train.experiment, "experiment zhang sizes.100.seeds=5"),
    (_app, evaluate.evaluate, "evaluate ewt:dev --predicates gold --errors errors.html"),
    (_app, score.score, "score gold.conll09 system.conll09"),
    (_app, registry.register, "register s3://models/bundle"),
    (_app, registry.promote, "promote latest --dry-run"),
    (_app, registry.rollback, "rollback --dry-run"),
    (_data, data.fetch, "data fetch"),
    (_data, data.text, "data text frames:examples"),
    (_data, data.spr, "data spr spr1.tsv --treebank wsj --output spr1"),
):
    _group.command(epilog=_EXAMPLE + _example)(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    sys.stderr = RedactingStream(sys.stderr)
    # PyTorch's idle threads would spin, which beside one busy process makes training crawl.
    os.environ.update(sleeping_threads())
    # SIGTERM raises SystemExit, so that the output's lease is released and Ray is stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    logging.getLogger("raysrl").addHandler(logging.StreamHandler())
    logging.getLogger("raysrl").propagate = False
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    try:
        with naming_missing_packages():
            _app(arguments, prog_name="raysrl")
    except RaysrlError as error:
        say(f"raysrl: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"raysrl: {error.filename or 'system error'}: {error.strerror or error}")
        sys.exit(1)
