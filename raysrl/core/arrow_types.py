"""The Arrow types of a Sentence and a Document."""

from collections.abc import Sequence

import pyarrow as pa

from raysrl.core.annotation import FRAME_OUTPUTS

SENTENCE_FIELDS = ("text", "start", "end", "english", "tokens", "frames")

_INT, _FLOAT, _STRING = pa.int32(), pa.float32(), pa.string()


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
    tokens = pa.list_(pa.struct({"text": _STRING, "start": _INT, "end": _INT}))
    types = _STRING, _INT, _INT, pa.bool_(), tokens, pa.list_(pa.struct(frame))
    return pa.struct(zip(SENTENCE_FIELDS, types, strict=True))


def document_schema(properties: Sequence[str]) -> pa.Schema:
    sentences = pa.list_(sentence_type(properties))
    return pa.schema({"id": _STRING, "text": _STRING, "sentences": sentences})
