"""Stages a stored shard anew without labelling: trimmed, with moved sources, or migrated."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysrl.core.errors import TryAgainError, first_line
from raysrl.files.storage.addresses import file_name, uri_of
from raysrl.labelling.publishing import Staged, Stager, set_aside
from raysrl.labelling.scratch import scratch_files
from raysrl.silver.manifest import ShardSet
from raysrl.silver.output import DAMAGE, Output
from raysrl.silver.records import Record, add_to_footer, key_prefix
from raysrl.silver.schema import silver_schema, silver_writer
from raysrl.silver.upgrading import upgraded


def stage_rewritten(
    stager: Stager, served: ShardSet, name: str, record: Record, moves: Mapping[str, str]
) -> Staged:
    """`record` is the new shard's, and so names the files whose rows stay, after the `moves`."""
    output, settings, properties = stager.output, served.settings, served.properties or ()
    staying = {piece.file.address for piece in record}
    arrivals = {new: old for old, new in moves.items() if new in staying}
    # Each staying source as it is stored, and its address from now on.
    sources = {uri_of(arrivals.get(address, address)): address for address in staying}
    schema = silver_schema(properties, settings.options.keep_columns, settings.distributions)
    with scratch_files() as (rows, rejects):
        with silver_writer(rows, schema) as writer:
            for table in row_groups_of(output, name, properties):
                table = table.filter(pc.field("source").isin(sorted(sources)))
                if len(table):
                    writer.write_table(_moved(table, arrivals) if arrivals else table)
            add_to_footer(writer, record)
        content, _ = output.store.read(output.rejects(name)) or (b"", "")
        counted = {piece.file.address for piece, counts in record.items() if counts["rejects"]}
        with rejects.open("w") as lines:
            for line in content.splitlines():
                with suppress(ValueError, KeyError, TypeError):
                    entry = json.loads(line)
                    if (address := sources[entry["file"]]) in counted:
                        lines.write(json.dumps(entry | {"file": uri_of(address)}) + "\n")
        return stager.stage(rows, rejects, record, served.shards[name])


def row_groups_of(output: Output, name: str, properties: tuple[str, ...]) -> Iterator[pa.Table]:
    """A served shard's rows, in today's version of the table."""
    part = output.store.find(output.part(name))
    if part is None:
        raise TryAgainError(f"{output.part(name)}: deleted while this job was running")
    try:
        with output.store.open(part) as stream:
            stored, first_row = pq.ParquetFile(stream), 0
            for group in range(stored.num_row_groups):
                table = stored.read_row_group(group, use_threads=False)
                yield upgraded(table, properties, name, first_row)
                first_row += len(table)
    except MemoryError:
        raise TryAgainError(f"{part.address}: the driver ran out of memory on it") from None
    except DAMAGE as error:
        raise TryAgainError(
            f"{part.address}: damaged ({first_line(error)}), and now at {set_aside(output, name)}; "
            "a rerun labels its inputs again"
        ) from None


def _moved(table: pa.Table, arrivals: Mapping[str, str]) -> pa.Table:
    """With the source, the key and any made-up id that the new address would have given."""
    moves = {uri_of(old): (old, new, uri_of(new)) for new, old in arrivals.items()}
    columns = table.select(["doc_id", "doc_key", "source"]).to_pydict()
    ids, keys, sources = columns.values()
    for row, source in enumerate(sources):
        if source in moves:
            old, new, sources[row] = moves[source]
            keys[row] = keys[row].replace(key_prefix(source), key_prefix(sources[row]))
            name, _, place = ids[row].rpartition(":")
            if name == file_name(old) and re.fullmatch(r"\d+(#\d+)?", place):
                ids[row] = f"{file_name(new)}:{place}"
    for name, values in columns.items():
        table = table.set_column(
            table.column_names.index(name), name, pa.array(values, pa.string())
        )
    return table
