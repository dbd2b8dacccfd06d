"""The state of an output, read without changing it."""

from typing import Any

from raysrl.errors import RaysrlError
from raysrl.labelling.inputs import list_inputs
from raysrl.labelling.survey import survey
from raysrl.silver.manifest import Manifest, existing_manifest, state_of
from raysrl.silver.output import Output, total
from raysrl.silver.shards import Settings, weight_of


def status_of(output: Output) -> dict[str, Any]:
    """`pending` compares the last run's inputs, as they are now, with what is recorded."""
    manifest = existing_manifest(output.address)
    totals = total(manifest.shards.values())
    done = {name: totals[name] for name in ("documents", "sentences", "words")}
    return {
        "state": state_of(manifest),
        "model": manifest.settings and manifest.settings["model"],
        "model_address": manifest.model_address,
        "inputs": manifest.last_run.get("inputs", []),
        "done": {"shards": len(manifest.shards), **done},
        "pending": _pending(output, manifest),
        "rejected": totals["rejects"],
    }


def _pending(output: Output, manifest: Manifest) -> dict[str, Any]:
    if not manifest.settings:
        return {"unknown": "no run has got as far as planning"}
    options = Settings.from_dict(manifest.settings).options
    try:
        listing = list_inputs(manifest.last_run["inputs"], output.address, options)
    except RaysrlError as error:
        return {"unknown": str(error)}
    pending = survey(output.records(manifest), listing, options, keep_removed=True).pending
    return {"files": len({piece.file for piece in pending}), "bytes": weight_of(pending)}
