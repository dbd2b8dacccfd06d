"""A named actor through which the actors of a user's own Ray Data pool reach agreement."""

import os
import threading
import time
from collections.abc import Callable
from typing import TypeAlias

import ray
import ray.actor
import ray.data
import ray.exceptions

from raysrl.cluster.ray_internals import autoscaler_status, execution_id
from raysrl.core.errors import RaysrlError

Dataset: TypeAlias = ray.data.Dataset
_SECONDS_BETWEEN_CHECKS, _CHECKS_UNTIL_STARVED, _CHECKS_UNTIL_OVER = 2, 10, 30


def pool_member() -> "PoolMember | None":
    """This actor's link to its pool, or None outside an actor."""
    is_actor = ray.is_initialized() and ray.get_runtime_context().get_actor_id()
    return PoolMember() if is_actor else None


class PoolMember:
    def __init__(self) -> None:
        context = ray.get_runtime_context()
        named = ray.remote(_Pool).options(
            name=f"{context.get_job_id()}/{execution_id()}",
            namespace="raysrl",
            get_if_exists=True,
            # It must outlive the member that creates it.
            lifetime="detached",
            num_cpus=0,
            scheduling_strategy="DEFAULT",
        )
        self._pool = named.remote()
        cores = context.get_assigned_resources().get("CPU", 0)
        if not ray.get(self._pool.join.remote(context.current_actor, cores)):
            raise RaysrlError(
                "BatchLabeler: its actors hold every core, so Ray cannot read or write. Use "
                "BatchLabeler.apply(dataset), or give map_batches fewer actors or num_cpus=0"
            )

    def agreed(self, question: str, answer: Callable[[], str]) -> str:
        """The answer of whichever actor was first."""
        known = ray.get(self._pool.settle.remote(question, None))
        return str(known or ray.get(self._pool.settle.remote(question, answer())))

    def note_work(self) -> None:
        self._pool.note_work.remote()


class _Pool:
    """Holds a pool's answers, fails a pool that starves its own dataset, and ends after it."""

    def __init__(self) -> None:
        self._answers: dict[str, str] = {}
        self._cores: dict[ray.actor.ActorHandle, float] = {}
        self._idle_checks, self._is_starved = 0, False
        threading.Thread(target=self._supervise, daemon=True).start()

    def join(self, member: ray.actor.ActorHandle, cores: float) -> bool:
        """False if the pool has starved its dataset."""
        self._cores[member], self._idle_checks = cores, 0
        return not self._is_starved

    def settle(self, question: str, answer: str | None) -> str | None:
        return self._answers.setdefault(question, answer) if answer else self._answers.get(question)

    def note_work(self) -> None:
        self._idle_checks = 0

    def _supervise(self) -> None:
        while self._cores or self._idle_checks < _CHECKS_UNTIL_OVER:
            time.sleep(_SECONDS_BETWEEN_CHECKS)
            self._idle_checks = self._idle_checks + 1 if self._are_members_idle() else 0
            if self._idle_checks >= _CHECKS_UNTIL_STARVED and self._is_starving():
                # An idle actor cannot raise an error, but it can when Ray starts it again.
                self._is_starved = True
                for member in list(self._cores):
                    ray.kill(member, no_restart=False)
        os._exit(0)

    def _are_members_idle(self) -> bool:
        """Whether each answers at once. Those that have ended are forgotten."""
        for member in list(self._cores):
            try:
                ray.get(member.__ray_ready__.remote(), timeout=_SECONDS_BETWEEN_CHECKS)
            except ray.exceptions.GetTimeoutError:
                return False
            except ray.exceptions.RayError:
                del self._cores[member]
        return True

    def _is_starving(self) -> bool:
        status = autoscaler_status()
        return bool(
            self._cores
            and status.total_resources().get("CPU", 0) - sum(self._cores.values()) < 1
            and status.available_resources().get("CPU", 0) < 1
            and status.resource_demands.ray_task_actor_demand
            and not (status.pending_launches or status.pending_nodes)
        )


def pool_options(workers: int | None, cores_each: int) -> dict[str, object]:
    """Options of `map_batches` under which the actors leave a core for reading and writing."""
    cores = int(ray.cluster_resources().get("CPU", 0))
    workers = workers or max(1, cores // cores_each)
    return {
        "compute": ray.data.ActorPoolStrategy(size=workers),
        "num_cpus": cores_each if workers * cores_each < cores else 0,
    }
