"""The state of an output, read without changing it."""

from contextlib import suppress
from typing import TypedDict

import pyarrow.parquet as pq

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.store import StoredFile, in_parallel
from raysrl.labelling.digests import DigestCache
from raysrl.labelling.inputs import list_inputs
from raysrl.labelling.inventory import Inventory, take_inventory
from raysrl.labelling.shards import weight_of
from raysrl.labelling.survey import Request, Survey
from raysrl.silver.contents import Contents
from raysrl.silver.manifest import Manifest, StoredShard, existing_manifest
from raysrl.silver.output import DAMAGE, Output, matches_checksum


class Status(TypedDict):
    state: str
    health: str
    reasons: list[str]
    missing: list[str]
    notices: list[str]
    model: str | None
    model_address: str | None
    engines: list[str]
    segmentation: list[int]
    inputs: list[str]
    done: dict[str, int]
    pending: dict[str, int] | dict[str, str]
    rejected: int
    empty: int
    not_english: int
    side_files: int
    skipped_files: int


def status_of(output: Output) -> Status:
    contents = Contents(output.address)
    manifest, totals = contents.manifest, contents.totals
    shards = manifest.served.shards.values() if manifest.served else ()
    inventory = take_inventory(output, manifest)
    done = {name: totals[name] for name in ("documents", "sentences", "words")}
    inputs = manifest.inputs.values()
    return Status(
        state=contents.state,
        health=manifest.history.health,
        reasons=manifest.history.reasons,
        missing=contents.missing,
        notices=list(inventory.notices()),
        model=contents.model,
        model_address=contents.model_address,
        engines=sorted({f"{s.engine} {s.precision}" for s in shards if s.engine}),
        segmentation=sorted({shard.segmentation for shard in shards}),
        inputs=contents.inputs,
        done={"shards": len(shards), **done},
        pending=_pending(output, manifest, inventory),
        rejected=totals["rejects"],
        empty=totals["empty"],
        not_english=totals["not_english"],
        side_files=sum(named.side_files for named in inputs),
        skipped_files=sum(named.skipped_files for named in inputs),
    )


def _pending(
    output: Output, manifest: Manifest, inventory: Inventory
) -> dict[str, int] | dict[str, str]:
    """The last run's inputs and any unfinished ones, as they are now, against what is stored."""
    served, target = manifest.served, manifest.staged or manifest.served
    if not served or not target:
        return {"unknown": "no run has got as far as planning"}
    unfinished = [name for name, named in manifest.inputs.items() if not named.finished]
    names, options = [*manifest.last_inputs, *unfinished], target.settings.options
    try:
        listing = list_inputs(names, output.address, options, manifest.inputs)
    except RaysrlError as error:
        return {"unknown": str(error)}
    relabel = target.settings != served.settings
    digests, staged = DigestCache(output).digests, inventory.staged
    survey = Survey(inventory.served, staged, digests, listing, {}, options, Request(), relabel)
    pending, _ = survey.pending(staged)
    return {"files": len({extent.file for extent in pending}), "bytes": weight_of(pending)}


def verify_parts(output: Output) -> list[str]:
    """Read every served part. Returns the damaged ones, which are noted for the next run."""
    served, files = existing_manifest(output.address).served, output.shard_files()

    def is_intact(part: StoredFile, shard: StoredShard) -> bool:
        if shard.sha256:
            return matches_checksum(part, shard)
        # Formats 1 and 2 have no checksums, so such a part can only be decoded.
        with suppress(*DAMAGE), output.store.open(part) as stream:
            rows = 0
            for batch in pq.ParquetFile(stream).iter_batches(use_threads=False):
                batch.validate(full=True)
                rows += len(batch)
            return rows == shard.counts.get("sentences", 0)
        return False

    def verify(name: str, shard: StoredShard) -> str | None:
        note = output.damage_note(name)
        if (part := files.part(name)) is None:
            # A running job may have just moved it. If not, the next run sees that it is missing.
            return output.part(name)
        if is_intact(part, shard):
            if note in files.by_address:
                output.store.delete(note)
            return None
        try:
            output.store.write(note, b"It failed `raysrl status --verify`.\n")
        except RaysrlError as error:
            remedy = "delete it, and the next run labels its inputs again"
            raise RaysrlError(f"{output.part(name)}: damaged; {remedy}. {error}") from None
        return output.part(name)

    shards = served.shards.items() if served else ()
    return list(filter(None, in_parallel(lambda item: verify(*item), shards)))
