"""Labelled outputs as row groups, which training reads in any order and a few at a time."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import address_of
from raysrl.files.storage.store import StoredFile
from raysrl.silver.contents import Contents
from raysrl.silver.reading import opened_shard
from raysrl.silver.schema import SENTENCE_FIELDS
from raysrl.silver.upgrading import is_version_1

_COLUMNS = (*SENTENCE_FIELDS, "distributions")
_FOOTERS_AT_ONCE = 16


class Part(NamedTuple):
    file: StoredFile
    row_group: int
    rating_threshold: float | None


def list_parts(locations: Sequence[str]) -> tuple[list[Part], list[dict[str, Any]]]:
    """Their parts, and a record of what each output holds and which model labelled it."""
    parts, records = [], []
    for address, location in {address_of(each): each for each in locations}.items():
        contents = Contents(address)
        if not contents.totals["sentences"]:
            raise RaysrlError(f"silver.data: {address} holds no sentences")
        files = contents.parts
        with ThreadPoolExecutor(_FOOTERS_AT_ONCE) as pool:
            footers = list(pool.map(_footer_of, files))
        # An unfinished output may be learned from, but not one that has lost what it stored.
        if sum(footer.num_rows for footer in footers) < contents.totals["sentences"]:
            lost = "; ".join(contents.missing[-3:])
            raise RaysrlError(f"silver.data: {address} has lost rows: {lost}")
        for file, footer in zip(files, footers, strict=True):
            groups = range(footer.num_row_groups)
            parts += [Part(file, group, contents.rating_threshold) for group in groups]
        # A shard's name holds a digest of its model and of its inputs' versions.
        names = [file.address.rpartition("/")[2] for file in files]
        records.append(
            {
                "data": location,
                "address": address,
                "digest": hashlib.sha256(json.dumps(names).encode()).hexdigest(),
                "teacher": contents.model_address,
                "teacher_digest": contents.model,
                "sentences": contents.totals["sentences"],
                "words": contents.totals["words"],
            }
        )
    return parts, records


def read_part(part: Part) -> pa.Table:
    """Its English rows, in whichever version of the table it has."""
    with opened_shard(part.file) as shard:
        is_old, names = is_version_1(shard.schema_arrow), shard.schema_arrow.names
        # In version 1, columns with those names would be the user's own.
        absent = ("english", "distributions") if is_old else ()
        columns = [name for name in _COLUMNS if name in names and name not in absent]
        table = shard.read_row_group(part.row_group, columns=columns)
    return table if is_old else table.filter(table["english"])


def marks_spans(table: pa.Table) -> bool:
    """A teacher of heads alone writes one-token spans, which are not to be learned as spans."""
    arguments = pc.list_flatten(pc.struct_field(pc.list_flatten(table["frames"]), "arguments"))
    sizes = pc.subtract(*(pc.struct_field(arguments, edge) for edge in ("end", "start")))
    return (pc.max(sizes).as_py() or 0) > 1


def _footer_of(file: StoredFile) -> pq.FileMetaData:
    with opened_shard(file) as shard:
        return shard.metadata
