"""The compiled kernels against torch, which runs the same weights in floating point."""

import platform
import random
import shutil

import numpy as np
import pytest

import raysrl
from raysrl.inference.bundle import STARTER, StoredBundle
from raysrl.inference.kernel_engine import KernelEngine, kernels_for
from raysrl.inference.torch_engine import TorchEngine
from raysrl.kernels import structures
from raysrl.kernels.builds import INSTRUCTION_SETS
from raysrl.models.batching.pieces import Window, stack_windows
from raysrl.models.joint.inputs import Query, role_inputs
from tests.support.agreement import assert_engines_agree
from tests.support.environment import need
from tests.support.models import smoke_bundle

TEXT = (
    "After the storm had passed , the crew that mended the pier said they would want more timber "
    "by Friday , although nobody expected the mill to deliver it before the thaw ."
).split()


@pytest.fixture(scope="module")
def starter():
    return StoredBundle.at(str(STARTER)).load()


@pytest.fixture(scope="module")
def reference(starter):
    return TorchEngine.from_bundle(starter, "cpu")


@pytest.fixture(scope="module", params=INSTRUCTION_SETS)
def engine(request, starter):
    if not structures.load_library(request.param):
        pytest.skip(f"the {request.param} kernels are not built, or do not suit this CPU")
    return KernelEngine(starter, request.param, 1)


def windows_of(starter, lengths):
    cutter = starter.spec.piece_cutter()
    return [cutter.windows((TEXT * 6)[:length])[0] for length in lengths]


def random_queries(generator, words, senses):
    starts = [generator.randrange(words) for _ in range(23)]
    spans = [(start, generator.randint(start + 1, min(words, start + 40))) for start in starts]
    return [Query(generator.randrange(*s), *s, generator.randrange(senses), ()) for s in spans]


def assert_close(found, expected, share):
    assert np.linalg.norm(found - expected) <= share * np.linalg.norm(expected)


def test_installing_built_them_and_the_starter_uses_them(starter):
    need(platform.machine() == "x86_64" and shutil.which("cc"), "needs x86-64 and a C compiler")
    assert kernels_for(starter), "install again, to build the kernels from this source"


def test_the_word_stage_matches_at_every_edge_of_a_tile(starter, engine, reference):
    inputs = stack_windows(windows_of(starter, [*range(1, 20), 30, 31, 64, 180, 2]))
    for found, expected in zip(
        *(e.run("words", **inputs) for e in (engine, reference)), strict=True
    ):
        for row, its_row in zip(found, expected, strict=True):
            assert_close(row, its_row, 0.2)
        assert_close(found, expected, 0.05)


@pytest.mark.parametrize("seed", range(3))
def test_the_role_stage_matches_in_any_order_of_lengths(starter, engine, reference, seed):
    vectors, features, _ = reference.run("words", **stack_windows(windows_of(starter, [70])))
    queries = random_queries(random.Random(seed), len(vectors), len(starter.spec.inventory.senses))
    inputs = {"vectors": vectors, "features": features, **role_inputs(queries)}
    for found, expected in zip(
        *(e.run("roles", **inputs) for e in (engine, reference)), strict=True
    ):
        for query, rows, its_rows in zip(queries, found, expected, strict=True):
            size = query.end - query.start
            assert np.abs(rows[:size] - its_rows[:size]).max() < 0.05 * np.abs(expected).max()


def test_company_changes_no_bit(starter, engine):
    windows = windows_of(starter, [9, 33, 140, 5])
    (alone, features, _), (together, _, _) = (
        engine.run("words", **stack_windows(each)) for each in (windows[-1:], windows)
    )
    assert np.array_equal(alone, together[-5:])
    queries = [Query(1, 0, 3, 7, ()), Query(4, 0, 5, 9, ())]
    first, second = (
        engine.run("roles", vectors=alone, features=features, **role_inputs(each))[0]
        for each in (queries[:1], queries)
    )
    assert np.array_equal(first[0], second[0, :3])


def test_an_index_outside_its_table_never_reaches_compiled_code(engine):
    for window in (Window([101, 10**6], [1]), Window([101, -1], [1]), Window([101, 102], [2])):
        with pytest.raises(IndexError):
            engine.run("words", **stack_windows([window]))
    for window in (Window([101] * 600, [1]), Window([101, 7, 102], [1, 1])):
        with pytest.raises(ValueError, match="windows must fit"):
            engine.run("words", **stack_windows([window]))


def test_widths_that_fill_no_vector_are_padded():
    sizes = ["width=21", "feature_width=37", "definition_width=9", "layers=2"]
    assert_engines_agree(smoke_bundle("epochs=2", *(f"model.{size}" for size in sizes)))


def test_without_kernels_onnx_runtime_gives_the_same_frames(monkeypatch):
    def frames():
        (sentence,) = raysrl.load(device="cpu").label_tokens([TEXT])
        # Rounding decides whether an argument at the floor is kept.
        return [
            (f.sense, [(a.role, a.text) for a in f.arguments if a.score > 0.45])
            for f in sentence.frames
        ]

    with_kernels = frames()
    monkeypatch.setattr(structures, "load_library", lambda instruction_set: None)
    assert (raysrl.load(device="cpu").engine, frames()) == ("onnx", with_kernels)
    assert len(with_kernels) > 5
