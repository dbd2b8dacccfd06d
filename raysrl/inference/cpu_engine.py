"""Runs a bundle's stages on a CPU: each from its graph, unless a kernel claims it and agrees."""

import logging
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.graphs.interpreter import Interpreter
from raysrl.engines.graphs.reading import UnsupportedError, read_graph, tensors_in
from raysrl.engines.kernels.contract import BatchSizes, Kernel
from raysrl.engines.kernels.library import Library, fastest_library
from raysrl.inference.bundle import Bundle
from raysrl.models.architectures import architecture_of

_log = logging.getLogger(__name__)

Runner = Callable[[Mapping[str, np.ndarray]], Sequence[np.ndarray]]


def cpu_engine(bundle: Bundle, threads: int) -> "CpuEngine":
    return CpuEngine(bundle, fastest_library(), threads)


class CpuEngine:
    """Runs each stage on its caller's thread. With no library, ONNX Runtime runs them all.

    `name` says what runs the first stage, the encoder. `kernels` has the stages that run in C.
    """

    device, precision = "cpu", "int8"

    def __init__(self, bundle: Bundle, library: Library | None, threads: int) -> None:
        spec, offer = bundle.spec, architecture_of(bundle.spec).kernels
        self.name, self.threads = "onnx", threads
        self.kernels: dict[str, Kernel] = {}
        self._runners: dict[str, Runner] = {}
        sizes = BatchSizes()
        if library and offer:
            claims = offer(spec, tensors_in(bundle.files[WEIGHTS]), library)
            for stage in spec.stages:
                if stage not in claims:
                    # Stages without a kernel run in NumPy.
                    self._runners[stage] = _numpy_runner(bundle, stage, library)
                elif kernel := _verified(claims[stage], bundle, stage, library):
                    self._runners[stage] = self.kernels[stage] = kernel
                    sizes = kernel.suited(sizes)
            if spec.stages[0] in self.kernels:
                self.name = library.instruction_set
        for stage in spec.stages:
            if stage not in self._runners:
                self._runners[stage] = _session(bundle, stage)
        self.batch_pieces, self.chunk_pieces, self.role_rows, self.pads = sizes

    def run(self, stage: str, **inputs: np.ndarray) -> Sequence[np.ndarray]:
        return self._runners[stage](inputs)


def _verified(
    claim: Callable[[], Kernel], bundle: Bundle, stage: str, library: Library
) -> Kernel | None:
    """The claimed kernel, if it agrees with the stage's graph on its probe."""
    try:
        kernel = claim()
        probe = kernel.probe()
        # A graph that wants other inputs, or other shapes, raises one of these errors too.
        errors = relative_errors(kernel(probe), _numpy_runner(bundle, stage, library)(probe))
    except (LookupError, ValueError) as reason:
        _log.info("The stage %s runs from its graph: %r", stage, reason)
        return None
    if np.less_equal(errors, kernel.tolerances).all():
        return kernel
    _log.info("The stage %s runs from its graph: its kernel's errors are %s", stage, errors)
    return None


def relative_errors(found: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> list[float]:
    if [output.shape for output in found] != [output.shape for output in expected]:
        raise ValueError("the graph has other outputs than the kernel")
    return [
        float(np.sqrt(np.square(output - wanted).sum() / (np.square(wanted).sum() + 1e-12)))
        for output, wanted in zip(found, expected, strict=True)
    ]


def _numpy_runner(bundle: Bundle, stage: str, library: Library) -> Runner:
    """Runs a stage's graph in NumPy if it can, since raysrl-lite may lack ONNX Runtime."""
    try:
        graph = read_graph(bundle.files[f"{stage}.onnx"], bundle.files[WEIGHTS])
        return Interpreter(graph, library.multiply)
    except UnsupportedError:
        return _session(bundle, stage)


def _session(bundle: Bundle, stage: str) -> Runner:
    from raysrl.engines.graphs.session import Session

    return Session(bundle.files[f"{stage}.onnx"], bundle.files[WEIGHTS])
