"""The state of an output, read without changing it."""

from typing import TypedDict

from raysrl.core.errors import RaysrlError
from raysrl.labelling.inputs import list_inputs
from raysrl.labelling.inventory import Inventory, take_inventory
from raysrl.labelling.shards import weight_of
from raysrl.labelling.survey import Request, Survey
from raysrl.silver.contents import Contents
from raysrl.silver.manifest import Manifest
from raysrl.silver.output import Output


class Status(TypedDict):
    state: str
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
        missing=contents.missing,
        notices=list(inventory.notices()),
        model=contents.model,
        model_address=contents.model_address,
        engines=sorted({f"{each.engine} {each.precision}" for each in shards if each.engine}),
        segmentation=sorted({each.segmentation for each in shards}),
        inputs=contents.inputs,
        done={"shards": len(shards), **done},
        pending=_pending(output, manifest, inventory),
        rejected=totals["rejects"],
        empty=totals["empty"],
        not_english=totals["not_english"],
        side_files=sum(each.side_files for each in inputs),
        skipped_files=sum(each.skipped_files for each in inputs),
    )


def _pending(
    output: Output, manifest: Manifest, inventory: Inventory
) -> dict[str, int] | dict[str, str]:
    """The last run's inputs and any unfinished ones, as they are now, against what is stored."""
    served, target = manifest.served, manifest.staged or manifest.served
    if not served or not target:
        return {"unknown": "no run has got as far as planning"}
    unfinished = [name for name, each in manifest.inputs.items() if not each.finished]
    names, options = [*manifest.last_inputs, *unfinished], target.settings.options
    try:
        listing = list_inputs(names, output.address, options, manifest.inputs)
    except RaysrlError as error:
        return {"unknown": str(error)}
    relabel = target.settings != served.settings
    survey = Survey(inventory.served, listing, (), options, Request(), relabel)
    pending, _ = survey.pending(inventory.staged)
    files = len({piece.file for piece in pending}) + len(survey.withheld)
    return {"files": files, "bytes": weight_of(pending)}
