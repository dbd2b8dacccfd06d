"""The approximations of activation functions, within bounds that a 3% error would break."""

import ctypes
import math
from pathlib import Path

import numpy as np
import pytest

from tests.engines.kernels.compiling import compiled

X = np.linspace(-12, 12, 32 * 300, dtype=np.float32).astype(float)


@pytest.fixture(scope="module")
def ours(library, tmp_path_factory):
    source, folder = Path(__file__).with_name("functions.c"), tmp_path_factory.mktemp("c")
    functions = ctypes.CDLL(compiled(source, library.instruction_set, folder))

    def apply(name, x):
        x = np.array(x, np.float32)
        getattr(functions, f"each_{name}")(ctypes.c_void_p(x.ctypes.data), ctypes.c_int64(x.size))
        return x

    return apply


def test_powers_of_two(ours):
    np.testing.assert_allclose(ours("two_to", 5 * X), 2 ** (5 * X), rtol=1e-4)


def test_sigmoid(ours):
    np.testing.assert_allclose(ours("sigmoid", X), 1 / (1 + np.exp(-X)), rtol=2e-4)


def test_tanh(ours):
    np.testing.assert_allclose(ours("hyperbolic_tangent", X), np.tanh(X), atol=2e-4)


def test_gelu(ours):
    expected = [x * (1 + math.erf(x / math.sqrt(2))) / 2 for x in X]
    np.testing.assert_allclose(ours("gelu", X), expected, rtol=1e-4, atol=3e-5)


def test_log_softmax(ours):
    rows = np.random.default_rng(0).permutation(X).reshape(-1, 32)
    expected = rows - np.log(np.exp(rows).sum(1, keepdims=True))
    np.testing.assert_allclose(ours("log_softmax", rows), expected, atol=2e-4)


@pytest.mark.parametrize("x", [90, 200, 1e6, 1e15])
def test_huge_inputs_saturate(ours, x):
    limits = {"sigmoid": [0, 1], "hyperbolic_tangent": [-1, 1], "gelu": [0, x]}
    for name, expected in limits.items():
        np.testing.assert_allclose(ours(name, [-x, x] * 8)[:2], expected, rtol=1e-4, atol=1e-6)
