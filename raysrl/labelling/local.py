"""Labels on this machine alone, when the work is too small to repay starting Ray."""

from collections.abc import Generator, Sequence
from contextlib import closing

from raysrl.labelling.shards import Shard, weight_of
from raysrl.labelling.worker import Assignment, Outcome, ShardLabeler

# With a model of this size, one core labels this much text while Ray would be starting.
_TEXT_BYTES, _MODEL_BYTES = 2**19, 2**26


def is_small(assignment: Assignment, shards: Sequence[Shard]) -> bool:
    model_bytes = max(_MODEL_BYTES, sum(map(len, assignment.bundle.files.values())))
    return sum(map(weight_of, shards)) * model_bytes <= _TEXT_BYTES * _MODEL_BYTES


def label_locally(
    assignment: Assignment, shards: Sequence[Shard]
) -> Generator[list[Outcome], None, None]:
    """Run one worker here. Its model is in a child process, so no document can end the run."""
    with closing(ShardLabeler(assignment, "cpu", isolated=True)) as label:
        for shard in shards:
            yield [label(shard)]
