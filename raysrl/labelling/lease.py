"""The lease that lets one job at a time change an output.

Lease and records share the manifest, and every write is conditional on the last one. So a job that
has lost the lease can record nothing, however long it was paused.
"""

import json
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.silver.manifest import LEASE_SECONDS, MANIFEST, Holder, Manifest, read_manifest
from raysrl.silver.output import Output

HEARTBEAT_SECONDS = 5.0


class LeaseLostError(TryAgainError):
    pass


class Lease:
    def __init__(self, output: Output, manifest: Manifest, tag: str | None) -> None:
        self.manifest, self.output, self._tag = manifest, output, tag
        self._mutex = threading.Lock()

    def commit(self, change: Callable[[Manifest], object] = lambda _: None) -> None:
        """Write a change. Success also proves that no other job has taken over until now."""
        with self._mutex:
            changed = Manifest.model_validate(self.manifest.model_dump())
            change(changed)
            if changed.lease:
                changed.lease.heartbeat = time.time()
            content = json.dumps(changed.model_dump(), separators=(",", ":")).encode()
            tag = self.output.store.swap(f"{self.output.address}/{MANIFEST}", content, self._tag)
            if tag is None:
                raise LeaseLostError(f"{self.output.address}: another job has taken over")
            self.manifest, self._tag = changed, tag

    def release(self) -> None:
        def give_back(manifest: Manifest) -> None:
            manifest.lease = None

        try:
            self.commit(give_back)
        except LeaseLostError:
            # A signal may have come between our last write and the noting of its tag.
            stored, ours = read_manifest(self.output.address), self.manifest.lease
            if stored and ours and stored[0].lease and stored[0].lease.token == ours.token:
                Lease(self.output, *stored).commit(give_back)


@contextmanager
def leased(output: Output, say: Callable[[str], None]) -> Iterator[Lease]:
    _check_conditional_writes(output)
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
            lease.release()


def _check_conditional_writes(output: Output) -> None:
    """Some servers ignore the conditions, and would let two jobs both believe that they won."""
    # The file stays, and the writes below must change nothing, so two jobs may probe at once.
    probe, store = f"{output.address}/_probe", output.store
    if store.find(probe) is None:
        store.swap(probe, b"For checking that conditional writes are honoured.\n", None)
    for header, tag in (("If-None-Match", None), ("If-Match", f'"{"0" * 32}"')):
        if store.swap(probe, secrets.token_hex(8).encode(), tag) is not None:
            store.delete(probe)
            raise RaysrlError(
                f"{output.address}: the store ignores conditional writes ({header}), so two jobs "
                "could corrupt the output. Write to AWS S3, to a server that honours them, or to "
                "a disk"
            )


def _acquire(output: Output, say: Callable[[str], None]) -> Lease:
    def claim(manifest: Manifest) -> None:
        manifest.runs += 1
        token = secrets.token_hex(8)
        manifest.lease = Holder(host=socket.gethostname(), pid=os.getpid(), token=token)

    watched: tuple[str | None, float] | None = None
    while True:
        stored = read_manifest(output.address)
        manifest, tag = stored or (Manifest(output_id=secrets.token_hex(4)), None)
        if manifest.lease and not _has_died_here(manifest.lease):
            holder = f"process {manifest.lease.pid} on {manifest.lease.host}"
            # Watching for a heartbeat, rather than reading its time, needs no clocks to agree.
            if watched is None:
                watched = (tag, time.monotonic())
                say(f"Waiting up to {LEASE_SECONDS:.0f} s to see whether {holder} is still running")
            if tag != watched[0]:
                raise TryAgainError(f"{output.address}: another job, {holder}, is writing to it")
            if time.monotonic() - watched[1] < LEASE_SECONDS:
                time.sleep(min(1.0, HEARTBEAT_SECONDS))
                continue
        with suppress(LeaseLostError):
            lease = Lease(output, manifest, tag)
            lease.commit(claim)
            return lease
        time.sleep(0.2)


def _has_died_here(holder: Holder) -> bool:
    if holder.host != socket.gethostname():
        return False
    try:
        os.kill(holder.pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
