"""The Arrow types of a Sentence and a Document, and access to their nested lists."""

from collections.abc import Sequence
from typing import get_type_hints

import numpy as np
import pyarrow as pa

from raysrl.core.annotation import FRAME_OUTPUTS
from raysrl.core.columns import bounds_of
from raysrl.core.document_outputs import DOCUMENT_OUTPUTS

_INT, _FLOAT, _STRING = pa.int32(), pa.float32(), pa.string()
_BY_PYTHON_TYPE = {int: _INT, float: _FLOAT, str: _STRING}


def sentence_type(properties: Sequence[str]) -> pa.StructType:
    # Parquet has no struct without fields.
    by_property = pa.struct(dict.fromkeys(properties, _FLOAT)) if properties else pa.null()
    argument = {
        "role": _STRING,
        "definition": _STRING,
        "start": _INT,
        "end": _INT,
        "head": _INT,
        "text": _STRING,
        "char_start": _INT,
        "char_end": _INT,
        "score": _FLOAT,
        "proto_roles": by_property,
        "proto_ratings": by_property,
    }
    frame = {
        "predicate": _INT,
        "particles": pa.list_(_INT),
        "lemma": _STRING,
        "sense": _STRING,
        "kind": _STRING,
        "definition": _STRING,
        "score": _FLOAT,
        "arguments": pa.list_(pa.struct(argument)),
        **dict.fromkeys(FRAME_OUTPUTS, _FLOAT),
    }
    sentence = {
        "text": _STRING,
        "start": _INT,
        "end": _INT,
        "english": pa.bool_(),
        "tokens": pa.list_(pa.struct({"text": _STRING, "start": _INT, "end": _INT})),
        "frames": pa.list_(pa.struct(frame)),
        "syntax": pa.struct(
            {"tags": pa.list_(_STRING), "parents": pa.list_(_INT), "relations": pa.list_(_STRING)}
        ),
    }
    for output, item in DOCUMENT_OUTPUTS.items():
        fields = {name: _BY_PYTHON_TYPE[hint] for name, hint in get_type_hints(item).items()}
        sentence[output] = pa.list_(pa.struct(fields))
    return pa.struct(sentence)


def document_schema(properties: Sequence[str]) -> pa.Schema:
    sentences = pa.list_(sentence_type(properties))
    return pa.schema({"id": _STRING, "text": _STRING, "sentences": sentences})


def fields_of(lists: pa.ListArray) -> dict[str, pa.Array]:
    """Each field of the structs in `lists`, as one flat array."""
    items = lists.flatten()
    return dict(zip(items.type.names, items.flatten(), strict=True))


def with_fields(lists: pa.ListArray, fields: dict[str, pa.Array]) -> pa.ListArray:
    """The reverse of `fields_of`: lists of the same lengths, whose structs have `fields`."""
    items = pa.StructArray.from_arrays(fields.values(), fields)
    return pa.ListArray.from_arrays(list_bounds(lists).astype(np.int32), items)


def list_bounds(lists: pa.ListArray) -> np.ndarray:
    """Where each list starts among the flattened items. A null list is empty."""
    return bounds_of(lists.value_lengths().fill_null(0).to_numpy())
