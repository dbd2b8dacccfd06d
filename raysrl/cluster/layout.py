"""Whether a labelling job uses GPUs, and how many workers share each."""

import math
from dataclasses import dataclass

from raysrl.cluster.connection import Capacity

# A worker spends most of its time on text and tables, so it takes many to keep a GPU busy.
_MOST_WORKERS_PER_GPU = 16
# Each holds a CUDA context and a batch, besides the weights.
_GPU_BYTES_PER_WORKER = 1.5 * 2**30
# A core that feeds a GPU does the work of this many cores without one. The gain is an estimate. It
# grows with the model, because a larger model adds nothing to the core's work.
_LEAST_GAIN, _MOST_GAIN, _WEIGHT_BYTES_PER_GAIN = 3, 30, 30 * 2**20


@dataclass(frozen=True)
class Layout:
    """What each worker holds, how many fit now, and how many the cluster could grow to hold."""

    cpus: float
    gpus: float
    workers: int
    most_workers: int

    @property
    def device(self) -> str:
        return "cuda" if self.gpus else "cpu"


def on_cpus(capacity: Capacity) -> Layout:
    return Layout(1, 0, int(capacity.cpus), int(capacity.possible_cpus))


def on_gpus(capacity: Capacity, weight_bytes: int, gpu_bytes: int) -> Layout:
    """The same number of workers on every GPU: as many as the node with the fewest cores feeds."""
    cores = min(cpus / gpus for cpus, gpus in capacity.gpu_nodes)
    room = gpu_bytes / (_GPU_BYTES_PER_WORKER + 2 * weight_bytes)
    count = max(1, int(min(cores, room, _MOST_WORKERS_PER_GPU)))
    # Ray counts in ten-thousandths, and a share that it rounded up would not fit.
    share = math.floor(10_000 / count) / 10_000
    return Layout(int(cores >= 1), share, count * capacity.gpus, count * capacity.possible_gpus)


def faster(cpu: Layout, gpu: Layout, weight_bytes: int) -> Layout:
    gain = min(max(weight_bytes / _WEIGHT_BYTES_PER_GAIN, _LEAST_GAIN), _MOST_GAIN)
    return gpu if gain * gpu.most_workers >= cpu.most_workers else cpu


def pool_size(layout: Layout, capacity: Capacity, wanted: int) -> tuple[int, int]:
    """How many workers a job starts with, and the most that it may have.

    Where the cluster's limits are known it starts them all, so that its machines boot together.
    """
    if not capacity.has_known_limits:
        return max(1, min(wanted, layout.workers)), wanted
    # Ray Data asks the autoscaler for one worker more than it has. If no machine has room for
    # that one, the autoscaler drops the whole request, or launches a GPU machine for it.
    spare = int(capacity.has_autoscaler and not layout.gpus)
    most = max(1, min(wanted, layout.most_workers - spare))
    return most, most
