"""Copies a stored shard without labelling: trimmed, with moved sources, or migrated."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import repeat
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.core.errors import TryAgainError, first_line
from raysrl.files.storage.addresses import uri_of
from raysrl.labelling.publishing import Staged, Stager
from raysrl.labelling.scratch import scratch_files
from raysrl.silver.manifest import ShardSet, StoredShard
from raysrl.silver.output import DAMAGE, Output, matches_checksum
from raysrl.silver.records import Extent, Record, add_to_footer
from raysrl.silver.schema import silver_schema, silver_writer
from raysrl.silver.upgrading import upgraded


def stage_rewritten(
    stager: Stager, shard_set: ShardSet, name: str, record: Record, kept: Mapping[Extent, Extent]
) -> Staged:
    """Stage a copy of a shard that has only the rows of the `kept` extents, as what they become."""
    output, settings, properties = stager.output, shard_set.settings, shard_set.properties or ()
    schema = silver_schema(properties, settings.options.keep_columns, settings.distributions)
    new_record = {kept[extent]: counts for extent, counts in record.items() if extent in kept}
    fates = _new_sources(record, kept)
    with scratch_files() as (rows, rejects):
        with silver_writer(rows, schema) as writer:
            for table in row_groups_of(output, name, properties, shard_set.shards[name]):
                stored = table["source"].to_pylist()
                sources = pa.array([next(fates[source]) for source in stored], pa.string())
                table = table.set_column(table.column_names.index("source"), "source", sources)
                if sources.null_count < len(table):
                    writer.write_table(table.filter(sources.is_valid()))
            add_to_footer(writer, new_record)
        _copy_rejects(
            output, name, {e: new for e, new in kept.items() if record[e]["rejects"]}, rejects
        )
        return stager.stage(rows, rejects, new_record, shard_set.shards[name], copy_of=name)


def row_groups_of(
    output: Output, name: str, properties: tuple[str, ...], shard: StoredShard | None = None
) -> Iterator[pa.Table]:
    """A shard's rows, in today's version of the table. With `shard`, its checksum is checked."""
    part = output.store.find(output.part(name)) or output.store.find(output.staged_part(name))
    if part is None:
        raise TryAgainError(f"{output.part(name)}: deleted while this job was running")
    try:
        if shard and not matches_checksum(part, shard):
            raise ValueError("it fails its checksum")
        with output.store.open(part) as stream:
            stored, first_row = pq.ParquetFile(stream), 0
            for group in range(stored.num_row_groups):
                table = stored.read_row_group(group, use_threads=False)
                yield upgraded(table, properties, name, first_row)
                first_row += len(table)
    except MemoryError:
        raise TryAgainError(f"{part.address}: the driver ran out of memory on it") from None
    except DAMAGE as error:
        output.store.write(output.damage_note(name), first_line(error).encode(errors="replace"))
        cause = f"damaged ({first_line(error)}); a rerun labels its inputs again"
        raise TryAgainError(f"{part.address}: {cause}") from None


def _new_sources(record: Record, kept: Mapping[Extent, Extent]) -> dict[str, Iterator[str | None]]:
    """For each stored source, the new source of each of its rows in turn, or None if it goes."""
    extents = defaultdict(list)
    for extent in record:
        extents[uri_of(extent.file.address)].append(extent)

    def fates(of_one_file: list[Extent]) -> Iterator[str | None]:
        for extent in of_one_file:
            source = uri_of(kept[extent].file.address) if extent in kept else None
            yield from repeat(source, record[extent]["sentences"])

    return {source: fates(of_one_file) for source, of_one_file in extents.items()}


def _copy_rejects(output: Output, name: str, kept: Mapping[Extent, Extent], target: Path) -> None:
    stored = output.store.read(output.rejects(name)) if kept else None
    stored = stored or (output.store.read(output.staged_rejects(name)) if kept else None)
    extents = defaultdict(list)
    for extent in kept:
        extents[uri_of(extent.file.address)].append(extent)
    with target.open("w") as lines:
        for line in stored[0].splitlines() if stored else ():
            with suppress(ValueError, KeyError, TypeError, StopIteration):
                entry = json.loads(line)
                extent = next(e for e in extents[entry["file"]] if _has_line(e, entry["line"]))
                lines.write(json.dumps(entry | {"file": uri_of(kept[extent].file.address)}) + "\n")


def _has_line(extent: Extent, line: int) -> bool:
    # An extent that ends within a line has that line's earlier records.
    end = extent.end
    return extent.start.line <= line and (end is None or line < end.line + bool(end.item))
