"""`raysrl label` and `raysrl status`."""

import gc
import json
import math
import os
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from raysrl.api import locate
from raysrl.cli.options import AsJson, Device, DryRun, Frames, Model
from raysrl.cli.terminal import aligned, say, show
from raysrl.core.errors import RaysrlError, RefusedError
from raysrl.core.gc_pause import gc_paused
from raysrl.core.wording import counted, size_in_words
from raysrl.files.readers.rows import Format, Quoting, ReadOptions
from raysrl.files.storage.addresses import address_of
from raysrl.text.segmenting import Split

if TYPE_CHECKING:
    from raysrl.inference.bundle import StoredBundle
    from raysrl.labelling.job import Job
    from raysrl.labelling.report import Report
    from raysrl.labelling.shards import Shard
    from raysrl.labelling.status import Status
    from raysrl.labelling.worker import Assignment, Outcome
    from raysrl.silver.output import Output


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
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as cp1252 or utf-16. Default: UTF-8.")
    ] = None,
    quoting: Annotated[
        Quoting | None, Option(help="How a CSV or TSV writes quotes. Default: worked out.")
    ] = None,
    header_line: Annotated[
        int | None, Option(min=1, help="The line of a table's header. Default: worked out.")
    ] = None,
    split: Annotated[
        Split, Option(help="lines: each line is a sentence. none: each document is one.")
    ] = "auto",
    distributions: Annotated[
        bool, Option("--distributions", help="Store the model's distributions, for a student.")
    ] = False,
    relabel: Annotated[
        bool, Option("--relabel", help="If OUT has another model's labels, replace them all.")
    ] = False,
    keep_removed: Annotated[
        bool, Option("--keep-removed", help="Keep the rows of inputs that have been deleted.")
    ] = False,
    drop_missing: Annotated[
        bool, Option("--drop-missing", help="Remove rows even if the loss is large.")
    ] = False,
    drop: Annotated[
        list[str] | None,
        Option(
            metavar="SOURCE", help="Remove an earlier file's, folder's or glob's rows. Repeatable."
        ),
    ] = None,
    moved: Annotated[
        tuple[str, str] | None,
        Option(metavar="OLD NEW", help="Inputs have moved, and some have changed too."),
    ] = None,
    max_reject_rate: Annotated[
        float | None,
        Option(min=0, max=1, help="Fail past this share. Default: 0.05, with 10 rows forgiven."),
    ] = None,
    accept_drift: Annotated[
        bool, Option("--accept-drift", help="Count this night, or the last, as healthy.")
    ] = False,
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
    if keep_removed and drop_missing:
        raise BadParameter("contradicts --keep-removed", param_hint="--drop-missing")
    folder, tell = Output(address_of(output)), show if dry_run else say
    stored = locate(model, frames)
    options = ReadOptions(
        format=format,
        text_column=text_column,
        id_column=id_column,
        keep_columns=tuple(keep_column or ()),
        text_unit=text_unit,
        encoding=encoding,
        quoting=quoting,
        header_line=header_line,
    )
    job = Job(
        inputs,
        folder,
        stored if model or relabel else _model_of_output(folder, stored, frames, tell),
        options,
        split=split,
        distributions=distributions,
        relabel=relabel,
        keep_removed=keep_removed,
        drop_missing=drop_missing,
        drop=drop or (),
        moved=moved,
        max_reject_rate=max_reject_rate,
        accept_drift=accept_drift,
        shard_bytes=shard_size,
        say=tell,
    )
    if dry_run:
        job.preview()
    else:
        _run(job, workers, device)


def _model_of_output(
    output: "Output",
    packaged: "StoredBundle",
    frames: list[str] | None,
    tell: Callable[[str], None],
) -> "StoredBundle":
    """The model to use with no --model: the one that made the output, or the packaged one."""
    from raysrl.labelling.model_copy import copy_address, has_copy
    from raysrl.labelling.plan import is_packaged
    from raysrl.silver.manifest import read_manifest

    stored = None if output.store.find(output.address) else read_manifest(output.address)
    served = stored[0].served if stored else None
    if not served or not served.totals["sentences"]:
        return packaged
    digest = served.settings.model
    if digest == packaged.manifest["digest"] or not has_copy(output, served):
        return packaged
    why = "an upgrade has replaced" if is_packaged(served.model_address) else "it is not"
    tell(
        f"Going on with the output's own copy of its model ({digest[:12]}), although {why} the "
        "packaged model; --relabel moves the output to the packaged model"
    )
    return locate(copy_address(output, digest), frames)


def _run(job: "Job", workers: int | None, device: str) -> None:
    from raysrl.cli.progress import LabellingProgress

    progress = LabellingProgress()
    execute = partial(_execute, workers=workers, device=device)
    try:
        with closing(progress):
            report = job.run(execute, progress.update)
    except RaysrlError as error:
        if progress.report:
            _track(job, progress.report, error)
        raise
    _summarise(job, report)
    failure = report.verdict(job.output.address, job.max_reject_rate)
    _track(job, report, failure)
    if failure:
        raise failure


def _execute(
    assignment: "Assignment", shards: Sequence["Shard"], workers: int | None, device: str
) -> Generator[list["Outcome"], None, None]:
    """Label on Ray, unless the work is small and the user has asked for no cluster or workers."""
    from raysrl.labelling.local import is_small, label_locally

    asks_for_ray = os.environ.get("RAY_ADDRESS") or workers or device not in ("auto", "cpu")
    if not asks_for_ray and is_small(assignment, shards):
        # MLflow takes longer to import than the child process takes to label, so both go at once.
        threading.Thread(target=_import_tracking).start()
        return label_locally(assignment, shards)
    from raysrl.cluster.label import label_shards

    return label_shards(assignment, shards, workers=workers, device=device, say=say)


@gc_paused()
def _import_tracking() -> None:
    """Import MLflow, and spare its objects from garbage collection, which would slow the exit."""
    import_module("raysrl.registry.labelling")
    gc.freeze()


def _summarise(job: "Job", report: "Report") -> None:
    counts, totals = report.counts, report.totals
    for reject in report.first_rejects:
        say(f"Rejected {reject}")
    # An alarm in infra/terraform/modules/nightly/alarms.tf looks for the start of this line.
    verdict = f"raysrl verdict: {report.health}"
    say(f"{verdict}: {'; '.join(report.reasons)}" if report.reasons else verdict)
    rate = f", {report.words_per_second:,.0f} words/s" * report.has_a_rate
    show(
        f"Labelled {counted(counts['sentences'], 'sentence')} ({counted(counts['words'], 'word')}) "
        f"in {report.seconds:,.0f} s{rate}; {counts['rejects']:,} rejected"
    )
    if counts["rows_lost"] > counts["rejects"]:
        show(f"The rejects hide about {counted(counts['rows_lost'], 'record')}")
    if counts["not_english"]:
        show(f"Not English, so with no frames: {counted(counts['not_english'], 'sentence')}")
    if counts["empty"]:
        show(f"Empty, so with no rows: {counted(counts['empty'], 'document')}")
    for reason, rows in (+report.removed).items():
        show(f"Removed {counted(rows, 'row')}, because {reason}")
    show(f"{job.output.address} holds {counted(totals['sentences'], 'sentence')}")
    if totals["rejects"]:
        show(f"{job.output.address}/_rejects lists {counted(totals['rejects'], 'reject')}")


@gc_paused()
def _track(job: "Job", report: "Report", failure: RaysrlError | None) -> None:
    from raysrl.registry.labelling import log_labelling

    try:
        log_labelling(job, report, failure)
    except RaysrlError as error:
        say(f"Warning: the labels are stored, but this run is not tracked. {error}")


def status(
    output: Annotated[str, Argument(metavar="OUT")],
    as_json: AsJson = False,
    verify: Annotated[
        bool, Option("--verify", help="Read every part, and check it against its checksum.")
    ] = False,
) -> None:
    """Say what an output holds, what is pending, and its model."""
    from raysrl.labelling.status import status_of, verify_parts
    from raysrl.silver.output import Output

    folder = Output(address_of(output))
    damaged = verify_parts(folder) if verify else []
    found = status_of(folder)
    if as_json:
        print(json.dumps(found | ({"damaged": damaged} if verify else {}), indent=1))
    else:
        _show_status(found)
    if damaged:
        lines = [f"{part}: damaged" for part in damaged]
        raise RefusedError("\n".join([*lines, "The next `raysrl label` makes their rows again"]))


def _show_status(found: "Status") -> None:
    pending = found["pending"]
    if "unknown" in pending:
        left = f"unknown: {pending['unknown']}"
    else:
        files, size = int(pending["files"]), int(pending["bytes"])
        left = counted(files, "file") + f", about {size_in_words(size)} of text" * bool(size)
    rows = [
        ("State", found["state"]),
        ("Health", found["health"]),
        *(("Reason", line) for line in found["reasons"]),
        *(("Missing", line) for line in found["missing"]),
        *(("Notice", line) for line in found["notices"]),
        ("Model", f"{found['model_address']} ({found['model']})" if found["model"] else "none yet"),
        *(("Engine", engine) for engine in found["engines"]),
        ("Inputs", ", ".join(found["inputs"])),
        ("Done", ", ".join(counted(count, name[:-1]) for name, count in found["done"].items())),
        ("Pending", left),
        ("Rejected", f"{found['rejected']:,}"),
        ("Empty", counted(found["empty"], "document")),
        ("Not English", counted(found["not_english"], "sentence")),
        ("Side files", f"{found['side_files']:,}"),
        ("Skipped", counted(found["skipped_files"], "file")),
    ]
    show("\n".join(aligned(rows)))
