"""The table of silver data, a row per sentence: its schema, and its rows from a batch's columns."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.core.annotation import FRAME_OUTPUTS
from raysrl.core.arrow_types import sentence_type
from raysrl.core.columns import (
    Arguments,
    Coded,
    Labelled,
    TokenItems,
    Trees,
    bounds_of,
    owners_of,
    ranges,
)
from raysrl.core.document_outputs import DOCUMENT_OUTPUTS
from raysrl.core.errors import RaysrlError
from raysrl.silver.versions import VERSION_KEY, columns_added_after, latest_version

SCHEMA_VERSION = latest_version()

_INT, _FLOAT, _STRING = pa.int32(), pa.float32(), pa.string()
_ORIGIN = {
    "doc_id": _STRING,
    "doc_key": _STRING,
    "sentence_index": _INT,
    "source": _STRING,
    "model": _STRING,
}
_SCORED_LABELS = {
    "kinds": {"word": _INT, "kind": _STRING},
    "senses": {"predicate": _INT, "sense": _STRING},
    "spans": {"predicate": _INT, "role": _STRING, "start": _INT, "end": _INT},
}
_DISTRIBUTIONS = pa.struct(
    {
        name: pa.list_(pa.struct(fields | {"probability": _FLOAT}))
        for name, fields in _SCORED_LABELS.items()
    }
)
# Above this, a document's values are shared among its rows instead of copied into each.
_MOST_COPIED_BYTES = 2**24


class Origin(NamedTuple):
    """Where a document came from, and the values of the user's own columns."""

    doc_id: str
    doc_key: str
    source: str
    kept: Sequence[str | None] = ()


def silver_schema(
    properties: Sequence[str],
    keep_columns: Sequence[str] = (),
    distributions: bool = False,
) -> pa.Schema:
    columns = _ORIGIN | {field.name: field.type for field in sentence_type(properties)}
    columns |= {"distributions": _DISTRIBUTIONS} if distributions else {}
    columns |= dict.fromkeys(kept_names(keep_columns), _STRING)
    return pa.schema(columns, metadata={VERSION_KEY: str(latest_version())})


def kept_names(keep_columns: Sequence[str]) -> list[str]:
    """What the user's own columns are called in the table."""
    # DuckDB and Athena ignore the letter case of column names.
    taken, names = {*_ORIGIN, *sentence_type(()).names}, []
    wanted = {name.casefold() for name in keep_columns}
    for name in keep_columns:
        # An older output may keep a column whose name a later version took.
        if name.casefold() in columns_added_after(1):
            while name.casefold() in wanted:
                name = f"input_{name}"
        if name.casefold() in taken:
            raise RaysrlError(f"--keep-column {name}: the output already has a column of that name")
        taken.add(name.casefold())
        names.append(name)
    return names


def silver_writer(path: Path | IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
    """A Parquet writer. Only labels get dictionaries, and only flat columns get statistics."""
    leaves = [leaf for field in schema for leaf in _leaves(field.name, field.type)]
    labels = [name for name, kind in leaves if kind == _STRING and name.split(".")[-1] != "text"]
    return pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=labels,
        write_statistics=[name for name, _ in leaves if name in schema.names and name != "text"],
        write_batch_size=2**14,
        write_page_checksum=True,
    )


def silver_table(
    schema: pa.Schema,
    model: str,
    origins: Sequence[Origin] | Mapping[int, Origin],
    labelled: Labelled,
) -> pa.Table:
    """A row for each sentence. `origins` is indexed by `labelled.tokens.documents`."""
    documents, places = np.unique(labelled.tokens.documents, return_inverse=True)
    rows = [(*origin[:3], *origin.kept) for origin in map(origins.__getitem__, documents.tolist())]
    if not rows:
        return schema.empty_table()
    doc_id, doc_key, source, *kept = (_repeated(c, places) for c in zip(*rows, strict=True))
    columns = [doc_id, doc_key, _ints(labelled.tokens.indices), source]
    columns.append(pa.repeat(pa.scalar(model, _STRING), len(places)))
    columns += sentence_array(labelled, properties_of(schema)).flatten()
    if "distributions" in schema.names:
        stored = labelled.frames.distributions
        columns.append(
            pa.array(stored, _DISTRIBUTIONS) if stored else pa.nulls(len(places), _DISTRIBUTIONS)
        )
    return pa.Table.from_arrays(columns + kept, schema=schema)


def properties_of(schema: pa.Schema) -> list[str]:
    """The proto-role properties of a table of the latest version."""
    argument = schema.field("frames").type.value_type.field("arguments").type.value_type
    by_property = argument.field("proto_roles").type
    return list(by_property.names) if isinstance(by_property, pa.StructType) else []


def sentence_array(labelled: Labelled, properties: Sequence[str]) -> pa.StructArray:
    """An item of `sentence_type(properties)` for each sentence."""
    tokens, frames, document_outputs = labelled
    arguments, text = frames.arguments, _Utf8(tokens.text)

    def spans(starts: np.ndarray, ends: np.ndarray, shifts: np.ndarray) -> list[pa.Array]:
        return [text.slices(starts, ends), _ints(starts + shifts), _ints(ends + shifts)]

    sentences = owners_of(frames.bounds)[owners_of(frames.argument_bounds)]
    firsts = tokens.bounds[sentences]
    argument_fields = [
        *map(_strings, (arguments.roles, arguments.definitions)),
        *map(_ints, (arguments.starts, arguments.ends, arguments.heads)),
        *spans(
            tokens.starts[firsts + arguments.starts],
            tokens.ends[firsts + arguments.ends - 1],
            tokens.shifts[sentences],
        ),
        _floats(arguments.scores),
        _by_property(arguments, arguments.proto_roles, properties),
        _by_property(arguments, arguments.proto_ratings, properties),
    ]
    kind = sentence_type(properties)
    frame_list, absent = kind.field("frames").type, np.full(len(frames.scores), np.nan)
    argument_list = frame_list.value_type.field("arguments").type
    frame_fields = [
        _ints(frames.predicates),
        pa.ListArray.from_arrays(_ints(frames.particle_bounds), _ints(frames.particles)),
        *map(_strings, (frames.lemmas, frames.senses, frames.kinds, frames.definitions)),
        _floats(frames.scores),
        _lists(argument_list, frames.argument_bounds, argument_fields),
        *(_floats(frames.outputs.get(name, absent)) for name in FRAME_OUTPUTS),
    ]
    token_fields = spans(tokens.starts, tokens.ends, tokens.shifts[owners_of(tokens.bounds)])
    starts, ends = tokens.starts[tokens.bounds[:-1]], tokens.ends[tokens.bounds[1:] - 1]
    fields = [
        *spans(starts, ends, tokens.shifts),
        pa.array(tokens.english, pa.bool_()),
        _lists(kind.field("tokens").type, tokens.bounds, token_fields),
        _lists(frame_list, frames.bounds, frame_fields),
        _parses(kind.field("syntax").type, frames.trees, tokens.bounds),
    ]
    for name in DOCUMENT_OUTPUTS:
        fields.append(_item_lists(kind.field(name).type, document_outputs.get(name), len(starts)))
    return pa.StructArray.from_arrays(fields, type=kind)


def _parses(kind: pa.StructType, trees: Trees | None, bounds: np.ndarray) -> pa.Array:
    """The column `syntax`, which is null for a sentence that was not parsed."""
    if trees is None:
        return pa.nulls(len(bounds) - 1, kind)
    is_null = pa.array(~trees.is_parsed)
    columns = _strings(trees.tags), _ints(trees.parents), _strings(trees.relations)
    if not trees.is_parsed.all():
        # Parquet cannot store a null list that has items.
        is_kept = pa.array(trees.is_parsed[owners_of(bounds)])
        columns = tuple(column.filter(is_kept) for column in columns)
        bounds = bounds_of(np.diff(bounds) * trees.is_parsed)
    lists = [pa.ListArray.from_arrays(_ints(bounds), column, mask=is_null) for column in columns]
    return pa.StructArray.from_arrays(lists, type=kind, mask=is_null)


def _item_lists(kind: pa.ListType, items: TokenItems | None, sentences: int) -> pa.ListArray:
    """The column of a document output, which is null where the model does not give it."""
    if items is None:
        return pa.nulls(sentences, kind)
    fields = [pa.array(items.fields[field.name], field.type) for field in kind.value_type]
    return _lists(kind, items.bounds, fields)


class _Utf8:
    """A text's bytes, from which many slices are gathered at once."""

    def __init__(self, text: str) -> None:
        self._bytes = np.frombuffer(text.encode(errors="replace"), np.uint8)
        self._offsets = None
        if not text.isascii():
            self._offsets = np.append(np.flatnonzero(self._bytes >> 6 != 2), len(self._bytes))

    def slices(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        if self._offsets is not None:
            starts, ends = self._offsets[starts], self._offsets[ends]
        sizes = ends - starts
        buffers = bounds_of(sizes).astype(np.int32), self._bytes.take(ranges(starts, sizes))
        return pa.StringArray.from_buffers(len(sizes), *map(pa.py_buffer, buffers))


def _by_property(
    arguments: Arguments, table: np.ndarray | None, properties: Sequence[str]
) -> pa.Array:
    count = len(arguments.is_rated)
    if not properties:
        return pa.nulls(count)
    columns, is_null = np.zeros((len(properties), count), np.float32), np.ones(count, bool)
    if table is not None and table.size:
        order = [arguments.properties.index(name) for name in properties]
        columns[:, arguments.is_rated], is_null = table.T[order], ~arguments.is_rated
    # Arrow's readers see a field of a null struct as null only if the field itself is.
    validity = pa.py_buffer(np.packbits(~is_null, bitorder="little"))
    fields = [pa.Array.from_buffers(_FLOAT, count, [validity, pa.py_buffer(c)]) for c in columns]
    return pa.StructArray.from_arrays(fields, list(properties), mask=pa.array(is_null))


def _repeated(values: Sequence[str | None], places: np.ndarray) -> pa.Array | pa.ChunkedArray:
    distinct = pa.array(values, _STRING)
    if max(len(value or "") for value in values) * len(places) <= _MOST_COPIED_BYTES:
        return distinct.take(places)
    return pa.chunked_array(distinct.slice(place, 1) for place in places.tolist())


def _lists(kind: pa.ListType, bounds: np.ndarray, fields: list[pa.Array]) -> pa.ListArray:
    items = pa.StructArray.from_arrays(fields, type=kind.value_type)
    return pa.ListArray.from_arrays(_ints(bounds), items, kind)


def _strings(coded: Coded) -> pa.Array:
    return pa.array(coded.values, _STRING).take(_ints(coded.codes))


def _ints(values: np.ndarray) -> pa.Array:
    return pa.array(values.astype(np.int32))


def _floats(values: np.ndarray) -> pa.Array:
    return pa.array(values.astype(np.float32), mask=np.isnan(values))


def _leaves(path: str, kind: pa.DataType) -> Iterator[tuple[str, pa.DataType]]:
    """The Parquet columns that a field is stored as."""
    if pa.types.is_list(kind):
        yield from _leaves(f"{path}.list.element", kind.value_type)
    elif pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(f"{path}.{field.name}", field.type)
    else:
        yield path, kind
