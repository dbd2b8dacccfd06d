"""`raysrl export` and `raysrl report`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from raysrl.cli.options import Kinds, MinScore, Roles, Senses, selection_of
from raysrl.cli.terminal import result_stream
from raysrl.errors import RaysrlError
from raysrl.formats.catalogue import FormatName
from raysrl.storage.addresses import address_of

if TYPE_CHECKING:
    from raysrl.silver.reading import Silver

_Source = Annotated[str, Argument(metavar="OUT", help="What `raysrl label` wrote.")]
_Target = Annotated[str | None, Option(metavar="FILE", help="Local or s3://. Default: print it.")]


def export(
    source: _Source,
    format: Annotated[
        Literal[FormatName, "csv", "parquet"],
        Option(help="csv and parquet have a row per argument."),
    ],
    output: _Target = None,
    kind: Kinds = None,
    sense: Senses = None,
    role: Roles = None,
    min_score: MinScore = 0,
) -> None:
    """Write labelled sentences in another format."""
    from raysrl.silver.export import export as write

    selection = selection_of(kind, sense, role, min_score)
    if format == "parquet" and not output:
        raise BadParameter("parquet needs a file", param_hint="--output")
    silver = _opened(source, output)
    with result_stream(output) as stream:
        write(silver, format, selection, stream)


def report(source: _Source, output: _Target = None) -> None:
    """Write an HTML page about a labelled corpus."""
    from raysrl.silver.overview import overview_page

    page = overview_page(_opened(source, output))
    with result_stream(output) as stream:
        stream.write(page.encode())


def _opened(source: str, output: str | None) -> "Silver":
    from raysrl.silver.output import Output
    from raysrl.silver.reading import Silver

    if output and f"{address_of(output)}/".startswith(f"{address_of(source)}/"):
        raise RaysrlError(f"--output: within {source}, it would be read as silver data")
    return Silver(Output(address_of(source)))
