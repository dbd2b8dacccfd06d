"""Exports silver data as a table with a row for each argument, event or triple."""

import codecs
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from json.encoder import encode_basestring
from typing import IO, Literal, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from raysrl.core.annotation import Sentence
from raysrl.core.gc_pause import gc_paused
from raysrl.core.lexicon import Lexicon
from raysrl.events.event import Event, events_by_predicate, events_in, has_ratings
from raysrl.events.filters import Selection
from raysrl.events.status.quotations import Quotations
from raysrl.events.tables import (
    EVENT_COLUMNS,
    TRIPLE_COLUMNS,
    Row,
    argument_columns,
    argument_rows,
    event_rows,
    triple_rows,
)
from raysrl.events.triples.triple import events_and_triples
from raysrl.silver.executing import Executor
from raysrl.silver.reading import PartReader, Silver, decoded_slices
from raysrl.silver.sentences import sentences_in

Rows = Literal["arguments", "events", "triples"]
_Table: TypeAlias = pa.Table | pa.RecordBatch

# A dictionary or tuple is written as JSON, which every reader opens, and CSV can hold.
_ARROW_TYPES = {
    str: pa.string(),
    dict: pa.string(),
    tuple: pa.string(),
    int: pa.int32(),
    float: pa.float32(),
    bool: pa.bool_(),
}
_FORMULA_START = r"^([\t\r\n]|[\pZ\x00-\x1f\x85]*[-=+@＝＋－＠])"


class FlatExport:
    """An export as CSV or Parquet."""

    def __init__(
        self,
        silver: Silver,
        format_name: Literal["csv", "parquet"],
        rows: Rows,
        selection: Selection,
        lexicon: Lexicon,
    ) -> None:
        self.ending, self._is_csv = f".{format_name}", format_name == "csv"
        self._rows, self._selection, self._lexicon = rows, selection, lexicon
        self._properties = silver.properties if rows == "arguments" else []
        fixed = {"events": EVENT_COLUMNS, "triples": TRIPLE_COLUMNS}
        self._columns = fixed.get(rows) or argument_columns(self._properties)
        self._origin_columns = list(silver.origin_columns)
        names = [*names_apart(self._origin_columns, self._columns), *self._columns]
        kinds = [*silver.origin_columns.values(), *self._columns.values()]
        self._schema = pa.schema(zip(names, map(_ARROW_TYPES.get, kinds), strict=True))
        self._is_rated = has_ratings(row.sentence for row in silver.rows(proto_roles=False))

    def notes(self, parts: Sequence[PartReader], execute: Executor) -> list[bytes]:
        return [b""] * len(parts)

    def chunks(self, part: PartReader, note: bytes) -> Iterator[bytes] | Iterator[pa.Table]:
        return map(csv_rows, self._tables(part)) if self._is_csv else self._tables(part)

    def write(self, chunks: Iterable[bytes | pa.Table], stream: IO[bytes]) -> None:
        if self._is_csv:
            stream.writelines(chain([csv_header(self._schema.names)], chunks))
        else:
            write_parquet(self._schema, chunks, stream)

    def _tables(self, part: PartReader) -> Iterator[pa.Table]:
        selection, events_before, quotations = self._selection, 0, Quotations()

        def rows_of(sentence: Sentence, index: int) -> list[Row]:
            nonlocal events_before
            sentence = quotations.marked(sentence, index)
            if self._rows == "arguments":
                kept = selection.apply(sentence) if selection else sentence
                by_predicate = events_by_predicate(sentence, self._is_rated) if kept.frames else {}
                return list(argument_rows(kept, by_predicate, self._properties, self._lexicon))
            if self._rows == "triples":
                options = self._lexicon, selection.min_score, self._is_rated, 0
                triples = events_and_triples(sentence, index, *options).triples
                return list(triple_rows(sentence, filter(selection.keeps_triple, triples)))
            # A document's sentences are stored together, and in order.
            first = events_before if index else 0
            events = events_in(
                sentence, index, self._lexicon, selection.min_score, self._is_rated, first
            )
            events_before = first + len(events)
            numbered: Iterable[tuple[int, Event]] = enumerate(events, first)
            if selection:
                numbered = (pair for pair in numbered if selection.keeps(pair[1]))
            return list(event_rows(sentence, numbered))

        for table in part.tables(proto_roles=self._rows == "arguments"):
            with gc_paused():
                indices = table["sentence_index"].to_pylist()
                flat = self._flattened(table, list(map(rows_of, sentences_in(table), indices)))
            yield from decoded_slices(flat)

    def _flattened(self, table: pa.Table, by_sentence: list[list[Row]]) -> pa.Table:
        """The rows of each sentence of `table`, after the columns that say where it came from."""
        sources = [index for index, group in enumerate(by_sentence) for _ in group]
        if not sources:
            return self._schema.empty_table()
        transposed = zip(*chain.from_iterable(by_sentence), strict=True)
        arrays = [
            pa.array(
                list(map(_as_json, values)) if kind in (dict, tuple) else values, _ARROW_TYPES[kind]
            )
            for kind, values in zip(self._columns.values(), transposed, strict=True)
        ]
        origins = table.select(self._origin_columns).take(sources).columns
        return pa.Table.from_arrays([*origins, *arrays], names=self._schema.names)


def names_apart(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """The names, with `input_` before any that is taken: a user's column may be called `score`."""
    used, result = set(map(str.casefold, taken)), []
    for name in names:
        while name.casefold() in used:
            name = f"input_{name}"
        used.add(name.casefold())
        result.append(name)
    return result


def _as_json(texts: Mapping[str, str] | tuple[str, ...]) -> str:
    """The texts as JSON, in a fifth of the time that `json.dumps` takes."""
    if isinstance(texts, tuple):
        return f"[{', '.join(map(encode_basestring, texts))}]"
    if not texts:
        return "{}"
    pairs = [f"{encode_basestring(key)}: {encode_basestring(text)}" for key, text in texts.items()]
    return f"{{{', '.join(pairs)}}}"


def csv_header(names: Sequence[str]) -> bytes:
    """The start of a CSV file, with the byte order mark that Excel needs."""
    return codecs.BOM_UTF8 + csv_rows(pa.table([[name] for name in names], names=list(names)))


def csv_rows(table: _Table) -> bytes:
    """The rows as CSV, with text in quotes."""
    cells = pa.table(list(map(_spreadsheet_cells, table.columns)), names=table.column_names)
    sink = io.BytesIO()
    pyarrow.csv.write_csv(cells, sink, pyarrow.csv.WriteOptions(include_header=False, eol="\r\n"))
    return sink.getvalue()


def _spreadsheet_cells(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    is_text = column.type == pa.string()
    if is_text and pc.any(pc.match_substring_regex(column, _FORMULA_START)).as_py():
        return pc.replace_substring_regex(column, _FORMULA_START, r"'\1", max_replacements=1)
    return column


def write_parquet(schema: pa.Schema, tables: Iterable[_Table], stream: IO[bytes]) -> None:
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for table in tables:
            writer.write(table)
