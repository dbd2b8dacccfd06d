"""Runs a bundle's int8 graphs on CPUs. Needs no torch."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from raysrl.inference.bundle import WEIGHTS, Bundle


class OnnxEngine:
    """Each call runs on its caller's thread: whole batches side by side beat split products."""

    name, device = "onnx", "cpu"
    batch_pieces, chunk_pieces, role_rows = 384, 1536, 768
    pads = False

    def __init__(self, bundle: Bundle, threads: int) -> None:
        self.threads = threads
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Planning memory per input shape does not pay when shapes hardly repeat.
        options.enable_mem_pattern = False
        self._weights = bundle.files[WEIGHTS]
        options.add_external_initializers_from_files_in_memory(
            [WEIGHTS], [self._weights], [len(self._weights)]
        )
        self._sessions = {
            stage: onnxruntime.InferenceSession(
                bundle.files[f"{stage}.onnx"], options, providers=["CPUExecutionProvider"]
            )
            for stage in bundle.spec.stages
        }

    def run(self, stage: str, **inputs: np.ndarray) -> Sequence[np.ndarray]:
        return self._sessions[stage].run(None, inputs)
