"""`raysrl label` and `raysrl status`."""

import json
import math
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from raysrl.api import locate
from raysrl.cli.options import AsJson, Device, DryRun, Frames, Model
from raysrl.cli.terminal import aligned, say, show
from raysrl.errors import RaysrlError
from raysrl.readers.rows import Format, ReadOptions
from raysrl.storage.addresses import address_of

if TYPE_CHECKING:
    from raysrl.labelling.job import Job
    from raysrl.labelling.report import Report


def label(
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Files, folders or globs.")],
    output: Annotated[str, Option(metavar="OUT", help="A folder, or s3://bucket/prefix.")],
    model: Model = None,
    frames: Frames = None,
    format: Annotated[Format | None, Option(help="Default: by each file's ending.")] = None,
    text_column: Annotated[str, Option(help="The column or key that holds the text.")] = "text",
    id_column: Annotated[str | None, Option(help="Default: id, if there is one.")] = None,
    keep_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column to carry into the output. Repeatable."),
    ] = None,
    text_unit: Annotated[
        Literal["file", "line"], Option(help="What one document is in a plain text file.")
    ] = "file",
    relabel: Annotated[
        bool, Option("--relabel", help="If OUT has another model's labels, replace them all.")
    ] = False,
    keep_removed: Annotated[
        bool, Option("--keep-removed", help="Keep the rows of inputs that have been deleted.")
    ] = False,
    max_reject_rate: Annotated[
        float | None,
        Option(min=0, max=1, help="Fail past this share. Default: 0.05, with 10 rows forgiven."),
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Default: as many as fit.")] = None,
    device: Device = "auto",
    shard_size: Annotated[
        int | None, Option(min=1, metavar="BYTES", help="Text per shard. Default: 0.25 to 8 MiB.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Label a corpus into Parquet on Ray Data. A rerun labels only what is new or changed."""
    from raysrl.labelling.job import Job
    from raysrl.silver.output import Output

    if math.isnan(max_reject_rate or 0):
        raise BadParameter("must be from 0 to 1", param_hint="--max-reject-rate")
    job = Job(
        inputs,
        Output(address_of(output)),
        locate(model, frames),
        ReadOptions(format, text_column, id_column, tuple(keep_column or ()), text_unit),
        relabel=relabel,
        keep_removed=keep_removed,
        shard_bytes=shard_size,
        say=show if dry_run else say,
    )
    if dry_run:
        job.rehearse()
    else:
        _run(job, workers, device, max_reject_rate)


def _run(job: "Job", workers: int | None, device: str, max_reject_rate: float | None) -> None:
    from raysrl.cli.progress import LabellingProgress
    from raysrl.cluster.label import label_shards

    progress = LabellingProgress()
    try:
        with progress:
            report = job.run(partial(label_shards, workers=workers, device=device), progress.update)
    except RaysrlError as error:
        if progress.report:
            _track(job, progress.report, error)
        raise
    _summarise(job, report)
    failure = report.verdict(job.output.address, max_reject_rate)
    _track(job, report, failure)
    if failure:
        raise failure


def _summarise(job: "Job", report: "Report") -> None:
    counts, totals = report.counts, report.totals
    for reject in report.first_rejects:
        say(f"Rejected {reject}")
    for warning in report.warnings:
        say(f"Warning: {warning}")
    show(
        f"Labelled {counts['sentences']:,} sentences ({counts['words']:,} words) in "
        f"{report.seconds:,.0f} s, {report.words_per_second:,.0f} words/s; "
        f"{counts['rejects']:,} rejected"
    )
    show(f"{job.output.address} holds {totals['sentences']:,} sentences")
    if totals["rejects"]:
        show(f"{job.output.address}/_rejects lists {totals['rejects']:,} rejects")


def _track(job: "Job", report: "Report", failure: RaysrlError | None) -> None:
    from raysrl.registry.labelling import log_labelling

    try:
        log_labelling(job, report, failure)
    except RaysrlError as error:
        say(f"Warning: the labels are stored, but this run is not tracked. {error}")


def status(output: Annotated[str, Argument(metavar="OUT")], as_json: AsJson = False) -> None:
    """Say what an output holds, what is pending, and its model."""
    from raysrl.labelling.status import status_of
    from raysrl.silver.output import Output

    found = status_of(Output(address_of(output)))
    if as_json:
        print(json.dumps(found, indent=1))
        return
    pending = found["pending"]
    rows = {
        "State": found["state"],
        "Model": f"{found['model_address']} ({found['model']})" if found["model"] else "none yet",
        "Inputs": ", ".join(found["inputs"]),
        "Done": ", ".join(f"{count:,} {name}" for name, count in found["done"].items()),
        "Pending": f"unknown: {pending['unknown']}"
        if "unknown" in pending
        else f"{pending['files']:,} files, about {pending['bytes'] / 1e6:,.1f} MB of text",
        "Rejected": f"{found['rejected']:,}",
    }
    show("\n".join(aligned(list(rows.items()))))
