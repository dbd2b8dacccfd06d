"""Writes docs/commands.md from the commands' own help. Run it after changing a command."""

import re
from collections.abc import Iterator
from pathlib import Path

import typer.main
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from raysrl.cli.main import _app

PAGE = Path(__file__).parent.parent / "docs/commands.md"
_OPENING = """\
# Commands

<!-- Written by scripts/write_command_reference.py. Change the commands' help, and run it. -->

`raysrl COMMAND --help` prints the same. All commands share the [exit codes](using.md#the-shell).
"""


def reference() -> str:
    commands = dict(_commands(typer.main.get_group(_app), "raysrl"))
    contents = [
        (f"[`{name}`](#{name.replace(' ', '-')})", command.get_short_help_str(200))
        for name, command in commands.items()
    ]
    sections = [_section(name, command) for name, command in commands.items()]
    return "\n".join([_OPENING, _table(("Command", "Does"), contents), *sections])


def _commands(group: TyperGroup, name: str) -> Iterator[tuple[str, TyperCommand]]:
    for word, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from _commands(command, f"{name} {word}")
        elif isinstance(command, TyperCommand):
            yield f"{name} {word}", command


def _section(name: str, command: TyperCommand) -> str:
    context = command.context_class(command, info_name=name)
    usage = " ".join([name, *command.collect_usage_pieces(context)])
    example = (command.epilog or "").partition("Example: ")[2]
    parameters = [each for each in command.params if isinstance(each, TyperArgument | TyperOption)]
    records = filter(None, (each.get_help_record(context) for each in parameters))
    rows = [(f"`{' '.join(spelling.split())}`", _prose(meaning)) for spelling, meaning in records]
    return "\n".join(
        [
            f"## {name}\n",
            f"{_prose(command.help or '')}\n",
            f"```text\n{usage}\n```\n",
            *[_table(("Argument or option", "Meaning"), rows)] * bool(rows),
            f"Example: `{example}`\n",
        ]
    )


def _prose(text: str) -> str:
    """On one line, with Markdown's marks escaped outside code spans."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = (re.sub(r"([*<\[\]])", r"\\\1", part) for part in parts[::2])
    return "`".join(parts)


def _table(heading: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (heading, *rows)]
    lines.insert(1, "--- | ---")
    return "".join(f"| {line} |\n" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
