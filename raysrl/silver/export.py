"""Streams silver data out in other formats."""

import codecs
import csv
import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, Literal

import pyarrow as pa

from raysrl.annotation import GoldSentence
from raysrl.formats.catalogue import FormatName, written
from raysrl.formats.dictionaries import as_plain
from raysrl.formats.flat import flat_columns, flat_rows, properties_in
from raysrl.formats.selection import Selection
from raysrl.silver.reading import Silver, SilverRow
from raysrl.silver.schema import silver_writer

_ROWS_PER_GROUP = 20_000
_ARROW_TYPES = {str: pa.string(), int: pa.int32(), float: pa.float32()}


def export(
    silver: Silver,
    format_name: FormatName | Literal["csv", "parquet"],
    selection: Selection,
    stream: IO[bytes],
) -> None:
    """With a selection, a sentence that is left with no frames is left out."""
    rows = silver.rows()
    if selection:
        selected = (SilverRow(origin, selection.apply(sentence)) for origin, sentence in rows)
        rows = (row for row in selected if row.sentence.frames)
    if format_name == "csv":
        _write_csv(*_flat(silver, rows), stream)
    elif format_name == "parquet":
        _write_parquet(*_flat(silver, rows), stream)
    elif format_name == "jsonl":
        # A filtered sentence must not teach a model that its other words are no predicates.
        flags = {"marks_every_predicate": False} if selection else {}
        for origin, sentence in rows:
            stream.write(json.dumps(origin | as_plain(sentence) | flags).encode() + b"\n")
    else:
        golds = (GoldSentence(document=origin["doc_id"], sentence=each) for origin, each in rows)
        stream.writelines(part.encode() for part in written(golds, format_name))


def _flat(silver: Silver, rows: Iterator[SilverRow]) -> tuple[dict[str, type], Iterator[list[Any]]]:
    properties = properties_in(row.sentence for row in silver.rows())
    own, columns = flat_columns(properties), {}
    for name, kind in silver.origin_columns.items():
        # A user's column may be called `score` or `role` too.
        while name.casefold() in own or name in columns:
            name = f"input_{name}"
        columns[name] = kind
    flat = (
        [*row.origin.values(), *each]
        for row in rows
        for each in flat_rows(row.sentence, properties, {})
    )
    return columns | own, flat


def spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(tuple("=+-@")) else value
    return value


def _write_csv(columns: dict[str, type], rows: Iterator[list[Any]], stream: IO[bytes]) -> None:
    # Excel needs the byte order mark to read UTF-8. Quotes keep a semicolon from starting a cell.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(spreadsheet_cell, columns))
    writer.writerows(map(spreadsheet_cell, row) for row in rows)


def _write_parquet(columns: dict[str, type], rows: Iterator[list[Any]], stream: IO[bytes]) -> None:
    schema = pa.schema({name: _ARROW_TYPES[kind] for name, kind in columns.items()})
    with silver_writer(stream, schema) as writer:
        while group := list(islice(rows, _ROWS_PER_GROUP)):
            writer.write_table(pa.Table.from_arrays(list(zip(*group, strict=True)), schema=schema))
