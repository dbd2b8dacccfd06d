"""A lock on a registered model. MLflow has no conditional write, so it is made of tags.

Each contender adds a tag, and then reads them all. One that finds no other tag has the lock; the
rest remove their tags and try again. If two overlap, the later reader always sees both tags.
"""

import random
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.registry.tracking import mlflow_client

_PREFIX = "raysrl_lock_"
# The lock is held for a few requests. A tag that stays this long was left by a dead process.
_ABANDONED_AFTER_SECONDS = 60.0
_LONGEST_PAUSE_SECONDS = 0.5


@contextmanager
def locked(model: str) -> Iterator[Callable[[], None]]:
    """Hold the lock. Gives a check to call before writing, which raises if it has been lost."""
    # Only this process's own clock is read, so machines need not agree on the time.
    first_seen: dict[str, float] = {}
    while True:
        with _claim(model) as tag:
            others = _claims(model) - {tag}
            if not others:
                yield partial(_check_held, model, tag)
                return
        now = time.monotonic()
        for other in others:
            if now - first_seen.setdefault(other, now) > _ABANDONED_AFTER_SECONDS:
                _remove(model, other)
        time.sleep(random.SystemRandom().uniform(0, _LONGEST_PAUSE_SECONDS))


@contextmanager
def _claim(model: str) -> Iterator[str]:
    tag = _PREFIX + secrets.token_hex(8)
    try:
        with mlflow_client() as client:
            client.set_registered_model_tag(model, tag, "the champion is being changed")
        yield tag
    finally:
        # If this fails, the next contender removes it.
        with suppress(RaysrlError):
            _remove(model, tag)


def _claims(model: str) -> set[str]:
    with mlflow_client() as client:
        return {tag for tag in client.get_registered_model(model).tags if tag.startswith(_PREFIX)}


def _remove(model: str, tag: str) -> None:
    with mlflow_client() as client:
        client.delete_registered_model_tag(model, tag)


def _check_held(model: str, tag: str) -> None:
    if tag not in _claims(model):
        raise TryAgainError(f"another command took the lock on models:/{model}; run this again")
