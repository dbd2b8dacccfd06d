"""The shards that a manifest records, set against the files that are really there."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from raysrl.core.wording import counted, some
from raysrl.files.storage.store import in_parallel
from raysrl.silver.manifest import Manifest, StoredShard
from raysrl.silver.output import Output, ShardFiles
from raysrl.silver.records import Record


@dataclass
class Inventory:
    """`served` and `staged` are the whole shards, and `damaged` the other served ones.

    `rebuilt` are those whose record had to be read from their part. `unlisted_rejects` counts the
    rejects whose list has been deleted.
    """

    files: ShardFiles
    served: dict[str, Record] = field(default_factory=dict)
    staged: dict[str, Record] = field(default_factory=dict)
    damaged: dict[str, Record] = field(default_factory=dict)
    rebuilt: dict[str, Record] = field(default_factory=dict)
    damaged_rows: int = 0
    unlisted_rejects: int = 0

    def notices(self) -> Iterator[str]:
        if self.rebuilt:
            yield f"Rebuilding {counted(len(self.rebuilt), 'record')} in _shards from the parts"
        if self.unlisted_rejects:
            yield f"_rejects no longer lists {counted(self.unlisted_rejects, 'reject')}"
        if self.damaged:
            parts = some(map(self.files.output.part, self.damaged))
            rows = counted(self.damaged_rows, "row")
            yield f"Missing or damaged, so {rows} must be made again: {parts}"


def take_inventory(output: Output, manifest: Manifest) -> Inventory:
    files = output.shard_files()
    inventory = Inventory(files)
    served = manifest.served.shards if manifest.served else {}
    staged = manifest.staged.shards if manifest.staged else {}

    def examine(item: tuple[str, StoredShard]) -> tuple[str, Record, bool]:
        name, shard = item
        record, is_whole = files.stored_record(name, shard), bool(files.whole_part(name, shard))
        if record is None and is_whole and (record := files.rebuilt_record(name)):
            inventory.rebuilt[name] = record
        return name, record or {}, is_whole and record is not None

    inventory.staged = {n: record for n, record, ok in in_parallel(examine, staged.items()) if ok}
    for name, record, ok in in_parallel(examine, served.items()):
        counts = served[name].counts
        (inventory.served if ok else inventory.damaged)[name] = record
        if not ok:
            inventory.damaged_rows += counts.get("sentences", 0)
        elif not files.rejects(name):
            inventory.unlisted_rejects += counts.get("rejects", 0)
    return inventory
