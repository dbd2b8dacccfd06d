"""Labels in a child process, so that a document that crashes, hangs or eats memory can be named.

The child only computes. Reading and storing stay with the parent, so their faults blame nobody.
"""

import faulthandler
import gc
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import IO

import psutil

from raysrl.core.environment import whole_number_setting
from raysrl.core.errors import RaysrlError, TryAgainError, first_line
from raysrl.core.gc_pause import gc_paused
from raysrl.labelling.documents import Document, DocumentLabeler, Rows

_STALL_SECONDS, _MEMORY_MB, _START_SECONDS = 300, 2048, 600
_POLL_SECONDS = 0.05
_HARMLESS_TEXT = "The pilot pushed the gate."


def stall_seconds() -> int:
    return whole_number_setting("RAYSRL_STALL_SECONDS", _STALL_SECONDS)


class _ChildError(Exception):
    """What became of the child, as the end of a sentence that starts "labelling it"."""


class IsolatedLabeler:
    """Labels documents in a child. `beat` is called while waiting, to show that we are alive."""

    def __init__(self, make: Callable[[], DocumentLabeler], beat: Callable[[], None]) -> None:
        self._make, self._beat = make, beat
        self._memory_mb = whole_number_setting("RAYSRL_DOCUMENT_MEMORY_MB", _MEMORY_MB)
        self._child: psutil.Popen | None = None
        self.engine, self.precision = self._start()

    def __call__(
        self, documents: Sequence[Document], reject: Callable[[int, str], None]
    ) -> Iterator[Rows]:
        """`reject` is given the index of each document that is to blame, and the reason."""
        with suppress(_ChildError):
            yield from self._label(documents)
            return
        for index, document in enumerate(documents):
            try:
                for rows in self._label_alone(document):
                    yield rows._replace(documents=rows.documents + index)
            except _ChildError as error:
                reject(index, f"labelling it {error}")

    def close(self) -> None:
        if self._child:
            with suppress(psutil.NoSuchProcess):
                self._child.kill()
            self._child.wait()
            self._connection.close()
            self._child = None

    def _label_alone(self, document: Document) -> Iterator[Rows]:
        """Raises `_ChildError` for a document that fails twice while a control succeeds."""
        with suppress(_ChildError):
            return self._label([document])
        try:
            list(self._label([document._replace(text=_HARMLESS_TEXT)]))
        except _ChildError as error:
            raise TryAgainError(f"a worker fails on any text: labelling {error}") from None
        return self._label([document])

    def _label(self, documents: Sequence[Document]) -> Iterator[Rows]:
        """Label all of them or none. The rows wait in a file until the child has finished."""
        if self._child is None:
            self._start()
        spool, count = tempfile.TemporaryFile(), 0  # noqa: SIM115
        try:
            self._send(documents)
            while (rows := self._receive(stall_seconds(), self._most_bytes)) is not None:
                pickle.dump(rows, spool)
                count += 1
        except BaseException:
            spool.close()
            self.close()
            raise
        return _unspooled(spool, count)

    def _start(self) -> tuple[str, str]:
        self._connection, child_end = Pipe()
        with child_end:
            self._child = child = psutil.Popen(
                [sys.executable, "-P", "-m", __name__, str(child_end.fileno())],
                pass_fds=[child_end.fileno()],
                stdin=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
        try:
            self._send(self._make)
            engine, precision = self._receive(_START_SECONDS, float("inf"))  # type: ignore[misc]
            self._most_bytes = child.memory_info().rss + self._memory_mb * 2**20
        except (_ChildError, psutil.Error) as error:
            self.close()
            raise TryAgainError(f"a worker cannot load the model: doing so {error}") from None
        return engine, precision  # type: ignore[has-type]

    def _send(self, message: object) -> None:
        # If the child has died, `_receive` says how.
        with suppress(ConnectionError):
            self._connection.send(message)

    def _receive(self, seconds: float, most_bytes: float) -> object:
        assert self._child
        deadline = time.monotonic() + seconds
        try:
            while not self._connection.poll(_POLL_SECONDS):
                self._beat()
                if self._child.memory_info().rss > most_bytes:
                    limit = f"{self._memory_mb:,} MB (RAYSRL_DOCUMENT_MEMORY_MB)"
                    raise _ChildError(f"took more memory than {limit}")
                if time.monotonic() > deadline:
                    raise _ChildError(f"made no progress for {seconds} s (RAYSRL_STALL_SECONDS)")
            message = self._connection.recv()
        except (EOFError, OSError, psutil.Error):
            raise _ChildError(f"killed the worker (exit code {self._child.wait()})") from None
        if isinstance(message, RaysrlError):
            raise message
        if isinstance(message, str):
            raise _ChildError(f"failed: {message}")
        return message


def _unspooled(spool: IO[bytes], count: int) -> Iterator[Rows]:
    with spool:
        spool.seek(0)
        for _ in range(count):
            yield pickle.load(spool)


def _serve(connection: Connection) -> None:
    try:
        with gc_paused():
            label = connection.recv()()
            # The model and the lexicon last as long as this process, so no collection visits them.
            gc.freeze()
        connection.send((label.engine, label.precision))
        while True:
            documents = connection.recv()
            # If the parent is killed, nobody else would end a child that hangs.
            faulthandler.dump_traceback_later(2 * stall_seconds() + 1, exit=True)
            for rows in label(documents):
                connection.send(rows)
                faulthandler.dump_traceback_later(2 * stall_seconds() + 1, exit=True)
            faulthandler.cancel_dump_traceback_later()
            connection.send(None)
    except (EOFError, ConnectionError):
        return
    except RaysrlError as error:
        connection.send(error)
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        # A GPU's batches have a fixed size, so when its memory runs out, others have taken it.
        is_the_machines = isinstance(error, OSError) or type(error).__name__ == "OutOfMemoryError"
        connection.send(TryAgainError(f"a worker: {cause}") if is_the_machines else cause)


if __name__ == "__main__":
    # A parent that is killed in mid-message cannot be told so.
    with suppress(ConnectionError):
        _serve(Connection(int(sys.argv[1])))
