"""Reads ONNX graphs and safetensors files, with tensors that stay where they lie in memory.

Their own libraries would copy every tensor, and raysrl-lite does not have ONNX's.
"""

import json
import struct
from collections import defaultdict
from typing import NamedTuple

import numpy as np

# By their numbers in onnx.proto, as are the fields below.
DTYPES = {1: "f4", 2: "u1", 3: "i1", 6: "i4", 7: "i8", 9: "?", 10: "f2", 11: "f8"}
_STORED_DTYPES = {"F32": "f4", "U8": "u1", "I8": "i1", "I32": "i4", "I64": "i8", "BOOL": "?"}
_VARINT, _FIXED_64, _DELIMITED = 0, 1, 2
_FLOAT, _INT, _TENSOR, _INTS = 1, 2, 4, 7

Attribute = float | int | np.ndarray | list[int]


class UnsupportedError(Exception):
    """The graph uses a part of ONNX that is left to ONNX Runtime."""


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Attribute]


class Graph(NamedTuple):
    nodes: list[Node]
    constants: dict[str, np.ndarray]
    inputs: list[str]
    outputs: list[str]


class StoredTensor(NamedTuple):
    """A tensor's type and shape, and the range of its bytes in a safetensors file."""

    dtype: str
    shape: list[int]
    start: int
    end: int


def read_header(weights: bytes) -> dict[str, StoredTensor]:
    body = 8 + int.from_bytes(weights[:8], "little")
    return {
        name: StoredTensor(item["dtype"], item["shape"], *(body + n for n in item["data_offsets"]))
        for name, item in json.loads(weights[8:body]).items()
        if name != "__metadata__"
    }


def tensors_in(weights: bytes) -> dict[str, np.ndarray]:
    """Read-only views of a safetensors file. A tensor of an unusual type is left as bytes."""
    tensors = {}
    for name, stored in read_header(weights).items():
        tensors[name] = np.frombuffer(weights, np.uint8, stored.end - stored.start, stored.start)
        if dtype := _STORED_DTYPES.get(stored.dtype):
            tensors[name] = tensors[name].view(dtype).reshape(stored.shape)
    return tensors


def read_graph(model: bytes, weights: bytes) -> Graph:
    """Its external tensors lie in `weights`."""
    graph = _Message(_Message(memoryview(model)).parts[7][0])
    constants = {"".join(tensor.texts(8)): _tensor(tensor, weights) for tensor in graph.messages(5)}
    nodes = [
        Node(
            node.texts(4)[0],
            node.texts(1),
            node.texts(2),
            {item.texts(1)[0]: _attribute(item, weights) for item in node.messages(5)},
        )
        for node in graph.messages(1)
    ]
    inputs, outputs = ([value.texts(1)[0] for value in graph.messages(n)] for n in (11, 12))
    return Graph(nodes, constants, inputs, outputs)


class _Message:
    """A protocol buffer's fields, by number: `numbers` are varints, and `parts` all others."""

    def __init__(self, data: memoryview) -> None:
        self.numbers: defaultdict[int, list[int]] = defaultdict(list)
        self.parts: defaultdict[int, list[memoryview]] = defaultdict(list)
        at, end = 0, len(data)
        while at < end:
            key, at = _varint(data, at)
            if (wire_type := key & 7) == _VARINT:
                value, at = _varint(data, at)
                self.numbers[key >> 3].append(value)
                continue
            if wire_type == _DELIMITED:
                size, at = _varint(data, at)
            else:
                size = 8 if wire_type == _FIXED_64 else 4
            self.parts[key >> 3].append(data[at : at + size])
            at += size

    def texts(self, field: int) -> list[str]:
        return [str(part, "utf-8") for part in self.parts[field]]

    def messages(self, field: int) -> list["_Message"]:
        return list(map(_Message, self.parts[field]))


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    if (value := data[at]) < 0x80:
        return value, at + 1
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 0x80:
            return value - (value >> 63 << 64), at


def _tensor(tensor: _Message, weights: bytes) -> np.ndarray:
    place = {entry.texts(1)[0]: entry.texts(2)[0] for entry in tensor.messages(13)}
    dtype = DTYPES.get(tensor.numbers[2][0])
    if not dtype or not (place or tensor.parts[9]):
        raise UnsupportedError("a tensor's type or encoding")
    if place:
        content = memoryview(weights)[int(place["offset"]) :][: int(place["length"])]
    else:
        content = tensor.parts[9][0]
    array = np.frombuffer(content, dtype).reshape(tensor.numbers[1])
    return array if array.flags.aligned else array.copy()


def _attribute(attribute: _Message, weights: bytes) -> Attribute:
    kind = attribute.numbers[20][0]
    if kind == _FLOAT:
        return float(struct.unpack("<f", attribute.parts[2][0])[0])
    if kind == _INT:
        return attribute.numbers[3][0]
    if kind == _TENSOR:
        return _tensor(attribute.messages(5)[0], weights)
    if kind == _INTS:
        return attribute.numbers[8]
    raise UnsupportedError(f"the attribute {attribute.texts(1)[0]}")
