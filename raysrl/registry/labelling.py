"""A labelling run as an MLflow run."""

import hashlib
import json

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import address_of
from raysrl.labelling.job import Job
from raysrl.labelling.report import Report
from raysrl.labelling.samples import Sample, sample_sentences
from raysrl.registry.lineage import model_tags
from raysrl.registry.tracking import Input, start_run

_COUNTS = ("documents", "sentences", "words", "rejects", "empty", "not_english")
# A label is part of its metric's name, and the file has the rarer ones.
_CHARTED_LABELS = 30
# A shell may expand a glob into thousands of inputs.
_MOST_DATASETS = 20


def log_labelling(job: Job, report: Report, failure: RaysrlError | None) -> None:
    """Called once the output is complete, so that an outage of MLflow costs no labels."""
    parameters = {
        "inputs": json.dumps(list(map(address_of, job.inputs))),
        "output": job.output.address,
        "model": job.model.address,
        "model_digest": job.settings.model,
        **job.settings.model_dump(mode="json")["options"],
        "split": job.split,
    }
    name = job.output.address.rpartition("/")[2]
    run = start_run("raysrl-labelling", name, parameters, report.seconds)
    run.set_tags(model_tags(job.model.address, job.settings.model))
    run.log_inputs([_input(address_of(location)) for location in job.inputs[:_MOST_DATASETS]])
    metrics: dict[str, float] = {
        **{count: report.counts[count] for count in (*_COUNTS, "shards")},
        **{f"total_{count}": report.totals[count] for count in _COUNTS},
        "removed_rows": report.removed.total(),
        "words_per_second": report.words_per_second,
        **{f"drift/{name}": distance for name, distance in report.drift.items()},
    }
    for name, counts in report.distributions.items():
        for label, count in counts.most_common(_CHARTED_LABELS):
            metrics[f"{name}/{label}"] = count / counts.total()
    run.log_metrics(metrics)
    run.log_text(json.dumps(report.summary(), indent=1), "report.json")
    if report.health:
        run.set_tags({"raysrl.health": report.health, "raysrl.reasons": "; ".join(report.reasons)})
        run.log_metrics({"suspect": float(bool(report.reasons))})
        if samples := sample_sentences(job.output, report.shard_names):
            run.log_table(Sample._fields, samples, "samples.json")
    if failure:
        run.set_tag("raysrl.failure", str(failure))
    run.end(failed=failure is not None)


def _input(address: str) -> Input:
    """A corpus grows from night to night, so it is known by its address alone."""
    digest = hashlib.sha256(address.encode(errors="backslashreplace")).hexdigest()
    return Input(address, digest, "labelling", {})
