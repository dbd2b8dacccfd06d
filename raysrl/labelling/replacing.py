"""The end of a run that replaces rows: which can be swapped now, and the swap."""

from collections import Counter
from collections.abc import Mapping

from raysrl.files.storage.store import in_parallel
from raysrl.labelling.lease import Lease
from raysrl.labelling.publishing import Stager, swap
from raysrl.labelling.rewriting import stage_rewritten
from raysrl.labelling.survey import Reason, Survey
from raysrl.silver.records import Record


def replace_rows(
    lease: Lease,
    stager: Stager,
    survey: Survey,
    served: Mapping[str, Record],
    staged: Mapping[str, Record],
) -> Counter[str] | None:
    """Returns how many rows went, by the reason, or None if all of them have to wait."""
    unfinished = {piece.file.address for piece in survey.pending(staged)[0]}
    replaced = {new for old, new in survey.replacement.items() if old in survey.removals}
    blocked, waiting = _blocked(unfinished & replaced, replaced, staged)
    if survey.relabel and (blocked or survey.vanished):
        return None
    if unfinished and Reason.RELINKED in survey.removals.values():
        return None
    removed = {old for old in survey.removals if survey.replacement.get(old) not in blocked}

    manifest = lease.manifest
    assert manifest.served and manifest.staged
    rest = {
        name: {} if survey.relabel else survey.staying(r, removed) for name, r in served.items()
    }
    old = [name for name, record in served.items() if rest[name].keys() != record.keys()]
    moves, shard_set = {old: file.address for old, file in survey.moves.items()}, manifest.served
    rewritten = in_parallel(
        lambda name: stage_rewritten(stager, shard_set, name, rest[name], moves),
        [name for name in old if rest[name]],
    )
    new = {name: shard for name, shard in manifest.staged.shards.items() if name not in waiting}
    swap(lease, old, new | {each.name: each.shard for each in rewritten})
    rows: Counter[str] = Counter()
    for address in removed:
        rows[survey.removals[address].value] += survey.rows[address]
    return rows


def _blocked(
    blocked: set[str], replaced: set[str], staged: Mapping[str, Record]
) -> tuple[set[str], set[str]]:
    """A shard waits with any unfinished file that it holds, and its other files wait with it."""
    files = {name: {piece.file.address for piece in record} for name, record in staged.items()}
    waiting: set[str] = set()
    while more := [name for name in files if name not in waiting and files[name] & blocked]:
        waiting.update(more)
        blocked = blocked.union(*(files[name] & replaced for name in more))
    return blocked, waiting
