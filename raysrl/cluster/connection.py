"""Joins the cluster at `RAY_ADDRESS`, or starts a private Ray on this machine."""

import logging
import os
import secrets
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import ray

from raysrl.environment import whole_number_setting
from raysrl.errors import RaysrlError, first_line


@dataclass(frozen=True)
class Capacity:
    """What a cluster has now, and the GPUs that its autoscaler could bring it to.

    Nodes may join any cluster that is not private, whether or not it `can_grow` by itself.
    """

    is_private: bool
    can_grow: bool
    cpus: float
    gpus: int
    possible_gpus: int
    most_cpus_on_a_node: float


@contextmanager
def connected() -> Iterator[Capacity]:
    with ExitStack() as stack:
        if not ray.is_initialized():
            # Ray would take SIGTERM for itself, and leave us no chance to give back a lease.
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


def _capacity() -> Capacity:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    cpus = [node.get("CPU", 0) for node in nodes]
    gpus = int(sum(node.get("GPU", 0) for node in nodes))
    return Capacity(
        is_private=not os.environ.get("RAY_ADDRESS"),
        can_grow=_autoscaler_limit("RAYSRL_AUTOSCALE_CPUS") > sum(cpus),
        cpus=sum(cpus),
        gpus=gpus,
        possible_gpus=max(gpus, _autoscaler_limit("RAYSRL_AUTOSCALE_GPUS")),
        most_cpus_on_a_node=max(cpus),
    )


def _autoscaler_limit(setting: str) -> int:
    """Ray does not tell a job what its autoscaler could launch, so the deployment has to."""
    limit = whole_number_setting(setting, 0)
    return limit if os.environ.get("RAY_ADDRESS") else 0


def _join(address: str) -> None:
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise RaysrlError(f"RAY_ADDRESS: cannot join {address}: {first_line(error)}") from None


def _start(scratch: Path) -> None:
    # Ray probes cloud metadata addresses unless HOME has this file. Workers get the real HOME.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    home = str(Path.home())
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    os.environ["HOME"] = str(scratch)
    try:
        ray.init(
            address="local",
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            runtime_env={"env_vars": {"HOME": home}},
        )
    finally:
        os.environ["HOME"] = home
