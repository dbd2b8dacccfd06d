"""Makes certain words fatal in whichever process labels them, as a fault in a library would."""

import os
import re
import signal
import time
from pathlib import Path

from raysrl.labelling import documents
from raysrl.labelling.worker import Assignment


def _eat_memory():
    hoard = [b"x" * 2**24 for _ in range(24)]
    time.sleep(60)
    return hoard


def _crash_once(marker):
    if not Path(marker).exists():
        Path(marker).touch()
        FAULTS["CRASH"]()


FAULTS = {
    "CRASH": lambda: os.kill(os.getpid(), signal.SIGKILL),
    # This one keeps the GIL.
    "HANG": lambda: re.match(r"(a+)+$", "a" * 64 + "!"),
    "MEMORY": _eat_memory,
    "RAISE": lambda: [][0],
}


class Poisoned(Assignment):
    def labeler(self, device):
        labeler = super().labeler(device)
        labeler.__class__ = _PoisonedLabeler
        return labeler


class _PoisonedLabeler(documents.DocumentLabeler):
    def __call__(self, batch):
        # Some rows come first, so that a test can see whether they are written twice.
        yield from super().__call__(batch)
        for text in [os.environ.get("POISON_EVERYTHING", ""), *(each.text for each in batch)]:
            if text.startswith("ONCE "):
                _crash_once(text.removeprefix("ONCE "))
            FAULTS.get(text, lambda: None)()
