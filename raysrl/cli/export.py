"""`raysrl export` and `raysrl report`."""

import functools
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast, get_args

from typer import Argument, BadParameter, Option

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.annotations.formats.catalogue import FormatName
from raysrl.cli.options import Kinds, MinFactuality, MinScore, Roles, Senses, Statuses, selection_of
from raysrl.cli.terminal import result_stream, say
from raysrl.core.errors import RaysrlError, RefusedError
from raysrl.core.wording import counted
from raysrl.events import has_ratings
from raysrl.files.storage.addresses import address_of, store_of

if TYPE_CHECKING:
    from raysrl.silver.contents import Contents
    from raysrl.silver.reading import Silver

_Format = Literal[FormatName, "csv", "parquet"]
Source = Annotated[str, Argument(metavar="OUT", help="What `raysrl label` wrote.")]
Target = Annotated[str | None, Option(metavar="FILE", help="Local or s3://. Default: print it.")]
Aliases = Annotated[
    str | None, Option(metavar="FILE", help="A CSV or TSV of two columns: an alias, and its name.")
]


def export(
    source: Source,
    format: Annotated[
        _Format | None,
        Option(help="Default: the file's ending, parquet in a folder, or csv. Those two are flat."),
    ] = None,
    rows: Annotated[
        Literal["arguments", "events", "triples"], Option(help="What a flat table has a row for.")
    ] = "arguments",
    output: Annotated[
        str | None,
        Option(metavar="PATH", help="A file, or FOLDER/ for a file a part. Default: print it."),
    ] = None,
    kind: Kinds = None,
    sense: Senses = None,
    role: Roles = None,
    min_score: MinScore = 0,
    min_factuality: MinFactuality = None,
    status: Statuses = None,
    partial: Annotated[
        bool, Option("--partial", help="Export what an unfinished output holds so far.")
    ] = False,
) -> None:
    """Write labelled sentences, or their events or triples, in another format."""
    from raysrl.cluster.executor import PartExecutor
    from raysrl.queries.verbs import check_senses, unknown_senses
    from raysrl.silver.annotation_export import AnnotationExport
    from raysrl.silver.export import Export, export_to_folder, export_to_stream
    from raysrl.silver.flat_tables import FlatExport

    selection = selection_of(kind, sense, role, min_score, min_factuality, status)
    is_folder = output is not None and (output.endswith("/") or Path(output).is_dir())
    format = format or _usual_format(output, is_folder)
    if format == "parquet" and not output:
        raise BadParameter("parquet needs a file", param_hint="--output")
    if rows != "arguments" and format not in ("csv", "parquet"):
        raise BadParameter(f"{rows} need --format csv or parquet", param_hint="--rows")
    silver = _opened(source, None if is_folder else output)
    if missing := silver.contents.missing:
        unfinished = f"{source} is not whole: {'; '.join(missing)}"
        if not partial:
            remedy = "Run `raysrl label` again to finish it, or pass --partial for what is there"
            raise RefusedError(f"{unfinished}. {remedy}")
        say(unfinished)
    if unknown_senses(selection.senses):
        # The model may have had frames of its own, and a word outside the lexicon has a lemma.
        check_senses(selection.senses, silver.senses_and_lemmas())
    if min_factuality is not None:
        selection.check_rated(has_ratings(row.sentence for row in silver.rows(proto_roles=False)))
    # The other formats show no role names, and should not ask for them to be fetched.
    lexicon = (format in ("csv", "parquet", "frames") and lexicon_if_fetched()) or {}
    exported: Export
    if format == "csv" or format == "parquet":
        exported = FlatExport(silver, format, rows, selection, lexicon)
    else:
        exported = AnnotationExport(silver, format, selection, lexicon)
    if output and is_folder:
        _check_folder(silver.contents, folder := address_of(output), exported.ending)
        with PartExecutor([silver.output.address, folder], say) as execute:
            files = export_to_folder(silver, exported, folder, execute)
        say(f"Wrote {counted(len(files), 'file')} to {output}")
    else:
        with PartExecutor([silver.output.address], say) as execute, result_stream(output) as stream:
            export_to_stream(silver, exported, stream, execute)


def report(
    source: Source,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Compare the groups that this kept column makes.")
    ] = None,
    aliases: Aliases = None,
    output: Target = None,
) -> None:
    """Write an HTML page on what a labelled corpus says."""
    from raysrl.cluster.executor import PartExecutor
    from raysrl.queries.aliases import read_aliases
    from raysrl.queries.database import answered
    from raysrl.queries.report import report_page

    address = _opened(source, output).output.address
    groups, lexicon = read_aliases(aliases) if aliases else {}, lexicon_if_fetched() or {}
    with PartExecutor([address], say) as execute:
        write = functools.partial(report_page, by=by, lexicon=lexicon, execute=execute)
        page = answered(write, address, groups, execute, say)
    with result_stream(output) as stream:
        stream.write(page.encode())


def _usual_format(output: str | None, is_folder: bool) -> _Format:
    ending = "parquet" if is_folder else Path(output).suffix[1:].lower() if output else "csv"
    if ending not in get_args(_Format):
        raise BadParameter(f"give one, since {output} does not end in one", param_hint="--format")
    return cast(_Format, ending)


def _opened(source: str, output: str | None) -> "Silver":
    from raysrl.silver.output import Output
    from raysrl.silver.reading import Silver

    silver = Silver(Output(address_of(source)))
    if output:
        check_target(silver.contents, output)
    return silver


def _check_folder(contents: "Contents", folder: str, ending: str) -> None:
    """Refuse a folder whose files would be read as silver data, or labelled as inputs."""
    from raysrl.labelling.scopes import covers
    from raysrl.silver.manifest import MANIFEST

    store = store_of(folder)
    if f"{folder}/".startswith(f"{contents.address}/") or store.find(f"{folder}/{MANIFEST}"):
        raise RaysrlError(f"--output: in {folder}, the files would be read as silver data")
    if store.find(folder):
        raise RaysrlError(f"--output: {folder} is a file; name a folder")
    if any(
        covers(i.scope, f"{folder}/export-0{ending}") for i in contents.manifest.inputs.values()
    ):
        cause = "the next `raysrl label` would take the files for inputs; choose another folder"
        raise RaysrlError(f"--output: {cause}")


def check_target(contents: "Contents", output: str) -> None:
    """Refuse a file that would spoil the output or an input, and keep it from becoming one."""
    from raysrl.labelling.scopes import covers
    from raysrl.silver.output import Output

    address = address_of(output)
    if f"{address}/".startswith(f"{contents.address}/"):
        raise RaysrlError(f"--output: within {contents.address}, it would be read as silver data")
    folder = Output(contents.address)
    if address in folder.exports():
        return
    # An input that was rejected, skipped or not yet reached is no source of any row.
    scopes = [named.scope for named in contents.manifest.inputs.values()]
    is_among_inputs = any(covers(scope, address, hidden_too=True) for scope in scopes)
    if store_of(address).find(address) and (is_among_inputs or contents.has_source(address)):
        raise RaysrlError(
            f"--output: {output} is among the inputs of {contents.address}; choose another name"
        )
    # Beside a file that was named, a shell's glob would find it too.
    parent = address.rpartition("/")[0]
    files = (scope.address for scope in scopes if scope.address.rpartition("/")[0] == parent)
    if is_among_inputs or any(store_of(file).find(file) for file in islice(files, 1)):
        try:
            folder.note_export(address)
        except RaysrlError as error:
            if is_among_inputs:
                cause = "the next `raysrl label` would take it for an input; choose another folder"
                raise RaysrlError(f"--output: {cause}. {error}") from None
