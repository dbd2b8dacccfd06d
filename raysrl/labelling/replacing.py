"""The end of a run that changes served rows: one swap, of all that the check lets through."""

from collections.abc import Callable, Mapping

from raysrl.files.storage.store import in_parallel
from raysrl.labelling.checking import Check
from raysrl.labelling.lease import Lease
from raysrl.labelling.publishing import Staged, Stager, swap
from raysrl.labelling.rewriting import stage_rewritten
from raysrl.labelling.survey import Survey
from raysrl.silver.manifest import ShardSet
from raysrl.silver.records import Extent, Record

# A shard's name, its record, and what each of the extents that are to be copied becomes.
_Copy = tuple[str, Record, dict[Extent, Extent]]


def replace_rows(
    lease: Lease,
    stager: Stager,
    survey: Survey,
    check: Check,
    served: Mapping[str, Record],
    staged: Mapping[str, Record],
) -> None:
    old_set, new_set = lease.manifest.served, lease.manifest.staged
    assert old_set and new_set

    def carried(extent: Extent) -> Extent | None:
        address = extent.file.address
        if address in survey.changes and address not in check.waiting:
            return survey.changes[address].carried.get(extent)
        return None if survey.relabel else extent

    def copies(
        records: Mapping[str, Record], keep: Callable[[Extent], Extent | None]
    ) -> list[_Copy]:
        """The shards that `keep` alters."""
        kept = {n: {e: new for e in record if (new := keep(e))} for n, record in records.items()}
        return [(n, r, kept[n]) for n, r in records.items() if list(kept[n].values()) != list(r)]

    def rewrite(shard_set: ShardSet, shards: list[_Copy]) -> list[Staged]:
        nonempty = [shard for shard in shards if shard[2]]
        return in_parallel(lambda shard: stage_rewritten(stager, shard_set, *shard), nonempty)

    replaced = copies(served, carried)
    # A new shard that holds a blocked file is divided, so that its other files need not wait.
    held = copies(staged, lambda extent: None if extent.file.address in check.blocked else extent)
    divided = [shard for shard in held if shard[2]]
    remainders = [(n, r, {e: e for e in r if e not in free}) for n, r, free in divided]
    held_names = {name for name, _, _ in held}
    to_serve = {name: new_set.shards[name] for name in staged if name not in held_names}
    to_serve |= {s.name: s.shard for s in rewrite(old_set, replaced) + rewrite(new_set, divided)}
    to_hold = {name: new_set.shards[name] for name, _, free in held if not free}
    to_hold |= {copy.name: copy.shard for copy in rewrite(new_set, remainders)}
    if replaced or to_serve:
        swap(lease, [name for name, _, _ in replaced], to_serve, to_hold)
