"""The interpreter of graphs against ONNX Runtime."""

import numpy as np
import pytest
import safetensors.numpy
from onnx import TensorProto, helper, numpy_helper

import raysrl
from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.graphs.interpreter import Interpreter
from raysrl.engines.graphs.operators import operators
from raysrl.engines.graphs.reading import UnsupportedError, read_graph, tensors_in
from raysrl.engines.graphs.session import Session
from raysrl.inference.bundle import STARTER, StoredBundle
from raysrl.inference.cpu_engine import CpuEngine, relative_errors
from tests.engines.kernels.inputs import TEXT

generator = np.random.default_rng(0)


def floats(*shape):
    return generator.normal(size=shape).astype(np.float32)


def ints(*values):
    return np.array(values, np.int64)


X, Y, TRUTHS = floats(2, 3, 4), floats(3, 1), floats(3, 4) > 0
LSTM = [floats(5, 2, 3), floats(1, 16, 3), floats(1, 16, 4), floats(1, 32), None]
STEPS = generator.integers(-63, 64, (4, 5), np.int8)
CASES = [
    *((name, [X, Y], {}) for name in ("Add", "Sub", "Mul", "Div", "Greater", "Less")),
    *((name, [3 * X], {}) for name in ("Erf", "Exp", "Neg", "Relu", "Sigmoid", "Tanh")),
    *((name, [X], {}) for name in ("Identity", "Shape", "Flatten", "Softmax", "LogSoftmax")),
    ("And", [TRUTHS, X > 0], {}),
    ("Cast", [3 * X], {"to": TensorProto.INT64}),
    ("Concat", [X, 2 * X], {"axis": -1}),
    ("Constant", [], {"value": numpy_helper.from_array(X)}),
    ("ConstantOfShape", [ints(2, 3)], {"value": numpy_helper.from_array(ints(-7))}),
    ("CumSum", [ints(1, 0, 1).astype(np.int32), np.array(0)], {}),
    ("Div", [ints(7, -7), ints(2)], {}),
    ("Equal", [ints(1, 2), ints(2)], {}),
    ("Expand", [Y, ints(2, 1, 4)], {}),
    ("Flatten", [X], {"axis": -1}),
    ("Gather", [X, ints([0, -1])], {"axis": 1}),
    ("Gather", [ints(4, 5), np.array(1)], {}),
    ("GatherElements", [X[0], ints([3, 0], [1, 1])], {"axis": 1}),
    ("Gemm", [X[0], floats(5, 4), floats(5)], {"transB": 1, "alpha": 0.5, "beta": 2.0}),
    ("Gemm", [X[0], floats(4, 5)], {}),
    ("LSTM", [*LSTM, floats(1, 2, 4), floats(1, 2, 4)], {"hidden_size": 4}),
    ("LayerNormalization", [X, floats(4), floats(4)], {"epsilon": 0.1}),
    ("LogSoftmax", [X], {"axis": 1}),
    ("MatMul", [X, floats(4, 5)], {}),
    ("MatMul", [X, floats(2, 4, 5)], {}),
    (
        "MatMulIntegerToFloat",
        [STEPS.T.view(np.uint8), STEPS, floats(), floats(5), np.uint8(9), np.int8(0), floats(5)],
        {"domain": "com.microsoft"},
    ),
    (
        "MultiHeadAttention",
        [X, floats(2, 3, 4), floats(2, 3, 4)],
        {"domain": "com.microsoft", "num_heads": 2, "scale": 0.3},
    ),
    ("Not", [TRUTHS], {}),
    ("QuantizeLinear", [300 * X, np.float32(2), np.uint8(100)], {}),
    ("Range", [np.array(1), np.array(9), np.array(3)], {}),
    ("ReduceSum", [X, ints(-1)], {"keepdims": 0}),
    ("Reshape", [X, ints(0, -1)], {}),
    ("Slice", [X, ints(1), ints(2**63 - 1)], {}),
    ("Slice", [X, ints(-1, 0), ints(-(2**63), 2), ints(2, 1), ints(-2, 1)], {}),
    ("Squeeze", [Y, ints(1)], {}),
    ("Transpose", [X], {"perm": [2, 0, 1]}),
    ("Unsqueeze", [Y, ints(0, -1)], {}),
    ("Where", [TRUTHS, X, Y], {}),
]


def model_of(operator, inputs, attributes):
    named = {f"x{n}": np.asarray(each) for n, each in enumerate(inputs) if each is not None}
    names = ["" if each is None else f"x{n}" for n, each in enumerate(inputs)]
    graph = helper.make_graph(
        [helper.make_node(operator, names, ["y"], **attributes)],
        "test",
        [],
        [helper.make_empty_tensor_value_info("y")],
        [numpy_helper.from_array(each, name) for name, each in named.items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def interpreter(model, weights=b""):
    return Interpreter(read_graph(model, weights), np.matmul)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_an_operator_does_what_it_does_in_onnx_runtime(case):
    model = model_of(*case)
    (found,), (expected,) = interpreter(model)({}), Session(model, b"none")({})
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5, strict=True)


def test_every_operator_has_a_case():
    assert {name for name, *_ in CASES} == set(operators(np.matmul))


@pytest.mark.parametrize(
    "case",
    [
        ("Softsign", [X], {}),
        ("Gemm", [X[0], X[0]], {"transA": 1}),
        ("Shape", [X], {"start": 1}),
        ("ReduceSum", [X], {}),
        ("Cast", [X], {"to": TensorProto.BFLOAT16}),
        ("LSTM", [*LSTM, X, X], {"hidden_size": 4, "direction": "reverse"}),
        ("LSTM", [*LSTM[:4], ints(5, 2), X, X], {"hidden_size": 4}),
    ],
    ids=lambda case: case[0],
)
def test_what_it_does_not_know_is_refused_before_it_runs(case):
    with pytest.raises(UnsupportedError):
        interpreter(model_of(*case))


def test_the_starters_graphs_give_what_onnx_runtime_gives(monkeypatch):
    starter, calls, run = StoredBundle.at(str(STARTER)).load(), {}, CpuEngine.run

    def recorded(engine, stage, **inputs):
        calls[stage] = {name: each for name, each in inputs.items() if name != "mask"}
        return run(engine, stage, **inputs)

    monkeypatch.setattr(CpuEngine, "run", recorded)
    raysrl.load(device="cpu")([f"{' '.join(TEXT)} The pilot said that she liked it."])
    assert set(calls) == set(starter.spec.stages)
    for stage, inputs in calls.items():
        files = starter.files[f"{stage}.onnx"], starter.files[WEIGHTS]
        errors = relative_errors(interpreter(*files)(inputs), Session(*files)(inputs))
        # In the encoder, a tiny difference makes some values round to another byte.
        assert max(errors) < (0.05 if stage == "words" else 1e-5)


def test_tensors_are_read_in_place():
    tensors = {"a": X, "b": STEPS, "c": np.array(7, np.uint8), "d": ints(), "e": TRUTHS}
    found = tensors_in(safetensors.numpy.save(tensors, {"note": "ignored"}))
    assert found.keys() == tensors.keys()
    for name, tensor in found.items():
        np.testing.assert_array_equal(tensor, tensors[name], strict=True)
        assert not tensor.flags.owndata
