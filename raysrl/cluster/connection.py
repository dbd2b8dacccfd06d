"""Joins the cluster at `RAY_ADDRESS` or starts a private Ray, and waits for its workers."""

import logging
import os
import secrets
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import ray
import ray.exceptions

from raysrl.cluster import PRIVATE_RAY
from raysrl.cluster.ray_internals import autoscaler_status
from raysrl.core.environment import whole_number_setting
from raysrl.core.errors import RaysrlError, TryAgainError, first_line

_PATIENCE, _PATIENCE_SECONDS, _SECONDS_BETWEEN_NOTICES = "RAYSRL_WORKER_PATIENCE_SECONDS", 1800, 30
# A deployment gives this label to the machines that are too costly for work on CPUs.
_GPU_ONLY = "raysrl-gpu-only"
CPU_MACHINES = {_GPU_ONLY: "!true"}


@dataclass(frozen=True)
class Capacity:
    """What a cluster has now, and what its autoscaler could bring it to.

    A private cluster is one that this process started. `cpus` leaves out the machines that are
    kept for GPU work. `gpu_nodes` has the cores and the GPUs of each node with a GPU.
    """

    is_private: bool
    has_autoscaler: bool
    cpus: float
    gpus: int
    possible_gpus: int
    most_cpus_on_a_node: float
    gpu_nodes: tuple[tuple[float, int], ...] = ()
    possible_cpus: float = 0
    has_known_limits: bool = False


@contextmanager
def connected() -> Iterator[Capacity]:
    """Stay connected to Ray meanwhile. Calls may be nested."""
    with ExitStack() as stack:
        if not ray.is_initialized():
            # Ray replaces the handler of SIGTERM, which we need in order to release a lease.
            on_terminate = signal.getsignal(signal.SIGTERM)
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="raysrl-")))
            stack.callback(ray.shutdown)
            if address := os.environ.get("RAY_ADDRESS"):
                _join(address)
            else:
                _start(scratch)
            if on_terminate and threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_terminate)
        yield _capacity()


def patience_seconds() -> int:
    """How long a job waits for workers."""
    return whole_number_setting(_PATIENCE, _PATIENCE_SECONDS)


def gave_up_waiting(wanted: str) -> TryAgainError:
    waited = f"gave up waiting for {wanted} after {patience_seconds()} s ({_PATIENCE})"
    return TryAgainError(f"{waited}: {autoscaler_reason()}")


class Patience:
    """Limits a wait for workers. Call `check` while there are none, and `reset` while there are."""

    def __init__(self, wanted: str, say: Callable[[str], None]) -> None:
        self._wanted, self._say = wanted, say
        self._limit = patience_seconds()
        self.reset()

    def reset(self) -> None:
        self._since = time.monotonic()
        self._next_notice = min(_SECONDS_BETWEEN_NOTICES, self._limit / 2)

    def check(self) -> None:
        waited = time.monotonic() - self._since
        if waited > self._limit:
            raise gave_up_waiting(self._wanted)
        if waited >= self._next_notice:
            self._next_notice = waited + _SECONDS_BETWEEN_NOTICES
            self._say(f"Waiting up to {self._limit} s for {self._wanted}: {autoscaler_reason()}")


def wait_for_workers(
    bundles: Sequence[Mapping[str, float]], wanted: str, say: Callable[[str], None]
) -> None:
    """Return once the cluster has room for all these workers. Asking makes an autoscaler act."""
    needs = [{name: amount for name, amount in bundle.items() if amount} for bundle in bundles]
    if not (needs := list(filter(None, needs))):
        return
    selectors = [{} if "GPU" in bundle else CPU_MACHINES for bundle in needs]
    patience = Patience(wanted, say)
    group = ray.util.placement_group(needs, bundle_label_selector=selectors)
    try:
        while not group.wait(1):
            patience.check()
    finally:
        ray.util.remove_placement_group(group)


def autoscaler_reason() -> str:
    """Why there is no worker. The autoscaler's own log is on the head, where users do not look."""
    try:
        status = autoscaler_status()
    except ray.exceptions.RayError as error:
        return f"the cluster does not answer: {first_line(error)}"
    if status.failed_launches:
        last = max(status.failed_launches, key=lambda launch: launch.failed_ts_s or 0)
        details = " ".join((last.details or "no reason given").split())
        return f"the autoscaler could not launch {last.ray_node_type_name}: {details}"
    if starting := [*status.pending_launches, *status.pending_nodes]:
        kinds = ", ".join(sorted({node.ray_node_type_name for node in starting}))
        return f"the autoscaler is starting {kinds}"
    free, total = status.available_resources(), status.total_resources()
    room = " and ".join(f"{free.get(x, 0):g} of {total.get(x, 0):g} {x}s" for x in ("CPU", "GPU"))
    return f"the cluster has {room} free, and no autoscaler is launching more"


def _capacity() -> Capacity:
    alive = [node for node in ray.nodes() if node["Alive"]]
    nodes = [node["Resources"] for node in alive]
    cpus = [n["Resources"].get("CPU", 0) for n in alive if n["Labels"].get(_GPU_ONLY) != "true"]
    gpus = int(sum(node.get("GPU", 0) for node in nodes))
    return Capacity(
        is_private=not os.environ.get("RAY_ADDRESS"),
        has_autoscaler=bool(_autoscaler_limit("RAYSRL_AUTOSCALE_CPUS")),
        cpus=sum(cpus),
        gpus=gpus,
        possible_gpus=max(gpus, _autoscaler_limit("RAYSRL_AUTOSCALE_GPUS")),
        most_cpus_on_a_node=max(cpus, default=0),
        gpu_nodes=tuple((n.get("CPU", 0), int(n["GPU"])) for n in nodes if n.get("GPU")),
        possible_cpus=max(sum(cpus), _autoscaler_limit("RAYSRL_AUTOSCALE_CPUS")),
        has_known_limits=not os.environ.get("RAY_ADDRESS") or "RAYSRL_AUTOSCALE_CPUS" in os.environ,
    )


def _autoscaler_limit(setting: str) -> int:
    """What the autoscaler could launch. Ray does not tell a job, so the deployment sets it."""
    limit = whole_number_setting(setting, 0)
    return limit if os.environ.get("RAY_ADDRESS") else 0


def _join(address: str) -> None:
    if "@" in address:
        # Ray would take the credentials for a host's name, look that up, and write it to its logs.
        raise RaysrlError("RAY_ADDRESS: Ray takes no user or password; set RAY_AUTH_TOKEN instead")
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise RaysrlError(f"RAY_ADDRESS: cannot join {address}: {first_line(error)}") from None


def _start(scratch: Path) -> None:
    # Ray probes cloud metadata addresses unless HOME has this file. Workers get the real HOME.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    home = str(Path.home())
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    os.environ.update(PRIVATE_RAY | os.environ, HOME=str(scratch))
    # Training's workers are all on this machine, so they talk over loopback.
    loopback = os.environ.get("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    try:
        ray.init(
            address="local",
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            runtime_env={"env_vars": {"HOME": home, "GLOO_SOCKET_IFNAME": loopback}},
        )
    except Exception as error:
        # On a busy machine, Ray gives up with a bare Exception.
        raise TryAgainError(f"Ray did not start: {first_line(error)}") from None
    finally:
        os.environ["HOME"] = home
