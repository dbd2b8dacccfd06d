"""The order of steps that brings shards into view and takes them out of it.

The manifest changes first, and the files follow. So whatever a kill interrupts, `settle` finishes.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from raysrl.annotations.metrics.counts import summed
from raysrl.core.errors import TryAgainError
from raysrl.files.storage.store import in_parallel
from raysrl.labelling.lease import Lease
from raysrl.silver.history import History
from raysrl.silver.manifest import Manifest, Settings, StoredShard
from raysrl.silver.output import Output
from raysrl.silver.records import Record, record_to_json

# Changes the history in the same write of the manifest that records the shards.
_Note = Callable[[History], None]


class Staged(NamedTuple):
    name: str
    shard: StoredShard
    record: Record


class Stager(NamedTuple):
    """Stores one run's shards where no reader looks. Workers do no more than this."""

    output: Output
    output_id: str
    run: int
    settings: Settings

    def stage(
        self, rows: Path, rejects: Path, record: Record, made_by: StoredShard, copy_of: str = ""
    ) -> Staged:
        extents = [(extent.file, extent.start, extent.end) for extent in record]
        identity = json.dumps([self.settings.model_dump(), extents, copy_of]).encode()
        name = f"{hashlib.sha256(identity).hexdigest()[:20]}-{self.output_id}-{self.run}"
        output, counts = self.output, dict(+summed(record.values()))
        output.store.upload(rows, output.staged_part(name))
        if rejects.stat().st_size:
            output.store.upload(rejects, output.staged_rejects(name))
        output.store.write(output.record(name), record_to_json(record))
        with rows.open("rb") as stream:
            checksum = hashlib.file_digest(stream, "sha256").hexdigest()
        facts = {"counts": counts, "size": rows.stat().st_size, "sha256": checksum}
        shard = made_by.model_copy(update=facts)
        return Staged(name, shard, record)


def publish(lease: Lease, shards: Sequence[Staged], note: _Note) -> None:
    """Serve shards that replace nothing."""

    def record(manifest: Manifest) -> None:
        assert manifest.served
        note(manifest.history)
        manifest.served.shards.update({staged.name: staged.shard for staged in shards})

    def reveal(staged: Staged) -> None:
        output, name = lease.output, staged.name
        if staged.shard.counts.get("rejects"):
            output.store.move(output.staged_rejects(name), output.rejects(name))
        output.store.move(output.staged_part(name), output.part(name))

    lease.commit(record)
    in_parallel(reveal, shards)


def hold(lease: Lease, shards: Sequence[Staged], note: _Note = lambda _: None) -> None:
    """Record shards that must wait for a swap, so that a rerun does not make them again."""

    def record(manifest: Manifest) -> None:
        assert manifest.staged
        note(manifest.history)
        manifest.staged.shards.update({staged.name: staged.shard for staged in shards})

    lease.commit(record)


def swap(
    lease: Lease,
    old: Collection[str],
    new: Mapping[str, StoredShard],
    waiting: Mapping[str, StoredShard],
) -> None:
    """Serve the `new` shards in place of the `old`. Only the `waiting` ones stay staged."""
    files = lease.output.shard_files()
    for name, shard in new.items():
        if not files.whole_part(name, shard):
            address = lease.output.staged_part(name)
            raise TryAgainError(f"{address}: lost while this job was running, so the old rows stay")

    def record(manifest: Manifest) -> None:
        served, staged = manifest.served, manifest.staged
        assert served and staged
        kept = {name: shard for name, shard in served.shards.items() if name not in old}
        manifest.served = staged.model_copy(update={"shards": kept | dict(new)})
        manifest.staged = staged.model_copy(update={"shards": dict(waiting)})
        manifest.retired += old

    lease.commit(record)
    settle(lease)


def settle(lease: Lease) -> list[str]:
    """Make the files agree with the manifest. Returns the parts that it could not account for."""
    output, files = lease.output, lease.output.shard_files()
    # Confirm that we still hold the lease, so that no listed file is a later job's.
    lease.commit()
    manifest = lease.manifest
    served = manifest.served.shards if manifest.served else {}
    staged = manifest.staged.shards if manifest.staged else {}
    # Format 1 moved a part before it recorded it, so a kill could leave one unrecorded.
    expects_strays = manifest.served is not None and manifest.served.table_version == 1
    retired, strays, moves, leftovers = [], [], [], []
    for address, (_, name, output_id) in files.by_address.items():
        if output_id != manifest.output_id:
            continue
        if address == output.part(name) and name not in served:
            if expects_strays or name in manifest.retired:
                retired.append(address)
            else:
                strays.append(name)
        elif (name not in served and name not in staged) or address.endswith(".partial"):
            leftovers.append(address)
        elif name in served and address == output.staged_part(name):
            moves.append((address, output.part(name)))
        elif name in served and address == output.staged_rejects(name):
            moves.append((address, output.rejects(name)))
    # Delete first, so that a reader may miss rows for a moment but never sees one twice.
    in_parallel(output.store.delete, retired)
    aside = in_parallel(lambda name: set_aside(output, name), strays)
    in_parallel(lambda move: output.store.move(*move), moves)
    in_parallel(output.store.delete, leftovers)
    if manifest.retired:
        lease.commit(lambda manifest: manifest.retired.clear())
    return aside


def set_aside(output: Output, name: str) -> str:
    """Move a part out of readers' sight. It is kept, in case it is the only copy of some rows."""
    address = f"{output.address}/_set_aside/{name}.rows"
    output.store.move(output.part(name), address)
    return address
