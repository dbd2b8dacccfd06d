"""Ends a run in this process at a chosen call to the local store, as a kill would."""

import threading
from pathlib import Path

from raysrl.files.storage.local import LocalStore

_CALLS = ("find", "walk", "open", "read", "swap", "write", "upload", "move", "delete")


class Killed(BaseException):
    pass


class Killer:
    """From the chosen call on, the store does nothing more for this run."""

    def __init__(self, monkeypatch):
        self.calls_left, self._lock = None, threading.Lock()
        for name in _CALLS:
            monkeypatch.setattr(LocalStore, name, self._doomed(name, getattr(LocalStore, name)))

    def _doomed(self, name, real):
        def call(store, *arguments):
            with self._lock:
                if self.calls_left is not None:
                    self.calls_left -= 1
                left = self.calls_left
            if left is not None and left < 0:
                if left == -1 and name == "upload" and Path(arguments[1]).parent.exists():
                    Path(f"{arguments[1]}.partial").write_text("half")
                raise Killed
            return real(store, *arguments)

        return call
