"""What the actors of a user's own Ray Data pool must settle among themselves."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import ray
import ray.data
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.experimental.internal_kv import _internal_kv_get, _internal_kv_list, _internal_kv_put

from raysrl.core.errors import RaysrlError

Dataset: TypeAlias = ray.data.Dataset
_STARVED_SECONDS = 20


def pool_member() -> "PoolMember | None":
    """None outside an actor."""
    return PoolMember() if ray.is_initialized() and _context().get_actor_id() else None


def _context() -> "ray.runtime_context.RuntimeContext":
    return ray.get_runtime_context()


class PoolMember:
    """Ray gives a pool's actors no way to talk, so they share keys in the cluster's own store."""

    def __init__(self) -> None:
        execution = ray.data.DataContext.get_current().dataset_logger_id
        self._pool = f"raysrl/{_context().get_job_id()}/{execution}"
        self._idle_since: float | None = None
        if _internal_kv_get(f"{self._pool}/starved"):
            raise RaysrlError(
                "BatchLabeler: its actors hold every core, so Ray cannot read or write. Use "
                "BatchLabeler.apply(dataset), or give map_batches fewer actors or num_cpus=0"
            )

    def agreed(self, question: str, answer: Callable[[], str]) -> str:
        """The answer of whichever actor was first."""
        key = f"{self._pool}/answers/{question}"
        if _internal_kv_get(key) is None:
            _internal_kv_put(key, answer(), overwrite=False)
        return str(_internal_kv_get(key).decode())

    def watch_for_starving(self) -> None:
        """An idle actor cannot raise. It leaves a note and ends, and its successor raises."""
        cores = _context().get_assigned_resources().get("CPU", 0)
        _internal_kv_put(f"{self._pool}/cores/{_context().get_actor_id()}/{cores}", "")
        self._idle_since = time.monotonic()
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def busy(self) -> Iterator[None]:
        self._idle_since = None
        _internal_kv_put(f"{self._pool}/active", os.urandom(8))
        try:
            yield
        finally:
            self._idle_since = time.monotonic()

    def _watch(self) -> None:
        while True:
            before = self._idle_since, _internal_kv_get(f"{self._pool}/active")
            time.sleep(_STARVED_SECONDS)
            now = self._idle_since, _internal_kv_get(f"{self._pool}/active")
            if self._idle_since and before == now and self._is_starving():
                _internal_kv_put(f"{self._pool}/starved", "yes")
                os._exit(1)

    def _is_starving(self) -> bool:
        keys = _internal_kv_list(f"{self._pool}/cores/")
        held = sum(float(key.rpartition(b"/")[2]) for key in keys)
        status = get_cluster_status(_context().gcs_address)
        return bool(
            status.total_resources().get("CPU", 0) - held < 1
            and status.available_resources().get("CPU", 0) < 1
            and status.resource_demands.ray_task_actor_demand
            and not (status.pending_launches or status.pending_nodes)
        )


def pool_options(workers: int | None, cores_each: int) -> dict[str, object]:
    """Actors reserve cores only if that leaves one for the tasks that read and write."""
    cores = int(ray.cluster_resources().get("CPU", 0))
    workers = workers or max(1, cores // cores_each)
    return {
        "compute": ray.data.ActorPoolStrategy(size=workers),
        "num_cpus": cores_each if workers * cores_each < cores else 0,
    }
