"""Runs in MLflow: parameters, metrics and files."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException

from raysrl.errors import RaysrlError, first_line


def tracking_uri() -> str:
    """`MLFLOW_TRACKING_URI`, or `mlflow.db` here. Absolute, since workers change directory."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
    if uri.startswith("sqlite:///"):
        return f"sqlite:///{Path(uri.removeprefix('sqlite:///')).absolute()}"
    return uri


@dataclass(frozen=True)
class Run:
    """A handle that any process can log through."""

    uri: str
    id: str

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = int(time.time() * 1000)
        batch = [Metric(name, value, now, step) for name, value in metrics.items()]
        MlflowClient(self.uri).log_batch(self.id, metrics=batch)

    def log_history(self, history: Sequence[Mapping[str, float]]) -> None:
        """Log the epochs that this run does not have yet."""
        logged = len(MlflowClient(self.uri).get_metric_history(self.id, "epoch"))
        for metrics in history[logged:]:
            self.log_metrics(metrics, int(metrics["epoch"]))

    def log_folder(self, folder: Path, name: str) -> None:
        MlflowClient(self.uri).log_artifacts(self.id, str(folder), name)


@contextmanager
def tracked_run(experiment: str, name: str, parameters: Mapping[str, Any]) -> Iterator[Run]:
    uri = tracking_uri()
    with mlflow_errors():
        client = MlflowClient(uri)
        known = client.get_experiment_by_name(experiment)
        experiment_id = known.experiment_id if known else client.create_experiment(experiment)
        run = Run(uri, client.create_run(experiment_id, run_name=name).info.run_id)
        client.log_batch(run.id, params=[Param(*each) for each in _flat(parameters)])
        status = "FAILED"
        try:
            yield run
            status = "FINISHED"
        finally:
            client.set_terminated(run.id, status)


@contextmanager
def mlflow_errors() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        raise RaysrlError(f"MLflow: {first_line(error)}") from None


def _flat(parameters: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in parameters.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value)
