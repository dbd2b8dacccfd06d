"""Weights laid out as the kernels' products read them."""

import math

import numpy as np
from numpy.typing import DTypeLike

from raysrl.engines.kernels.structures import Linear

BLOCK = 16
# As in products.h.
SIGNED_ZERO, SIGNED_STEPS = 128, 127
_LARGEST_WEIGHT = 63


def whole_blocks(size: int) -> int:
    return math.ceil(size / BLOCK) * BLOCK


def padded(array: np.ndarray, *shape: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """A copy with zeros after each axis, that starts on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + size].view(dtype).reshape(shape)
    copy[tuple(map(slice, array.shape))] = array
    return copy


def spread(array: np.ndarray, parts: int, size: int) -> np.ndarray:
    """Pad each of the first axis's equal parts to `size`."""
    rest = array.shape[1:]
    return padded(array.reshape(parts, -1, *rest), parts, size, *rest).reshape(-1, *rest)


def rounded_linear(
    weights: np.ndarray, biases: np.ndarray | None, inputs: int, outputs: int
) -> Linear:
    """From [outputs, inputs] floats, for inputs that centre on SIGNED_ZERO."""
    scales = np.maximum(np.abs(weights).max(1), 1e-12) / _LARGEST_WEIGHT
    biases = np.zeros(outputs) if biases is None else biases
    return linear(np.rint(weights.T / scales), scales, biases, SIGNED_ZERO, inputs, outputs, None)


def linear(
    steps: np.ndarray,
    scales: np.ndarray,
    biases: np.ndarray,
    zero: int,
    inputs: int,
    outputs: int,
    input_scales: np.ndarray | None,
) -> Linear:
    """From [inputs, outputs] whole numbers, padded to these sizes."""
    steps = padded(steps, inputs, outputs, dtype=np.int8)
    # Moving single bytes is slow, so four inputs' weights are joined first, and move together.
    fours = np.stack([steps[first::4] for first in range(4)], -1).view(np.int32)
    blocks = fours.reshape(inputs // 4, outputs // BLOCK, BLOCK).transpose(1, 0, 2)
    return Linear(
        inputs=inputs,
        outputs=outputs,
        input_zero=zero,
        weights=padded(blocks, *blocks.shape, dtype=np.int32),
        offsets=padded(-zero * steps.sum(0, np.int32), outputs, dtype=np.int32),
        scales=padded(scales, outputs),
        biases=padded(biases, outputs),
        input_scales=None if input_scales is None else padded(input_scales, inputs),
    )
