"""Reads stored rows of any version of the table as the latest."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from raysrl.core.arrow_types import fields_of, list_bounds
from raysrl.silver.schema import silver_schema
from raysrl.silver.versions import Place, columns_added_after, migrations_after, version_of


def upgraded(
    table: pa.Table, properties: Sequence[str], shard: str, first_row: int = 0
) -> pa.Table:
    """Rows of the shard named `shard`, from its row `first_row` on, in the latest version."""
    migrations = migrations_after(version_of(table.schema))
    if not migrations:
        return table
    standard = standard_columns(table.schema)
    kept, table = table.drop_columns(standard), table.select(standard)
    for migration in migrations:
        changed = migration.values(table, Place(shard, first_row, properties))
        table = pa.table(dict(zip(table.column_names, table.columns, strict=True)) | changed)
    schema = silver_schema(properties, kept.column_names, "distributions" in standard)
    fields = list(schema)[: len(schema) - kept.num_columns]
    stored = {name: table[name].combine_chunks() for name in table.column_names}
    columns = [_filled(stored.get(field.name), field.type, len(table)) for field in fields]
    return pa.table(columns + kept.columns, names=schema.names, metadata=schema.metadata)


def standard_columns(schema: pa.Schema) -> list[str]:
    """The columns of a stored table that are raysrl's. The others are the user's kept columns."""
    standard = set(silver_schema((), distributions=True).names)
    standard -= columns_added_after(version_of(schema))
    return [name for name in schema.names if name in standard]


def rated_properties(frames: pa.ListArray) -> list[str]:
    """The proto-role properties. Version 1 has maps, which name them only for rated arguments."""
    ratings = fields_of(fields_of(frames)["arguments"])["proto_roles"]
    if isinstance(ratings, pa.MapArray):
        return list(ratings.keys.unique().to_pylist())
    return [field.name for field in ratings.type] if ratings.type.num_fields else []


def _filled(values: pa.Array | None, kind: pa.DataType, length: int) -> pa.Array:
    """`values` as that type, with nulls for all that they lack, at any depth.

    Arrow's own cast gives invalid arrays where a struct has a field of the null type.
    """
    if values is None or values.null_count == length or kind == pa.null():
        return pa.nulls(length, kind)
    if values.type == kind or pa.types.is_dictionary(values.type):
        return values
    is_null = values.is_null() if values.null_count else None
    if pa.types.is_list(kind):
        items, bounds = values.flatten(), list_bounds(values).astype(np.int32)
        items = _filled(items, kind.value_type, len(items))
        return pa.ListArray.from_arrays(bounds, items, kind, mask=is_null)
    stored = dict(zip(values.type.names, values.flatten(), strict=True))
    fields = [_filled(stored.get(field.name), field.type, length) for field in kind]
    return pa.StructArray.from_arrays(fields, type=kind, mask=is_null)
