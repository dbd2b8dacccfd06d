"""`raysrl search`."""

import json
import shutil
import tempfile
from typing import IO, TYPE_CHECKING, Annotated, Literal, get_args

from typer import BadParameter, Option

from raysrl.cli.export import Aliases, Source, Target, check_target
from raysrl.cli.terminal import aligned, inert, result_stream, say
from raysrl.core.wording import counted
from raysrl.events.pages.markup import page, shortened, table
from raysrl.events.status.stance import STATUSES
from raysrl.files.storage.addresses import address_of

if TYPE_CHECKING:
    from raysrl.queries.searching import Search

_Format = Literal["table", "csv", "jsonl", "parquet", "html"]
_Name = Annotated[str | None, Option(metavar="NAME", help="Whole words of a name, in any case.")]
# Formats for people stop here unless --limit says otherwise.
_USUAL_LIMITS = {"table": 50, "html": 1000}
_LONGEST_CELL = 48


def search(
    source: Source,
    agent: _Name = None,
    verb: Annotated[
        str | None, Option(metavar="LEMMA", help="A verb, with its nouns; or a sense, as buy.01.")
    ] = None,
    like: Annotated[
        str | None, Option(metavar="LEMMA", help="That, and its kin in VerbNet and FrameNet.")
    ] = None,
    patient: _Name = None,
    status: Annotated[
        list[str] | None,
        Option(metavar="S", help=f"{', '.join(STATUSES)}, or all. Default: asserted. Repeatable."),
    ] = None,
    count: Annotated[
        list[str] | None,
        Option(metavar="FIELD,...", help="Count by agent, verb, patient, status or kept columns."),
    ] = None,
    aliases: Aliases = None,
    limit: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Default: 50 in a table, 1,000 in HTML, or all."),
    ] = None,
    format: Annotated[_Format | None, Option(help="Default: by FILE's ending, or table.")] = None,
    output: Target = None,
) -> None:
    """Find or count who did what to whom in a labelled corpus."""
    from raysrl.cluster.executor import PartExecutor
    from raysrl.queries.aliases import read_aliases
    from raysrl.queries.database import Database, answered
    from raysrl.queries.searching import Query, Search, listed

    ending = (output or "").lower().rpartition(".")[2]
    name = format or (ending if ending in get_args(_Format) else "table")
    if name == "parquet" and not output:
        raise BadParameter("parquet needs a file", param_hint="--output")
    if verb is not None and like is not None:
        raise BadParameter("give --verb or --like, not both", param_hint="--like")
    statuses = listed(status, str.lower)
    if not set(statuses) <= {*STATUSES, "all"}:
        raise BadParameter(f"choose from {', '.join(STATUSES)}, or all", param_hint="--status")
    most = _USUAL_LIMITS.get(name) if limit is None else limit
    query = Query(agent, verb, like, patient, statuses, listed(count), most)
    address, groups = address_of(source), read_aliases(aliases) if aliases else {}

    def written(database: Database) -> tuple[Search, int]:
        if output:
            check_target(database.silver.contents, output)
        # A night may make the search start again, so nothing is printed until it has ended.
        spooled.seek(0)
        spooled.truncate()
        found = Search(database, query)
        return found, _write(found, name, spooled)

    with tempfile.TemporaryFile() as spooled, PartExecutor([address], say) as execute:
        found, rows = answered(written, address, groups, execute, say)
        spooled.seek(0)
        with result_stream(output) as stream:
            shutil.copyfileobj(spooled, stream)
    summary = f"Found {counted(found.found, 'event')}"
    if rows == most and (query.count or rows < found.found):
        summary += f"; showing the first {counted(rows, 'row')}, which --limit changes"
    for note in (summary, *found.notes()):
        say(note)


def _write(found: "Search", format_name: str, stream: IO[bytes]) -> int:
    """Writes the answer, and returns its number of rows."""
    from raysrl.silver.flat_tables import csv_header, csv_rows, write_parquet

    reader, sizes = found.batches(with_spans=format_name == "html"), []
    names = reader.schema.names
    batches = (sizes.append(len(batch)) or batch for batch in reader)  # type: ignore[func-returns-value]
    if format_name == "parquet":
        write_parquet(reader.schema, batches, stream)
    elif format_name == "csv":
        stream.write(csv_header(names))
        stream.writelines(map(csv_rows, batches))
    else:
        rows = (row for batch in batches for row in batch.to_pylist())
        if format_name == "jsonl":
            stream.writelines(json.dumps(row).encode() + b"\n" for row in rows)
        elif format_name == "html":
            stream.write(_page(found, names, list(rows)).encode())
        else:
            stream.writelines(f"{line}\n".encode() for line in _lines(names, list(rows)))
    return sum(sizes)


def _cells(row: dict[str, object], names: list[str]) -> list[str]:
    """A participant that has no name, such as a clause, is shown by its text."""
    values = (row[name] or row.get(f"{name}_text") or "-" for name in names)
    return [inert(shortened(str(value), _LONGEST_CELL)) for value in values]


def _lines(names: list[str], rows: list[dict[str, object]]) -> list[str]:
    if "sentence" not in names:
        return aligned([list(map(inert, names)), *(_cells(row, names) for row in rows)])
    names = ["agent", "verb", "patient", "status", "doc_id"]
    sentences = (inert(" ".join(str(row["sentence"]).split())) for row in rows)
    cells = ([*_cells(row, names), sentence] for row, sentence in zip(rows, sentences, strict=True))
    return aligned([[*names, "sentence"], *cells])


def _page(found: "Search", names: list[str], rows: list[dict[str, object]]) -> str:
    from raysrl.events.pages.markup import faint, isolated
    from raysrl.queries.quoting import QUOTE_COLUMNS, QUOTE_LEGEND, Quote, quote_block

    notes = [f"{counted(found.found, 'event')}; {counted(len(rows), 'row')} shown", *found.notes()]
    parts = [f"<p>{faint(note)}</p>" for note in notes]
    if "sentence" not in names:
        counts = ([*_cells(row, names[:-1]), row["count"]] for row in rows)
        return page(found.description, [*parts, table(names, counts)])  # type: ignore[arg-type]
    parts.append(f'<p class="faint">{QUOTE_LEGEND}</p>')
    for row in rows:
        agent, verb, patient, status = map(isolated, _cells(row, names[:4]))
        negation = ", negated" * (bool(row["negated"]) and row["status"] != "denied")
        caption = f"{agent} <b>{verb}</b> {patient} · {status}{negation} ·"
        parts.append(quote_block(Quote._make(map(row.get, QUOTE_COLUMNS)), caption))
    return page(found.description, parts)
