"""Writes an export to one stream, or to a folder with a file for each part."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Protocol, TypeAlias

import pyarrow as pa

from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import in_parallel
from raysrl.silver.executing import Executor
from raysrl.silver.manifest import SHARD_NAME
from raysrl.silver.reading import PartReader, Silver

Chunk: TypeAlias = bytes | pa.Table


class Export(Protocol):
    """A format and its filters. It is pickled for the workers."""

    ending: str

    def notes(self, parts: Sequence[PartReader], execute: Executor) -> list[bytes]:
        """For each part, what `chunks` needs to know of the parts before it."""

    def chunks(self, part: PartReader, note: bytes) -> Iterator[Chunk]:
        """The part's rows in this format, a few megabytes at a time."""

    def write(self, chunks: Iterable[Chunk], stream: IO[bytes]) -> None:
        """Writes a whole file that holds these chunks."""


def export_to_stream(silver: Silver, export: Export, stream: IO[bytes], execute: Executor) -> None:
    notes = export.notes(silver.parts, execute)
    export.write(execute(export.chunks, silver.parts, notes), stream)


def export_to_folder(silver: Silver, export: Export, folder: str, execute: Executor) -> list[str]:
    """Writes a file for each part, and returns their addresses.

    It first deletes this output's earlier files of that format, whose rows would count twice.
    """
    notes, store = export.notes(silver.parts, execute), store_of(folder)
    exported = re.compile(re.escape(f"{folder}/export-") + SHARD_NAME + re.escape(export.ending))
    matches = (exported.fullmatch(file.address) for file in store.walk(folder, lambda _: False))
    output_id = silver.contents.manifest.output_id
    in_parallel(store.delete, [match[0] for match in matches if match and match[1] == output_id])
    return list(execute(partial(_export_part, export, folder), silver.parts, notes))


def _export_part(export: Export, folder: str, part: PartReader, note: bytes) -> Iterator[str]:
    address = f"{folder}/export-{part.shard.name}{export.ending}"
    with tempfile.TemporaryDirectory() as scratch:
        with (path := Path(scratch, "export")).open("wb") as stream:
            export.write(export.chunks(part, note), stream)
        store_of(address).upload(path, address)
    yield address
