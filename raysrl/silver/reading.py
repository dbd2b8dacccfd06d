"""Reads a labelled corpus back, a few rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.annotation import Sentence
from raysrl.errors import RaysrlError, first_line
from raysrl.formats.dictionaries import sentence_from_dict
from raysrl.silver.manifest import existing_manifest
from raysrl.silver.output import Output
from raysrl.silver.schema import SENTENCE_FIELDS
from raysrl.silver.shards import Settings
from raysrl.storage.addresses import store_of
from raysrl.storage.store import StoredFile

_ROWS_AT_A_TIME = 256


class SilverRow(NamedTuple):
    """`origin` has the columns that say where the sentence came from, the user's own included."""

    origin: dict[str, Any]
    sentence: Sentence


class Silver:
    """The shards that the manifest recorded when this was made."""

    def __init__(self, output: Output) -> None:
        self.output, self.manifest = output, existing_manifest(output.address)
        settings = self.manifest.settings
        kept = Settings.from_dict(settings).options.keep_columns if settings else ()
        self.origin_columns: dict[str, type] = {"doc_id": str, "sentence_index": int}
        self.origin_columns |= dict.fromkeys(["source", "model", *kept], str)

    def rows(self) -> Iterator[SilverRow]:
        for name in self.manifest.shards:
            columns = [*self.origin_columns, *SENTENCE_FIELDS]
            with opened_shard(self.shard(name)) as shard:
                for batch in shard.iter_batches(_ROWS_AT_A_TIME, columns=columns):
                    for row in batch.to_pylist():
                        origin = {column: row[column] for column in self.origin_columns}
                        yield SilverRow(origin, sentence_from_dict(row))

    def shard(self, name: str) -> StoredFile:
        return self._find(self.output.part(name))

    def rejects(self) -> Iterator[dict[str, Any]]:
        for name, counts in self.manifest.shards.items():
            if counts.get("rejects"):
                file = self._find(self.output.rejects(name))
                with self.output.store.open(file) as stream:
                    try:
                        yield from map(json.loads, stream)
                    except ValueError as error:
                        raise RaysrlError(f"{file.address}: damaged: {first_line(error)}") from None

    def _find(self, address: str) -> StoredFile:
        if (file := self.output.store.find(address)) is None:
            raise RaysrlError(f"{address}: missing; `raysrl label` makes it again")
        return file


@contextmanager
def opened_shard(file: StoredFile) -> Iterator[pq.ParquetFile]:
    try:
        with store_of(file.address).open(file) as stream:
            yield pq.ParquetFile(stream)
    except (pa.ArrowException, KeyError) as error:
        raise RaysrlError(f"{file.address}: damaged: {first_line(error)}") from None
