"""Options that several commands take."""

from typing import Annotated, Literal

from typer import Option

MODEL_HELP = "A bundle folder, s3://... or models:/raysrl@champion. Default: the starter model."

Model = Annotated[str | None, Option(metavar="M", help=MODEL_HELP)]
Frames = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="Frame files whose senses the model is to know too. Repeatable."),
]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto uses a GPU if there is one.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")]
