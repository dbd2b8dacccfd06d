"""The Parquet schema of silver data, declared once: a row per sentence."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.annotation import Sentence
from raysrl.errors import RaysrlError

SCHEMA_VERSION = 1

_TOKEN = pa.struct({"text": pa.string(), "start": pa.int32(), "end": pa.int32()})
_ARGUMENT = pa.struct(
    {
        "role": pa.string(),
        "definition": pa.string(),
        "start": pa.int32(),
        "end": pa.int32(),
        "head": pa.int32(),
        "text": pa.string(),
        "char_start": pa.int32(),
        "char_end": pa.int32(),
        "score": pa.float32(),
        "proto_roles": pa.map_(pa.string(), pa.float32()),
        "proto_ratings": pa.map_(pa.string(), pa.float32()),
    }
)
_FRAME = pa.struct(
    {
        "predicate": pa.int32(),
        "particles": pa.list_(pa.int32()),
        "lemma": pa.string(),
        "sense": pa.string(),
        "kind": pa.string(),
        "definition": pa.string(),
        "score": pa.float32(),
        "arguments": pa.list_(_ARGUMENT),
    }
)
_COLUMNS = {
    "doc_id": pa.string(),
    "sentence_index": pa.int32(),
    "source": pa.string(),
    "model": pa.string(),
    "text": pa.string(),
    "start": pa.int32(),
    "end": pa.int32(),
    "tokens": pa.list_(_TOKEN),
    "frames": pa.list_(_FRAME),
}
SENTENCE_FIELDS = ("text", "start", "end", "tokens", "frames")
SENTENCE = pa.struct({name: _COLUMNS[name] for name in SENTENCE_FIELDS})
_token_fields = attrgetter(*_TOKEN.names)
_argument_fields = attrgetter(*_ARGUMENT.names)
_frame_fields_before_arguments = attrgetter(*_FRAME.names[:-1])


class Origin(NamedTuple):
    """Where a sentence came from, and the values of the user's own columns."""

    doc_id: str
    sentence_index: int
    source: str
    kept: Sequence[str | None]


def silver_schema(keep_columns: Sequence[str] = ()) -> pa.Schema:
    # DuckDB and Athena ignore the letter case of column names.
    taken = set(_COLUMNS)
    for name in keep_columns:
        if name.casefold() in taken:
            raise RaysrlError(f"--keep-column {name}: the output already has a column of that name")
        taken.add(name.casefold())
    columns = _COLUMNS | dict.fromkeys(keep_columns, pa.string())
    return pa.schema(columns, metadata={"raysrl.format_version": str(SCHEMA_VERSION)})


def silver_writer(path: Path | IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, schema, compression="zstd")


def silver_table(
    schema: pa.Schema, model: str, origins: Sequence[Origin], sentences: Sequence[Sentence]
) -> pa.Table:
    rows = [
        (*origin[:3], model, *sentence_row(sentence), *origin.kept)
        for origin, sentence in zip(origins, sentences, strict=True)
    ]
    return pa.Table.from_struct_array(pa.array(rows, pa.struct(schema))).cast(schema)


def sentence_row(sentence: Sentence) -> tuple[Any, ...]:
    frames = [
        (*_frame_fields_before_arguments(frame), list(map(_argument_fields, frame.arguments)))
        for frame in sentence.frames
    ]
    tokens = list(map(_token_fields, sentence.tokens))
    return sentence.text, sentence.start, sentence.end, tokens, frames
