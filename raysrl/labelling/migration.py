"""Brings an output whose table is of version 1 to today's, without labelling again."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from raysrl.core.arrow_types import fields_of
from raysrl.core.wording import counted
from raysrl.files.storage.store import IO_THREADS, in_parallel
from raysrl.inference.bundle import Bundle
from raysrl.labelling.inventory import Inventory
from raysrl.labelling.lease import Lease
from raysrl.labelling.publishing import Staged, Stager, hold, swap
from raysrl.labelling.rewriting import row_groups_of, stage_rewritten
from raysrl.silver.output import Output
from raysrl.silver.records import Record


def migrate(
    lease: Lease, stager: Stager, inventory: Inventory, say: Callable[[str], None]
) -> dict[str, Record]:
    """Every part is staged before any is served, so readers never meet two schemas."""
    served, target = lease.manifest.served, lease.manifest.staged
    assert served and target
    old = served.model_copy(update={"properties": target.properties})
    done = {frozenset(record): name for name, record in inventory.staged.items()}
    left = [name for name, record in inventory.served.items() if frozenset(record) not in done]
    say(f"Migrating {counted(len(left), 'part')} to version {target.table_version} of the table")

    def convert(name: str) -> Staged:
        record = inventory.served[name]
        return stage_rewritten(stager, old, name, record, {extent: extent for extent in record})

    for start in range(0, len(left), IO_THREADS):
        group = in_parallel(convert, left[start : start + IO_THREADS])
        hold(lease, group)
        done |= {frozenset(staged.record): staged.name for staged in group}
    records = {done[frozenset(record)]: record for record in inventory.served.values()}
    assert lease.manifest.staged
    shards = lease.manifest.staged.shards
    swap(lease, list(served.shards), {name: shards[name] for name in records}, {})
    return records


def has_definitions(output: Output, names: list[str], bundle: Bundle) -> bool:
    """Format 1 did not record whether a lexicon was used, so the first frames have to tell."""
    built_in = bundle.lexicon
    for name in names:
        for table in row_groups_of(output, name, ()):
            frames = fields_of(table["frames"].combine_chunks())
            senses = frames["sense"].drop_null().unique().to_pylist()
            if fetched := [sense for sense in senses if sense not in built_in]:
                definitions = frames["definition"].filter(
                    pc.is_in(frames["sense"], pa.array(fetched))
                )
                return definitions.null_count < len(definitions)
    return False
