"""What runs each stage on a CPU."""

import multiprocessing
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import safetensors.numpy

import raysrl
from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.graphs.reading import tensors_in
from raysrl.engines.kernels.library import fastest_library
from raysrl.inference import cpu_engine as module
from raysrl.inference.bundle import STARTER, Bundle, StoredBundle
from raysrl.inference.cpu_engine import CpuEngine, cpu_engine
from raysrl.models.batching.pieces import stack_windows
from raysrl.models.decoding.viterbi import OUTSIDE, inside_tag
from raysrl.models.joint.inputs import query_for
from raysrl.models.joint.inputs import role_inputs as query_inputs
from raysrl.models.joint.kernels import joint_kernels
from raysrl.models.joint.tables import STORED_AS
from tests.engines.kernels.inputs import TEXT, role_inputs, word_inputs
from tests.support.commands import run
from tests.support.environment import need


@pytest.fixture(scope="module")
def starter():
    need(fastest_library(), "needs the kernels")
    return StoredBundle.at(str(STARTER)).load()


def with_last_step(bundle, stage, output, operator, *, added=False):
    """The stage's graph with one more operator, on an output that it replaces or is `added` to."""
    model = onnx.load_from_string(bundle.files[f"{stage}.onnx"])
    old = model.graph.output[output]
    model.graph.node.append(onnx.helper.make_node(operator, [old.name], ["changed"]))
    if added:
        model.graph.output.append(old)
        old = model.graph.output[-1]
    old.name = "changed"
    return Bundle({**bundle.files, f"{stage}.onnx": model.SerializeToString()})


@pytest.mark.parametrize(
    ("operator", "added"), [("Tanh", False), ("Softsign", False), ("Identity", True)]
)
def test_a_changed_role_graph_runs_in_place_of_its_kernel(starter, operator, added):
    bundle = with_last_step(starter, "roles", 2, operator, added=added)
    engine = cpu_engine(bundle, 1)
    assert (list(engine.kernels), engine.name) == (["words"], fastest_library().instruction_set)
    vectors, features, _ = engine.run("words", **word_inputs(bundle.spec, [9, 20]))
    inputs = role_inputs(bundle.spec, vectors, features, [4, 7])
    found, expected = (each.run("roles", **inputs) for each in (engine, CpuEngine(bundle, None, 1)))
    for ours, theirs in zip(found, expected, strict=True):
        assert np.array_equal(ours, theirs)


def test_a_changed_encoder_keeps_the_role_kernel(starter):
    engine = cpu_engine(with_last_step(starter, "words", 0, "Relu"), 1)
    assert (list(engine.kernels), engine.name, engine.pads) == (["roles"], "onnx", False)


def test_a_kernel_that_ignores_a_weight_gives_way(starter):
    tensors = safetensors.numpy.load(starter.files[WEIGHTS]) | {"roles.added.bias": np.ones(3)}
    with pytest.raises(ValueError, match=r"no kernel reads roles\.added\.bias"):
        joint_kernels(starter.spec, tensors, fastest_library())["roles"]()


@pytest.mark.parametrize("name", ["of_sense", "of_roles", "learned_row"])
def test_a_table_that_points_outside_another_is_not_packed(starter, name):
    tensors = tensors_in(starter.files[WEIGHTS])
    tensors[STORED_AS + name] = tensors[STORED_AS + name] + 10**6
    with pytest.raises(IndexError, match=name):
        joint_kernels(starter.spec, tensors, fastest_library())["roles"]()


@pytest.mark.parametrize("change", [{"cell_gain": 4}, {"max_offset": 10}, {"max_offset": 40}])
def test_constants_that_the_graph_does_not_share_make_the_kernel_give_way(starter, change):
    bundle = Bundle(starter.files)
    vars(bundle)["spec"] = replace(
        starter.spec, constants=starter.spec.constants._replace(**change)
    )
    assert list(cpu_engine(bundle, 1).kernels) == ["words"]


def test_the_role_kernels_errors_do_not_add_up_over_a_long_span(starter):
    words = (
        "She said that the old bridge over the river near the mill at the far end of the valley "
        "would stay shut to cars and lorries for the rest of the long wet winter ."
    ).split()
    engine = cpu_engine(starter, 1)
    pieces = stack_windows(starter.spec.piece_cutter().windows(words))
    vectors, features, _ = engine.run("words", **pieces)
    query = query_for(range(len(words)), 1, starter.spec.inventory.numbers["say.01"], (), 100)
    inputs = query_inputs([query], starter.spec.constants.max_offset)
    found, expected = (
        each.run("roles", vectors=vectors, features=features, **inputs)[0][0, 3:-1]
        for each in (engine, CpuEngine(starter, None, 1))
    )
    errors, inside = found - expected, inside_tag(starter.spec.labels.roles.index("ARG1"))
    # This is the error in the log odds of the whole clause against no argument.
    assert abs((errors[:, inside] - errors[:, OUTSIDE]).sum()) < 0.7


def test_without_kernels_onnx_runtime_gives_the_same_frames(starter, monkeypatch):
    def frames():
        labeler = raysrl.load(device="cpu")
        (sentence,) = labeler.label_tokens([TEXT])
        # Rounding decides whether an argument at the floor is kept.
        return labeler.engine, [
            (f.sense, [(a.role, a.text) for a in f.arguments if a.score > 0.45])
            for f in sentence.frames
        ]

    engine, with_kernels = frames()
    monkeypatch.setattr(module, "fastest_library", lambda: None)
    assert frames() == ("onnx", with_kernels)
    assert engine != "onnx" and len(with_kernels) > 5


def test_with_kernels_the_starter_needs_no_onnx_runtime(starter):
    code = "import sys; sys.modules.update(onnx=None, onnxruntime=None); import raysrl; "
    code += "print(raysrl.load(device='cpu')(['The pilot ran off with the key.'])[0].to_dict())"
    assert "run" in run(sys.executable, "-c", code)


def test_with_one_thread_no_library_works_in_another(starter):
    code = """
import time, raysrl
labeler = raysrl.load(device="cpu", threads=1)
time.sleep(1)  # A new BLAS pool spins for a while before it sleeps.
everyone, own = time.process_time(), time.thread_time()
labeler(["so we met at the pier and then we went home " * 100, "She sold the boat. " * 100])
print((time.process_time() - everyone) / (time.thread_time() - own))
"""
    assert float(run(sys.executable, "-c", code).split()[-1]) < 1.02


@pytest.mark.parametrize("has_kernels", [True, False])
def test_an_engine_works_after_a_fork(starter, has_kernels):
    engine = CpuEngine(starter, fastest_library() if has_kernels else None, 2)
    inputs = word_inputs(starter.spec, [9])
    expected = engine.run("words", **inputs)[0]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not np.array_equal(engine.run("words", **inputs)[0], expected)),
        daemon=True,
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
