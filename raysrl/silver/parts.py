"""Labelled outputs as row groups, which training reads in any order and a few at a time."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysrl.core.arrow_types import sentence_type
from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import address_of
from raysrl.files.storage.store import StoredFile, in_parallel
from raysrl.silver.contents import Contents
from raysrl.silver.reading import opened_shard
from raysrl.silver.upgrading import rated_properties, standard_columns, upgraded


class Part(NamedTuple):
    file: StoredFile
    row_group: int
    rating_threshold: float | None


def list_parts(locations: Sequence[str]) -> tuple[list[Part], list[dict[str, Any]]]:
    """The parts of those outputs, and for each output a record of its size and its model."""
    parts, records = [], []
    for address, location in {address_of(given): given for given in locations}.items():
        contents = Contents(address)
        if not contents.totals["sentences"]:
            raise RaysrlError(f"silver.data: {address} holds no sentences")
        files = contents.parts
        footers = in_parallel(_footer_of, files)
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
    """The part's sentences and distributions, in the latest version, less those not in English.

    `english` is null where the stored version did not record it.
    """
    with opened_shard(part.file) as shard:
        stored = standard_columns(shard.schema_arrow)
        table = shard.read_row_group(part.row_group, columns=stored)
    table = upgraded(table, rated_properties(table["frames"].combine_chunks()), part.file.address)
    wanted = {*sentence_type(()).names, "distributions"}
    table = table.select([name for name in table.column_names if name in wanted])
    if "english" in stored:
        return table.filter(table["english"])
    return table.drop_columns("english").append_column("english", pa.nulls(len(table), pa.bool_()))


def marks_spans(table: pa.Table) -> bool:
    """Whether any argument is longer than a token. A teacher that finds only heads has none."""
    arguments = pc.list_flatten(pc.struct_field(pc.list_flatten(table["frames"]), "arguments"))
    sizes = pc.subtract(*(pc.struct_field(arguments, edge) for edge in ("end", "start")))
    return (pc.max(sizes).as_py() or 0) > 1


def _footer_of(file: StoredFile) -> pq.FileMetaData:
    with opened_shard(file) as shard:
        return shard.metadata
