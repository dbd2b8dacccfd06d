"""Holds Python's cycle collector back while results are built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """Results hold no cycles, yet searching them as they grow takes a tenth of the time.

    Of calls that overlap, the one that paused it starts it again.
    """
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
