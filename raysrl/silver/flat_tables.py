"""Streams silver data out as a table with a row for each argument, or for each event."""

import codecs
from collections.abc import Iterable, Mapping
from itertools import chain
from json.encoder import encode_basestring
from typing import IO, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from raysrl.core.annotation import Sentence
from raysrl.core.gc_pause import gc_paused
from raysrl.core.lexicon import Lexicon
from raysrl.events.event import Event, events_by_predicate, events_in, has_ratings
from raysrl.events.filters import Selection
from raysrl.events.tables import EVENT_COLUMNS, Row, argument_columns, argument_rows, event_rows
from raysrl.silver.reading import Silver
from raysrl.silver.sentences import sentences_in

Rows = Literal["arguments", "events"]

# A dictionary is written as JSON, which every reader opens. Not all of them open Parquet's maps.
_ARROW_TYPES = {
    str: pa.string(),
    dict: pa.string(),
    int: pa.int32(),
    float: pa.float32(),
    bool: pa.bool_(),
}
_FORMULA_START = r"^([\t\r\n]|[\pZ\x00-\x1f\x85]*[-=+@＝＋－＠])"


def export_table(
    silver: Silver,
    format_name: Literal["csv", "parquet"],
    rows: Rows,
    selection: Selection,
    lexicon: Lexicon,
    stream: IO[bytes],
) -> None:
    properties = silver.properties if rows == "arguments" else []
    columns = EVENT_COLUMNS if rows == "events" else argument_columns(properties)
    origin: dict[str, type] = {}
    for name, kind in silver.origin_columns.items():
        # A user's column may be called `score` or `status` too.
        while name.casefold() in columns or name.casefold() in map(str.casefold, origin):
            name = f"input_{name}"
        origin[name] = kind
    schema = pa.schema({name: _ARROW_TYPES[kind] for name, kind in (origin | columns).items()})
    is_rated = has_ratings(row.sentence for row in silver.rows(proto_roles=False))
    events_before = 0

    def rows_of(sentence: Sentence, index: int) -> list[Row]:
        nonlocal events_before
        if rows == "arguments":
            kept = selection.apply(sentence) if selection else sentence
            by_predicate = events_by_predicate(sentence, is_rated) if kept.frames else {}
            return list(argument_rows(kept, by_predicate, properties, lexicon))
        # A document's sentences are stored together, and in order.
        first = events_before if index else 0
        events = events_in(sentence, index, lexicon, selection.min_score, is_rated, first)
        events_before = first + len(events)
        numbered: Iterable[tuple[int, Event]] = enumerate(events, first)
        if selection:
            numbered = (pair for pair in numbered if selection.keeps(pair[1]))
        return list(event_rows(sentence, numbered))

    @gc_paused()
    def flattened(table: pa.Table) -> pa.Table:
        by_sentence = list(map(rows_of, sentences_in(table), table["sentence_index"].to_pylist()))
        sources = [index for index, group in enumerate(by_sentence) for _ in group]
        if not sources:
            return schema.empty_table()
        transposed = zip(*chain.from_iterable(by_sentence), strict=True)
        arrays = [
            pa.array(list(map(_as_json, values)) if kind is dict else values, _ARROW_TYPES[kind])
            for kind, values in zip(columns.values(), transposed, strict=True)
        ]
        origins = table.select(list(silver.origin_columns)).take(sources).columns
        return pa.Table.from_arrays([*origins, *arrays], schema=schema)

    tables = map(flattened, silver.tables(proto_roles=rows == "arguments"))
    (_write_csv if format_name == "csv" else _write_parquet)(schema, filter(len, tables), stream)


def _as_json(texts: Mapping[str, str]) -> str:
    """The mapping as a JSON object, in a fifth of the time that `json.dumps` takes."""
    if not texts:
        return "{}"
    pairs = [f"{encode_basestring(key)}: {encode_basestring(text)}" for key, text in texts.items()]
    return f"{{{', '.join(pairs)}}}"


def _write_csv(schema: pa.Schema, tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    """Writes CSV with the byte order mark that Excel needs, and with text in quotes."""
    names = _spreadsheet_cells(pa.array(schema.names)).to_pylist()
    schema = pa.schema(zip(names, schema.types, strict=True))
    stream.write(codecs.BOM_UTF8)
    options = pyarrow.csv.WriteOptions(eol="\r\n")
    with pyarrow.csv.CSVWriter(stream, schema, write_options=options) as writer:
        for table in tables:
            writer.write(pa.table(list(map(_spreadsheet_cells, table.columns)), schema=schema))


def _spreadsheet_cells(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    is_text = column.type == pa.string()
    if is_text and pc.any(pc.match_substring_regex(column, _FORMULA_START)).as_py():
        return pc.replace_substring_regex(column, _FORMULA_START, r"'\1", max_replacements=1)
    return column


def _write_parquet(schema: pa.Schema, tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for table in tables:
            writer.write_table(table)
