"""Whether a labelling job uses GPUs, and how many workers share each."""

import math
from dataclasses import dataclass

from raysrl.cluster.connection import Capacity

# A worker spends most of its time on text and tables, so it takes many to keep a GPU busy.
_MOST_WORKERS_PER_GPU = 16
# Each holds a CUDA context and a batch, besides the weights.
_GPU_BYTES_PER_WORKER = 1.5 * 2**30
# A core that feeds a GPU does the work of this many that compute alone. The gain is an estimate,
# and grows with the model, since a core's share of the work does not.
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
    """Ray fills one GPU before the next, so every GPU gets the share of the poorest node's."""
    cores = min(cpus / gpus for cpus, gpus in capacity.gpu_nodes)
    room = gpu_bytes / (_GPU_BYTES_PER_WORKER + 2 * weight_bytes)
    count = max(1, int(min(cores, room, _MOST_WORKERS_PER_GPU)))
    # Ray counts in ten-thousandths, and a share that it rounded up would not fit.
    share = math.floor(10_000 / count) / 10_000
    return Layout(int(cores >= 1), share, count * capacity.gpus, count * capacity.possible_gpus)


def faster(cpu: Layout, gpu: Layout, weight_bytes: int) -> Layout:
    gain = min(max(weight_bytes / _WEIGHT_BYTES_PER_GAIN, _LEAST_GAIN), _MOST_GAIN)
    return gpu if gain * gpu.most_workers >= cpu.most_workers else cpu
