"""Runs a graph in ONNX Runtime."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument

from raysrl.engines.conversion import WEIGHTS


class Session:
    """Runs a graph on the caller's thread. A batch per thread is faster than sharing one out."""

    def __init__(self, model: bytes, weights: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Planning memory per input shape does not pay when shapes hardly repeat.
        options.enable_mem_pattern = False
        self._weights = weights
        options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
        self._session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> Sequence[np.ndarray]:
        try:
            outputs: Sequence[np.ndarray] = self._session.run(None, dict(inputs))
        except (InvalidArgument, Fail) as error:
            raise ValueError(str(error)) from error
        return outputs
