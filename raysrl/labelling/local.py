"""Labels on this machine alone, when the work is too small to repay starting Ray."""

import queue
import threading
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing, suppress

from raysrl.inference.labeler import has_gpu, usable_cores
from raysrl.labelling.shards import Shard, weight_of
from raysrl.labelling.worker import Assignment, Outcome, ShardLabeler

# Up to this much text, starting Ray would add over a tenth to the time that two cores take.
# A GPU repays it sooner. Both limits shrink in step with a model that is larger than this.
_TEXT_BYTES, _TEXT_BYTES_WITH_A_GPU, _MODEL_BYTES = 2**24, 2**19, 2**26
_SECONDS_TO_STOP = 2


class _Stopped(BaseException):
    """Unwinds a worker. It is no Exception, so that nothing takes it for a document's fault."""


def is_small(assignment: Assignment, shards: Sequence[Shard]) -> bool:
    model_bytes = max(_MODEL_BYTES, sum(map(len, assignment.bundle.files.values())))
    work = sum(map(weight_of, shards)) * model_bytes / _MODEL_BYTES
    return work <= _TEXT_BYTES_WITH_A_GPU or (work <= _TEXT_BYTES and not has_gpu())


def label_locally(
    assignment: Assignment, shards: Sequence[Shard]
) -> Generator[list[Outcome], None, None]:
    """The outcomes, in groups of those that are ready together.

    Each core has a worker: a thread that reads and stores, with its model in a child process, so
    that no document can end the run.
    """
    waiting, stopping = deque(shards), threading.Event()
    ready = queue.SimpleQueue[Outcome | BaseException]()

    def beat(is_working: bool) -> None:
        if is_working and stopping.is_set():
            raise _Stopped

    def next_shard() -> Shard | None:
        with suppress(IndexError):
            return waiting.popleft()
        return None

    def work() -> None:
        try:
            with closing(ShardLabeler(assignment, "cpu", isolated=True, beat=beat)) as label:
                while (shard := next_shard()) is not None:
                    ready.put(label(shard))
        except BaseException as error:
            ready.put(error)

    workers = [threading.Thread(target=work, daemon=True) for _ in shards[: usable_cores()]]
    try:
        for worker in workers:
            worker.start()
        left = len(shards)
        while left:
            group = [ready.get(), *(ready.get() for _ in range(ready.qsize()))]
            left -= len(group)
            yield [outcome for outcome in group if isinstance(outcome, Outcome)]
            for error in group:
                if isinstance(error, BaseException):
                    raise error
    finally:
        stopping.set()
        # One that is waiting for the store is left behind. No reader sees what it may yet stage.
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join(_SECONDS_TO_STOP)
