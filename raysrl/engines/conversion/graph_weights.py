"""ONNX graphs that read their large tensors from the bundle's one file of weights."""

from collections.abc import Mapping

import numpy as np
import onnx

from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.graphs.reading import read_header

_SMALLEST_SHARED_BYTES = 1024


def places_by_content(weights: bytes) -> dict[bytes, int]:
    """Where each sizeable tensor lies in a safetensors file."""
    return {
        weights[tensor.start : tensor.end]: tensor.start
        for tensor in read_header(weights).values()
        if tensor.end - tensor.start >= _SMALLEST_SHARED_BYTES
    }


def pointing_at(model: onnx.ModelProto, places: Mapping[bytes, int]) -> bytes:
    for tensor in model.graph.initializer:
        if tensor.raw_data in places:
            offset, size = places[tensor.raw_data], len(tensor.raw_data)
            onnx.external_data_helper.set_external_data(tensor, WEIGHTS, offset, size)
            tensor.ClearField("raw_data")
    return bytes(model.SerializeToString())


def with_tensors(
    graph: bytes, weights: bytes, changed: Mapping[str, np.ndarray]
) -> onnx.ModelProto:
    """The graph with its tensors inlined, some from `changed`, whose keys are `stage.tensor`."""
    model = onnx.load_from_string(graph)
    by_local_name = {name.partition(".")[2]: array for name, array in changed.items()}
    for tensor in model.graph.initializer:
        if tensor.name in by_local_name:
            tensor.CopyFrom(onnx.numpy_helper.from_array(by_local_name[tensor.name], tensor.name))
        elif place := {entry.key: entry.value for entry in tensor.external_data}:
            start = int(place["offset"])
            tensor.raw_data = weights[start : start + int(place["length"])]
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
    return model
