"""The compiled kernels against torch, which runs the same weights in floating point."""

import ctypes
import platform
import random
import shutil

import numpy as np
import pytest

from raysrl.core.errors import RaysrlError
from raysrl.engines.kernels import structures
from raysrl.engines.kernels.builds import INSTRUCTION_SETS
from raysrl.engines.kernels.library import Library
from raysrl.inference.cpu_engine import cpu_engine, relative_errors
from raysrl.inference.torch_engine import TorchEngine
from tests.engines.kernels.inputs import role_inputs, unpadded, word_inputs
from tests.support.agreement import assert_engines_agree
from tests.support.environment import need
from tests.support.models import smoke_bundle


@pytest.fixture(scope="module")
def reference(starter):
    return TorchEngine.from_bundle(starter, "cpu")


@pytest.fixture(scope="module")
def words(starter, reference):
    return reference.run("words", **word_inputs(starter.spec, [120]))[:2]


def test_installing_built_them_and_the_starter_uses_them(starter):
    need(platform.machine() == "x86_64" and shutil.which("cc"), "needs x86-64 and a C compiler")
    assert cpu_engine(starter, 1).name in INSTRUCTION_SETS, "install again, to build this source"


def test_the_word_stage_matches_at_every_edge_of_a_tile(starter, engine, reference):
    inputs = word_inputs(starter.spec, [*range(2, 20), 31, 32, 33, 64, 160, 3])
    found, expected = (each.run("words", **inputs) for each in (engine, reference))
    assert max(relative_errors(found, expected)) < 0.05
    for ours, theirs in zip(found, expected, strict=True):
        assert max(relative_errors(ours, theirs)) < 0.2


@pytest.mark.parametrize("count", [1, 7, 53])
def test_the_role_stage_matches_in_any_order_of_lengths(starter, engine, reference, words, count):
    lengths = random.Random(count).sample(range(1, 60), count)
    inputs = role_inputs(starter.spec, *words, lengths)
    found, expected = (each.run("roles", **inputs) for each in (engine, reference))
    for query, length in enumerate(lengths):
        tags, _, states = relative_errors(
            *([output[query, :length] for output in each] for each in (found, expected))
        )
        assert tags < 0.02 and states < 0.04
        assert not any(output[query, length:].any() for output in found)
    assert relative_errors(unpadded(found, lengths), unpadded(expected, lengths))[1] < 0.06


def test_a_window_does_not_depend_on_its_batch(starter, engine):
    lengths = [9, 33, 140, 2, 5, 17, 3]
    together = engine.run("words", **word_inputs(starter.spec, lengths))
    alone = [engine.run("words", **word_inputs(starter.spec, [length])) for length in lengths]
    for output, parts in zip(together, zip(*alone, strict=True), strict=True):
        assert np.array_equal(output, np.concatenate(parts))


def test_a_query_does_not_depend_on_its_batch(starter, engine, words):
    lengths = [*range(1, 30), 5, 61]
    together = engine.run("roles", **role_inputs(starter.spec, *words, lengths))
    for query, length in enumerate(lengths):
        alone = engine.run("roles", **role_inputs(starter.spec, *words, [length]))
        for output, own in zip(together, alone, strict=True):
            assert np.array_equal(output[query, :length], own[0])


@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 13, 28), (25, 70, 144), (0, 4, 16)])
def test_a_float_product_is_right_and_does_not_depend_on_its_batch(library, shape):
    generator = np.random.default_rng(0)
    rows, weights = generator.normal(size=shape[:2]), generator.normal(size=shape[1:])
    product = library.multiply(rows, weights)
    np.testing.assert_allclose(product, rows @ weights, atol=1e-4)
    for row, expected in zip(rows, product, strict=True):
        assert np.array_equal(library.multiply(row, weights), expected)


@pytest.mark.parametrize(
    ("ids", "picks", "mask"),
    [
        ([[101, 10**6]], [1], None),
        ([[101, -1]], [1], None),
        ([[101, 102]], [2], None),
        ([[101] * 600], [1], None),
        ([[101, 7, 102]], [1, 1], None),
        ([[101, 7, 102]], [2], [[1, 1, 0]]),
        ([[101, 7], [101, 7]], [1], [[1, 1], [0, 0]]),
        ([[101, 7], [101, 7]], [1], [[1, 1]]),
        ([[101, 7]], [1], [[1, 1, 1]]),
    ],
)
def test_bad_windows_never_reach_compiled_code(engine, ids, picks, mask):
    inputs = {"ids": ids, "picks": picks} | ({"mask": mask} if mask else {})
    with pytest.raises((IndexError, ValueError)):
        engine.run("words", **{name: np.array(each) for name, each in inputs.items()})


@pytest.mark.parametrize("name", ["predicates", "senses", "rows", "positions", "mirror"])
def test_bad_queries_never_reach_compiled_code(starter, engine, words, name):
    inputs = role_inputs(starter.spec, *words, [3, 4])
    for bad in (inputs[name] + 10**6, inputs[name] - 10**6, inputs[name][..., 1:]):
        with pytest.raises((IndexError, ValueError)):
            engine.run("roles", **inputs | {name: bad})


def test_a_struct_of_another_size_is_refused(library, monkeypatch):
    class Norm(ctypes.Structure):
        _fields_ = (*structures.Norm._fields_, ("added", ctypes.c_double))

    monkeypatch.setattr(structures.Struct, "__subclasses__", lambda: [Norm])
    with pytest.raises(RaysrlError, match="Norm has 24 bytes there, and 32 in Python"):
        Library(library.instruction_set, library.path)


@pytest.mark.integration
def test_widths_that_fill_no_vector_are_padded():
    sizes = ["width=21", "feature_width=37", "definition_width=9", "layers=3"]
    assert_engines_agree(smoke_bundle("epochs=2", *(f"model.{size}" for size in sizes)))
