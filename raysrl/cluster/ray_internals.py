"""All that we use of Ray beyond its public API. Check each function when raising Ray's version."""

import threading
from collections.abc import Iterable

import ray
from ray.autoscaler.v2.schema import ClusterStatus
from ray.autoscaler.v2.sdk import get_cluster_status


def autoscaler_status() -> ClusterStatus:
    """What is waiting for resources, and which machines are starting or failed to."""
    return get_cluster_status(ray.get_runtime_context().gcs_address)


def execution_id() -> str:
    """In an actor of a Ray Data pool, the id of the execution that started the pool."""
    import ray.data

    return str(ray.data.DataContext.get_current().dataset_logger_id)


def stop_datasets(threads: Iterable[threading.Thread]) -> None:
    """Stop each dataset that runs on one of these threads."""
    from ray.data._internal.execution.streaming_executor import StreamingExecutor

    for thread in threads:
        if isinstance(thread, StreamingExecutor):
            thread.shutdown(force=False)
