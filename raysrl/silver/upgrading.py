"""Version 1 of the table, as version 2."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysrl.core.annotation import FRAME_OUTPUTS, corrected_kind
from raysrl.core.columns import bounds_of
from raysrl.silver.schema import silver_schema

_MAPS = ("proto_roles", "proto_ratings")
_COLUMNS_BEFORE_THE_KEPT = 9


def is_version_1(schema: pa.Schema) -> bool:
    return (schema.metadata or {}).get(b"raysrl.format_version") == b"1"


def upgraded(
    table: pa.Table, properties: Sequence[str], shard: str, first_row: int = 0
) -> pa.Table:
    """The rows of the shard named `shard`, from its row `first_row` on, in version 2.

    A document's key is made of the shard's name and the row of its first sentence.
    """
    if not is_version_1(table.schema):
        return table
    kept = table.column_names[_COLUMNS_BEFORE_THE_KEPT:]
    schema = silver_schema(properties, kept)
    rows = first_row + np.arange(len(table)) - table["sentence_index"].to_numpy()
    added = {
        "doc_key": pc.binary_join_element_wise(shard, pa.array(rows).cast(pa.string()), "-"),
        "english": pa.repeat(True, len(table)),
        "frames": upgraded_frames(table["frames"].combine_chunks(), properties),
    }
    own = schema.names[: len(schema) - len(kept)]
    columns = [added[name] if name in added else table[name] for name in own]
    return pa.Table.from_arrays(columns + [table[name] for name in kept], schema=schema)


def upgraded_frames(frames: pa.ListArray, properties: Sequence[str]) -> pa.ListArray:
    frame = fields_of(frames)
    argument = fields_of(frame["arguments"])
    absent = pa.nulls(len(argument["role"]))
    argument |= {name: _struct(argument.get(name, absent), properties) for name in _MAPS}
    frame["arguments"] = _with_fields(frame["arguments"], argument)
    kinds = map(corrected_kind, frame["kind"].to_pylist(), frame["sense"].to_pylist())
    frame["kind"] = pa.array(kinds, pa.string())
    frame |= dict.fromkeys(FRAME_OUTPUTS, pa.nulls(len(frame["kind"]), pa.float32()))
    return _with_fields(frames, frame)


def rated_properties(frames: pa.ListArray) -> list[str]:
    """The properties in the maps of version 1: none, if no argument is rated."""
    maps = fields_of(fields_of(frames)["arguments"]).get("proto_roles")
    return [] if maps is None else list(maps.keys.unique().to_pylist())


def fields_of(lists: pa.ListArray) -> dict[str, pa.Array]:
    """Each field of the lists' structs, end to end."""
    items = lists.flatten()
    return dict(zip(items.type.names, items.flatten(), strict=True))


def _with_fields(lists: pa.ListArray, fields: dict[str, pa.Array]) -> pa.ListArray:
    bounds = bounds_of(lists.value_lengths().to_numpy()).astype(np.int32)
    return pa.ListArray.from_arrays(bounds, pa.StructArray.from_arrays(fields.values(), fields))


def _struct(maps: pa.MapArray, properties: Sequence[str]) -> pa.Array:
    if not properties:
        return pa.nulls(len(maps))
    fields = [pc.map_lookup(maps, name, "first") for name in properties]
    return pa.StructArray.from_arrays(fields, list(properties), mask=fields[0].is_null())
