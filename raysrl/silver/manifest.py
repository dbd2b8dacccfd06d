"""The manifest of an output, and the lease that lets one job at a time change it.

Lease and records share one file, and every write is conditional on the last one. So a job that
has lost the lease can record nothing, however long it was paused.
"""

import copy
import json
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from raysrl.errors import RaysrlError, TryAgainError, first_line
from raysrl.storage.addresses import store_of

FORMAT_VERSION = 1
MANIFEST = "_manifest.json"
HEARTBEAT_SECONDS, LEASE_SECONDS = 5.0, 30.0


@dataclass
class Manifest:
    """docs/labelling.md describes each field."""

    output_id: str
    format_version: int = FORMAT_VERSION
    runs: int = 0
    lease: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None
    model_address: str | None = None
    rating_threshold: float | None = None
    last_run: dict[str, Any] = field(default_factory=dict)
    distributions: dict[str, dict[str, int]] = field(default_factory=dict)
    shards: dict[str, dict[str, int]] = field(default_factory=dict)


def read_manifest(output: str) -> tuple[Manifest, str] | None:
    """The manifest, and the tag that a write in its place must name."""
    address = f"{output}/{MANIFEST}"
    stored = store_of(output).read(address)
    if stored is None:
        return None
    try:
        fields = json.loads(stored[0])
        if fields["format_version"] > FORMAT_VERSION:
            raise RaysrlError(f"{address}: format {fields['format_version']} needs a newer raysrl")
        return Manifest(**fields), stored[1]
    except (ValueError, KeyError, TypeError) as error:
        raise RaysrlError(f"{address}: damaged: {first_line(error)}") from None


def existing_manifest(output: str) -> Manifest:
    if (stored := read_manifest(output)) is None:
        raise RaysrlError(f"{output}: no {MANIFEST}, so nothing was labelled into it")
    return stored[0]


def state_of(manifest: Manifest) -> str:
    if manifest.lease and time.time() - manifest.lease["heartbeat"] < LEASE_SECONDS:
        return "running"
    return "finished" if manifest.last_run.get("finished") else "interrupted"


class Lease:
    def __init__(self, output: str, manifest: Manifest, tag: str | None) -> None:
        self.manifest, self._output, self._tag = manifest, output, tag
        self._mutex = threading.Lock()

    def commit(self, change: Callable[[Manifest], object] = lambda _: None) -> None:
        """Write a change. Success also proves that no other job has taken over until now."""
        with self._mutex:
            changed = copy.deepcopy(self.manifest)
            change(changed)
            if changed.lease:
                changed.lease["heartbeat"] = time.time()
            content = json.dumps(asdict(changed), separators=(",", ":")).encode()
            tag = store_of(self._output).swap(f"{self._output}/{MANIFEST}", content, self._tag)
            if tag is None:
                raise LeaseLostError(f"{self._output}: another job has taken over this output")
            self.manifest, self._tag = changed, tag


class LeaseLostError(TryAgainError):
    pass


@contextmanager
def leased(output: str, say: Callable[[str], None]) -> Iterator[Lease]:
    lease = _acquire(output, say)
    released = threading.Event()

    def beat() -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            # The job meets the same fault at its own next commit.
            with suppress(RaysrlError):
                lease.commit()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield lease
    finally:
        released.set()
        # A lease that cannot be given back runs out by itself.
        with suppress(RaysrlError):
            lease.commit(lambda manifest: setattr(manifest, "lease", None))


def _acquire(output: str, say: Callable[[str], None]) -> Lease:
    def claim(manifest: Manifest) -> None:
        manifest.runs += 1
        holder = {"host": socket.gethostname(), "pid": os.getpid()}
        manifest.lease = holder | {"token": secrets.token_hex(8)}

    watched: tuple[str | None, float] | None = None
    while True:
        manifest, tag = read_manifest(output) or (Manifest(secrets.token_hex(4)), None)
        if manifest.lease and not _has_died_here(manifest.lease):
            holder = f"process {manifest.lease['pid']} on {manifest.lease['host']}"
            # Watching for a heartbeat, rather than reading its time, needs no clocks to agree.
            if watched is None:
                watched = (tag, time.monotonic())
                say(f"Waiting up to {LEASE_SECONDS:.0f} s to see whether {holder} is still running")
            if tag != watched[0]:
                raise TryAgainError(f"{output}: another job, {holder}, is writing to it")
            if time.monotonic() - watched[1] < LEASE_SECONDS:
                time.sleep(min(1.0, HEARTBEAT_SECONDS))
                continue
        with suppress(LeaseLostError):
            lease = Lease(output, manifest, tag)
            lease.commit(claim)
            return lease
        time.sleep(0.2)


def _has_died_here(holder: dict[str, Any]) -> bool:
    if holder["host"] != socket.gethostname():
        return False
    try:
        os.kill(holder["pid"], 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
