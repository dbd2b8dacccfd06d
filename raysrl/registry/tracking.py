"""Runs in MLflow: parameters, metrics and files."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from raysrl.core.errors import RaysrlError, TryAgainError, first_line

_LONGEST_NAME, _LONGEST_PARAMETER = 250, 6000


def tracking_uri() -> str:
    """`MLFLOW_TRACKING_URI`, or `mlflow.db` here."""
    return _absolute(os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db")


def registry_uri() -> str | None:
    """`MLFLOW_REGISTRY_URI`, or None for the registry that goes with the tracking server."""
    uri = os.environ.get("MLFLOW_REGISTRY_URI")
    return _absolute(uri) if uri else None


def _absolute(uri: str) -> str:
    if uri.startswith("sqlite:///"):
        return f"sqlite:///{Path(uri.removeprefix('sqlite:///')).absolute()}"
    return uri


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

    def log_folder(self, folder: Path, name: str) -> None:
        with mlflow_client() as client:
            client.log_artifacts(self.id, str(folder), name)

    def set_tag(self, name: str, value: str) -> None:
        with mlflow_client() as client:
            client.set_tag(self.id, name, value)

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
                racer.create_experiment(experiment)
        known = client.get_experiment_by_name(experiment)
        experiment_id = known.experiment_id if known else client.create_experiment(experiment)
        started = int(1000 * (time.time() - seconds_ago))
        info = client.create_run(experiment_id, start_time=started, run_name=name).info
        client.log_batch(info.run_id, params=[Param(*each) for each in _flat(parameters)])
    return Run(info.run_id, info.artifact_uri)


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
    try:
        yield run
    except BaseException:
        with suppress(RaysrlError):
            run.end(failed=True)
        raise
    run.end(failed=False)


def _flat(parameters: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in parameters.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield _safe_name(f"{prefix}{key}"), str(value)[:_LONGEST_PARAMETER]


def _safe_name(name: str) -> str:
    """MLflow stores names as paths, and a recipe's keys may be paths of the user's."""
    return re.sub(r"[^\w ./:-]|\.(?=[./]|$)|(?<![\w])/|/$", "_", name)[-_LONGEST_NAME:]
