"""Runs in MLflow: parameters, tags, datasets, metrics and files."""

import json
import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.system_metrics.system_metrics_monitor import SystemMetricsMonitor

from raysrl.core.errors import RaysrlError, TryAgainError, first_line
from raysrl.core.redaction import redacted
from raysrl.registry.origin import is_temporary, origin_tags

_LONGEST_NAME, _LONGEST_VALUE, _LONGEST_DIGEST = 250, 5000, 36
# Without this, MLflow shows an experiment on its pages for language models' traces.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}
_SQLITE = "sqlite:///"


def tracking_uri() -> str:
    """`MLFLOW_TRACKING_URI`, or `mlflow.db` here."""
    return _absolute(os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db")


def registry_uri() -> str | None:
    """`MLFLOW_REGISTRY_URI`, or None for the registry that goes with the tracking server."""
    uri = os.environ.get("MLFLOW_REGISTRY_URI")
    return _absolute(uri) if uri else None


def _absolute(uri: str) -> str:
    if not uri.startswith(_SQLITE):
        return uri
    if is_temporary(database := Path(uri.removeprefix(_SQLITE)).absolute()):
        raise RaysrlError(
            "MLFLOW_TRACKING_URI: this job would keep MLflow in its uploaded folder, which Ray "
            "deletes; start the cluster with it set to a server, or to sqlite:////an/absolute/path"
        )
    return f"{_SQLITE}{database}"


@contextmanager
def mlflow_client() -> Iterator[MlflowClient]:
    """A client, whose failures become our errors."""
    try:
        yield MlflowClient(tracking_uri(), registry_uri())
    except RaysrlError:
        raise
    except Exception as error:
        # MLflow lets its database's and its file stores' own exceptions through.
        is_outage = str(error).startswith("API request to") and "exception" in str(error)
        raise (TryAgainError if is_outage else RaysrlError)(
            f"MLflow: {first_line(error)}"
        ) from None


class Input(NamedTuple):
    """Data that a run read. `use` is what for, such as `training`."""

    source: str
    digest: str
    use: str
    profile: Mapping[str, object]


@dataclass(frozen=True)
class Run:
    id: str
    artifact_uri: str

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = int(time.time() * 1000)
        batch = [Metric(_safe_name(name), value, now, step) for name, value in metrics.items()]
        with mlflow_client() as client:
            client.log_batch(self.id, metrics=batch)

    def log_history(self, history: Sequence[Mapping[str, float]]) -> None:
        """Log the epochs that this run does not have yet."""
        with mlflow_client() as client:
            logged = len(client.get_metric_history(self.id, "epoch"))
        for number, metrics in enumerate(history[logged:], logged + 1):
            self.log_metrics(metrics, number)

    def log_text(self, text: str, name: str) -> None:
        with mlflow_client() as client:
            client.log_text(self.id, text, name)

    def log_table(self, columns: Sequence[str], rows: Sequence[Sequence[str]], name: str) -> None:
        """Log the run's one table, as MLflow's `log_table` would, but without importing pandas."""
        self.log_text(json.dumps({"columns": columns, "data": rows}), name)
        self.set_tag("mlflow.loggedArtifacts", json.dumps([{"path": name, "type": "table"}]))

    def log_bytes(self, content: bytes, name: str) -> None:
        with tempfile.TemporaryDirectory() as folder, mlflow_client() as client:
            (path := Path(folder, name)).write_bytes(content)
            client.log_artifact(self.id, str(path))

    def read(self, name: str) -> bytes | None:
        """The content of one of its files, or None if it has no such file."""
        with tempfile.TemporaryDirectory() as folder, mlflow_client() as client:
            if name not in [file.path for file in client.list_artifacts(self.id)]:
                return None
            return Path(client.download_artifacts(self.id, name, folder)).read_bytes()

    def log_inputs(self, inputs: Sequence[Input]) -> None:
        with mlflow_client() as client:
            client.log_inputs(self.id, list(map(_dataset_input, inputs)))

    @contextmanager
    def system_metrics(self) -> Iterator[None]:
        """Chart this machine's processors, memory, disk and network meanwhile."""
        with mlflow_client():
            monitor = SystemMetricsMonitor(self.id, tracking_uri=tracking_uri())
            # The monitor's own first sample comes too late for a short run.
            monitor.collect_metrics()
            monitor.publish_metrics(monitor.aggregate_metrics())
        monitor.start()
        try:
            yield
        finally:
            monitor.finish()

    def set_tag(self, name: str, value: str) -> None:
        self.set_tags({name: value})

    def set_tags(self, tags: Mapping[str, str]) -> None:
        with mlflow_client() as client:
            client.log_batch(self.id, tags=[RunTag(n, storable(v)) for n, v in tags.items()])

    def end(self, *, failed: bool) -> None:
        with mlflow_client() as client:
            client.set_terminated(self.id, "FAILED" if failed else "FINISHED")


def start_run(
    experiment: str, name: str, parameters: Mapping[str, object], seconds_ago: float = 0
) -> Run:
    experiment = os.environ.get("RAYSRL_EXPERIMENT_PREFIX", "") + experiment
    with mlflow_client() as client:
        if not client.get_experiment_by_name(experiment):
            # Another job may be creating it too.
            with suppress(RaysrlError), mlflow_client() as racer:
                racer.create_experiment(experiment, _artifact_folder(experiment), _EXPERIMENT_TAGS)
        known = client.get_experiment_by_name(experiment)
        experiment_id = known.experiment_id if known else client.create_experiment(experiment)
        started = int(1000 * (time.time() - seconds_ago))
        tags = {tag: storable(value) for tag, value in origin_tags().items()}
        info = client.create_run(experiment_id, started, tags, storable(name)).info
        client.log_batch(info.run_id, params=[Param(*pair) for pair in _flat(parameters)])
    return Run(info.run_id, info.artifact_uri)


def _artifact_folder(experiment: str) -> str | None:
    """A folder beside a SQLite database. MLflow would use the first job's working folder."""
    if not (uri := tracking_uri()).startswith(_SQLITE):
        return None
    folder = Path(uri.removeprefix(_SQLITE)).parent / "mlruns"
    return str(folder / re.sub(r"[^\w-]", "_", experiment))


def reopened_run(run_id: str | None) -> Run | None:
    """None if this MLflow has no such run."""
    if run_id is None:
        return None
    with suppress(RaysrlError), mlflow_client() as client:
        client.update_run(run_id, status="RUNNING")
        return Run(run_id, client.get_run(run_id).info.artifact_uri)
    return None


def tracked_run(
    experiment: str, name: str, parameters: Mapping[str, object]
) -> AbstractContextManager[Run]:
    return ending(start_run(experiment, name, parameters))


@contextmanager
def ending(run: Run) -> Iterator[Run]:
    """End the run on leaving, as failed if there is an exception."""
    try:
        yield run
    except BaseException:
        with suppress(RaysrlError):
            run.end(failed=True)
        raise
    run.end(failed=False)


def storable(text: str) -> str:
    """The text without passwords or bytes that are not UTF-8, and short enough for a tag."""
    return redacted(text).encode(errors="backslashreplace").decode()[:_LONGEST_VALUE]


def _dataset_input(data: Input) -> DatasetInput:
    source = storable(data.source)
    kind = "s3" if source.startswith("s3://") else "local" if source.startswith("/") else "code"
    described = json.dumps({"tags": {"split": source}} if kind == "code" else {"uri": source})
    name, digest = source[-_LONGEST_NAME:], data.digest[:_LONGEST_DIGEST]
    dataset = Dataset(name, digest, kind, described, profile=json.dumps(data.profile))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", data.use)])


def _flat(parameters: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in parameters.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield _safe_name(f"{prefix}{key}"), storable(str(value))


def _safe_name(name: str) -> str:
    """MLflow stores names as paths, and a recipe's keys may be paths of the user's."""
    return re.sub(r"[^\w ./:-]|\.(?=[./]|$)|(?<![\w])/|/$", "_", storable(name))[-_LONGEST_NAME:]
