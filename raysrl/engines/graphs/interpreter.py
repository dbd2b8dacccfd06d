"""Runs a graph in NumPy. It starts at once and copies few weights, but suits light work only."""

import inspect
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from raysrl.engines.graphs.operators import Multiply, Operator, operators
from raysrl.engines.graphs.reading import DTYPES, Graph, UnsupportedError

_LSTM_LENGTHS = 4


class _Step(NamedTuple):
    operator: Operator
    inputs: list[str]
    output: str
    freed: list[str]


class Interpreter:
    """Raises UnsupportedError when it is made, if it cannot run the whole graph."""

    def __init__(self, graph: Graph, multiply: Multiply) -> None:
        self._inputs, self._outputs = graph.inputs, graph.outputs
        # An optional input that is left out has no name.
        self._constants: dict[str, np.ndarray | None] = {"": None, **graph.constants}
        known = operators(multiply)

        @cache
        def supports(name: str, inputs: int, *attributes: str) -> bool:
            return name in known and _takes(known[name], inputs, attributes)

        # A new array that one node reads, and nothing else, can take that node's result.
        reads = Counter([*graph.outputs, *(name for node in graph.nodes for name in node[1])])
        made = (outputs[0] for name, _, outputs, _ in graph.nodes if name in _ALLOCATING)
        disposable = {name for name in made if reads[name] == 1}

        self._steps, needed = [], set(graph.outputs)
        for name, inputs, (output, *more), attributes in reversed(graph.nodes):
            if (
                not supports(name, len(inputs), *attributes)
                or needed.intersection(more)
                or _is_special(name, inputs, attributes)
            ):
                raise UnsupportedError(f"this use of {name}")
            if name == "Constant":
                self._constants[output] = known[name](**attributes)
                continue
            if name == "Gemm" and attributes.get("transB") and inputs[1] in graph.constants:
                # Laid out once as the product reads them, and not at every call.
                weights, inputs = graph.constants[inputs[1]], [*inputs]
                inputs[1] = f"{output}/weights"
                self._constants[inputs[1]] = np.ascontiguousarray(weights.T).T
            operator: Operator = partial(known[name], **attributes)
            if name in _IN_PLACE and inputs[0] in disposable:
                operator = _IN_PLACE[name]
            self._steps.append(_Step(operator, inputs, output, list(set(inputs) - needed)))
            needed.update(inputs)
        self._steps.reverse()

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> Sequence[np.ndarray]:
        values = self._constants | {name: inputs[name] for name in self._inputs}
        for operator, names, output, freed in self._steps:
            values[output] = np.asarray(operator(*[values[name] for name in names]))
            for name in freed:
                del values[name]
        return [np.require(np.asarray(values[name]), None, ["C", "W"]) for name in self._outputs]


def _in_place(function: np.ufunc, x: np.ndarray, y: np.ndarray | int = 0) -> np.ndarray:
    fits = x.ndim and x.shape == np.broadcast_shapes(x.shape, np.shape(y))
    result: np.ndarray = function(x, y, out=x if fits else None)
    return result


_IN_PLACE = {
    name: partial(_in_place, function)
    for name, function in {"Add": np.add, "Mul": np.multiply, "Relu": np.maximum}.items()
}
_ALLOCATING = {"Concat", "Gather", "Gemm", *_IN_PLACE}


def _is_special(name: str, inputs: list[str], attributes: Mapping[str, object]) -> bool:
    """Whether it is a use that an operator's signature admits, but its code does not."""
    if name == "Cast":
        return attributes["to"] not in DTYPES
    if name == "LSTM":
        return [place for place in range(len(inputs)) if not inputs[place]] != [_LSTM_LENGTHS]
    return "" in inputs


def _takes(operator: Operator, inputs: int, attributes: Sequence[str]) -> bool:
    if isinstance(operator, np.ufunc):
        return inputs == operator.nin and not attributes
    try:
        inspect.signature(operator).bind(*range(inputs), **dict.fromkeys(attributes))
    except TypeError:
        return False
    return True
