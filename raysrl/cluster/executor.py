"""Runs work on an output's parts: in this process, or on Ray when that repays starting it."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain, starmap
from typing import Self, TypeVar

from raysrl.files.storage.addresses import is_s3
from raysrl.inference.labeler import usable_cores
from raysrl.silver.reading import PartReader

_Result = TypeVar("_Result")
# Roughly what one core does, for work that builds Python objects and for light work.
_WORDS_PER_SECOND, _LIGHT_WORDS_PER_SECOND = 120_000, 1_500_000
_SECONDS_TO_START_RAY, _SECONDS_TO_JOIN_RAY = 10, 2
_MOST_THREADS = 4


class PartExecutor:
    """An `Executor`. Use it in a `with`, at whose end any work stops and Ray is left.

    `addresses` are the places that the work reads and writes.
    """

    def __init__(self, addresses: Iterable[str], say: Callable[[str], None]) -> None:
        self._needs_local_files, self._say = not all(map(is_s3, addresses)), say
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def __call__(
        self,
        work: Callable[..., Iterable[_Result]],
        parts: Sequence[PartReader],
        *arguments: Sequence[object],
        is_light: bool = False,
    ) -> Iterator[_Result]:
        calls = list(zip(parts, *arguments, strict=True))
        if self._gains_from_ray(parts, is_light):
            from raysrl.cluster.connection import connected
            from raysrl.cluster.mapping import cores_on_this_node, map_on_ray

            self._stack.enter_context(connected())
            if not self._needs_local_files or cores_on_this_node():
                words = [part.words for part in parts]
                results = map_on_ray(work, calls, words, self._needs_local_files, self._say)
                return self._stack.enter_context(closing(results))
        if is_light and len(calls) > 1 and usable_cores() > 1:
            return self._on_threads(work, calls)
        return chain.from_iterable(starmap(work, calls))

    def _gains_from_ray(self, parts: Sequence[PartReader], is_light: bool) -> bool:
        rate = _LIGHT_WORDS_PER_SECOND if is_light else _WORDS_PER_SECOND
        seconds = sum(part.words for part in parts) / rate
        has_joined = "ray" in sys.modules and sys.modules["ray"].is_initialized()
        if os.environ.get("RAY_ADDRESS") or (has_joined and not is_light):
            return len(parts) > 1 and seconds >= _SECONDS_TO_JOIN_RAY
        workers = max(1, min(usable_cores(), len(parts)))
        threads = min(workers, _MOST_THREADS) if is_light else 1
        return seconds / threads - seconds / workers >= _SECONDS_TO_START_RAY

    def _on_threads(
        self, work: Callable[..., Iterable[_Result]], calls: Sequence[tuple[object, ...]]
    ) -> Iterator[_Result]:
        """Only a few parts are worked on ahead of the reader, so that memory stays flat."""
        threads = min(usable_cores(), _MOST_THREADS)
        pool = ThreadPoolExecutor(threads)
        self._stack.callback(pool.shutdown, cancel_futures=True)
        running: deque[Future[list[_Result]]] = deque()
        for call in calls:
            running.append(pool.submit(lambda *arguments: list(work(*arguments)), *call))
            if len(running) > 4 * threads:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
