"""The versions of the table: how a file tells its own, and the migration to each from the last."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysrl.core.annotation import corrected_kind
from raysrl.core.arrow_types import fields_of, with_fields

VERSION_KEY = b"raysrl.format_version"


class Place(NamedTuple):
    """Where some rows are stored: in the shard of that name, from `first_row` on.

    `properties` are the proto-role properties of the shard's model.
    """

    shard: str
    first_row: int
    properties: Sequence[str]


class Migration(NamedTuple):
    """The step from one version to the next. A column or nested field that it omits is null.

    `new_columns` are the names that the next version takes, which users may have had for kept
    columns. `values` makes columns, new or changed, from the older table.
    """

    new_columns: tuple[str, ...] = ()
    values: Callable[[pa.Table, Place], dict[str, pa.Array]] = lambda table, place: {}


def _to_version_2(table: pa.Table, place: Place) -> dict[str, pa.Array]:
    """Gives documents keys, turns the maps of proto-roles into structs, and makes copulas verbs."""
    frames = table["frames"].combine_chunks()
    frame = fields_of(frames)
    argument = fields_of(frame["arguments"])
    for name in argument.keys() & {"proto_roles", "proto_ratings"}:
        argument[name] = _as_struct(argument[name], place.properties)
    frame["arguments"] = with_fields(frame["arguments"], argument)
    kinds = map(corrected_kind, frame["kind"].to_pylist(), frame["sense"].to_pylist())
    frame["kind"] = pa.array(kinds, pa.string())
    # A document's key is the shard's name and the row of the document's first sentence.
    rows = place.first_row + np.arange(len(table)) - table["sentence_index"].to_numpy()
    return {
        "doc_key": pc.binary_join_element_wise(place.shard, pa.array(rows).cast(pa.string()), "-"),
        "english": pa.repeat(True, len(table)),
        "frames": with_fields(frames, frame),
    }


def _as_struct(maps: pa.MapArray, keys: Sequence[str]) -> pa.Array:
    if not keys:
        return pa.nulls(len(maps))
    fields = [pc.map_lookup(maps, key, "first") for key in keys]
    return pa.StructArray.from_arrays(fields, list(keys), mask=fields[0].is_null())


# The first leads from version 1 to version 2. Append to this list, and never edit an entry.
MIGRATIONS = [
    Migration(("doc_key", "english", "distributions"), _to_version_2),
    Migration(("syntax", "references")),
]


def latest_version() -> int:
    return 1 + len(MIGRATIONS)


def version_of(schema: pa.Schema) -> int:
    return int((schema.metadata or {}).get(VERSION_KEY, latest_version()))


def migrations_after(version: int) -> list[Migration]:
    return MIGRATIONS[version - 1 :]


def columns_added_after(version: int) -> set[str]:
    return {name for migration in migrations_after(version) for name in migration.new_columns}
