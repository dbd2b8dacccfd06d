"""ONNX's common operators, as opset 17 defines them.

An operator's inputs are positional, and its attributes are keywords with ONNX's names. A graph with
any other operator, input or attribute is left to ONNX Runtime.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray

from raysrl.engines.graphs.reading import DTYPES

Multiply = Callable[[ndarray, ndarray], ndarray]
Operator = Callable[..., ndarray]


def operators(multiply: Multiply) -> dict[str, Operator]:
    """`multiply` gives the product of any rows with one matrix."""
    return {
        "Add": np.add,
        "And": np.logical_and,
        "Cast": lambda x, *, to: x.astype(DTYPES[to], copy=False),
        "Concat": lambda *parts, axis: np.concatenate(parts, axis),
        "Constant": lambda *, value: value,
        "ConstantOfShape": lambda shape, *, value: np.full(shape, value.item(), value.dtype),
        "CumSum": lambda x, axis: np.cumsum(x, axis.item(), x.dtype),
        "Div": _divide,
        "Equal": np.equal,
        "Erf": _erf,
        "Exp": np.exp,
        "Expand": lambda x, shape: np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape))),
        "Flatten": _flatten,
        "Gather": lambda x, indices, *, axis=0: np.take(x, indices, axis),
        "GatherElements": _gather_elements,
        "Gemm": partial(_gemm, multiply),
        "Greater": np.greater,
        "Identity": lambda x: x,
        "LSTM": partial(_lstm, multiply),
        "LayerNormalization": _layer_normalisation,
        "Less": np.less,
        "LogSoftmax": _log_softmax,
        "MatMul": partial(_matrix_product, multiply),
        "MatMulIntegerToFloat": partial(_integer_product, multiply),
        "Mul": np.multiply,
        "MultiHeadAttention": _attention,
        "Neg": np.negative,
        "Not": np.logical_not,
        "QuantizeLinear": _quantise,
        "Range": lambda start, end, step: np.arange(start, end, step, dtype=start.dtype),
        "ReduceSum": _sum,
        "Relu": lambda x: np.maximum(x, 0),
        "Reshape": _reshape,
        "Shape": lambda x: np.array(x.shape, np.int64),
        "Sigmoid": _sigmoid,
        "Slice": _slice,
        "Softmax": lambda x, *, axis=-1: np.exp(_log_softmax(x, axis=axis)),
        "Squeeze": lambda x, axes: np.squeeze(x, tuple(axes)),
        "Sub": np.subtract,
        "Tanh": np.tanh,
        "Transpose": lambda x, *, perm: x.transpose(perm),
        "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
        "Where": _where,
    }


def _divide(x: ndarray, y: ndarray) -> ndarray:
    quotient: ndarray = x / y
    return quotient.astype(x.dtype, copy=False)


def _where(condition: ndarray, x: ndarray, y: ndarray) -> ndarray:
    return np.where(condition, x, y)


def _sigmoid(x: ndarray) -> ndarray:
    squashed: ndarray = np.tanh(x / 2)
    return (1 + squashed) / 2


def _erf(x: ndarray) -> ndarray:
    """Formula 7.1.26 of Abramowitz and Stegun, since NumPy has none."""
    t, series = 1 / (1 + 0.3275911 * np.abs(x)), np.zeros_like(x)
    for coefficient in (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592):
        series = (series + coefficient) * t
    return np.asarray(np.copysign(1 - series * np.exp(-x * x), x))


def _log_softmax(x: ndarray, *, axis: int = -1) -> ndarray:
    shifted = np.ascontiguousarray(x - x.max(axis, keepdims=True))
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis, keepdims=True)))


def _layer_normalisation(
    x: ndarray, scale: ndarray, bias: ndarray, *, axis: int = -1, epsilon: float = 1e-5
) -> ndarray:
    axes, x = tuple(range(axis % x.ndim, x.ndim)), np.ascontiguousarray(x)
    centred = x - x.mean(axes, keepdims=True)
    deviation = np.sqrt((centred * centred).mean(axes, keepdims=True) + epsilon)
    return np.asarray(centred / deviation * scale + bias)


def _sum(x: ndarray, axes: ndarray, *, keepdims: int = 1) -> ndarray:
    # The order of summing follows the layout, which must not vary with the size of the batch.
    return np.asarray(np.ascontiguousarray(x).sum(tuple(axes), x.dtype, keepdims=bool(keepdims)))


def _flatten(x: ndarray, *, axis: int = 1) -> ndarray:
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def _reshape(x: ndarray, shape: ndarray, *, allowzero: int = 0) -> ndarray:
    return x.reshape([n if n or allowzero else x.shape[i] for i, n in enumerate(shape.tolist())])


def _slice(
    x: ndarray,
    starts: ndarray,
    ends: ndarray,
    axes: ndarray | None = None,
    steps: ndarray | None = None,
) -> ndarray:
    chosen = [slice(None)] * x.ndim
    for n, axis in enumerate(range(len(starts)) if axes is None else axes):
        chosen[axis] = slice(starts[n], ends[n], None if steps is None else steps[n])
    return x[tuple(chosen)]


def _gather_elements(x: ndarray, indices: ndarray, *, axis: int = 0) -> ndarray:
    places: list[ndarray] = list(np.indices(indices.shape, sparse=True))
    places[axis] = indices
    return np.asarray(x[tuple(places)])


def _quantise(x: ndarray, scale: ndarray, zero: ndarray) -> ndarray:
    limits = np.iinfo(zero.dtype)
    return np.asarray(np.clip(np.rint(x / scale) + zero, limits.min, limits.max), zero.dtype)


def _gemm(
    multiply: Multiply,
    x: ndarray,
    weights: ndarray,
    biases: ndarray | None = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transB: int = 0,
) -> ndarray:
    product = multiply(x if alpha == 1 else alpha * x, weights.T if transB else weights)
    if biases is not None:
        product += beta * biases
    return product


def _matrix_product(multiply: Multiply, x: ndarray, y: ndarray) -> ndarray:
    if y.ndim == 2 and y.dtype == np.float32:
        return multiply(x, y)
    return np.asarray(x @ y)


def _integer_product(
    multiply: Multiply,
    x: ndarray,
    weights: ndarray,
    x_scale: ndarray,
    weight_scale: ndarray,
    x_zero: ndarray,
    weight_zero: ndarray,
    biases: ndarray,
) -> ndarray:
    floats = weights.astype(np.float32)
    if weight_zero.any():
        floats -= weight_zero
    product = multiply(x.astype(np.float32) - x_zero, floats)
    return np.asarray(product * (x_scale * weight_scale) + biases)


def _attention(
    queries: ndarray, keys: ndarray, values: ndarray, *, num_heads: int, scale: float
) -> ndarray:
    def by_head(x: ndarray) -> ndarray:
        return x.reshape(*x.shape[:2], num_heads, -1)

    scores = np.einsum("bqhd,bkhd->bhqk", by_head(queries), by_head(keys)) * scale
    mixed = np.einsum("bhqk,bkhd->bqhd", np.exp(_log_softmax(scores)), by_head(values))
    return np.asarray(mixed).reshape(*queries.shape[:2], -1)


def _lstm(
    multiply: Multiply,
    x: ndarray,
    weights: ndarray,
    recurrent: ndarray,
    biases: ndarray,
    lengths: None,
    hidden: ndarray,
    memory: ndarray,
    *,
    hidden_size: int,
) -> ndarray:
    from_inputs = multiply(x, weights[0].T) + biases.reshape(2, -1).sum(0)
    recurrent, hidden, memory, states = recurrent[0].T.copy(), hidden[0], memory[0], []
    for gates in from_inputs:
        entry, output, forget, new = np.split(gates + multiply(hidden, recurrent), 4, -1)
        memory = _sigmoid(forget) * memory + _sigmoid(entry) * np.tanh(new)
        hidden = _sigmoid(output) * np.tanh(memory)
        states.append(hidden)
    return np.stack(states)[:, None]
