"""Runs one build of the kernels on the edges of every tile and block: LIBRARY BUNDLE..."""

import sys

import numpy as np

from raysrl.engines.kernels.library import Library
from raysrl.inference.bundle import StoredBundle
from raysrl.inference.cpu_engine import CpuEngine
from raysrl.models.decoding.marginals import spans_by_kernel
from tests.engines.kernels.inputs import role_inputs, word_inputs


def exercise(library, address):
    bundle = StoredBundle.at(address).load()
    spec, engine = bundle.spec, CpuEngine(bundle, library, 1)
    assert list(engine.kernels) == ["words", "roles"]
    window = spec.config.window
    for lengths in ([2], [3], [2] * 300, [*range(2, 20), 33], [5] * 51 + [window], [window]):
        vectors, features, _ = engine.run("words", **word_inputs(spec, lengths))
    for lengths in ([1], [len(vectors)], [1] * 49, [*range(1, len(vectors) + 1)][:27]):
        outputs = engine.run("roles", **role_inputs(spec, vectors, features, lengths))
        assert all(np.isfinite(each).all() for each in outputs)


if __name__ == "__main__":
    library = Library("sanitised", sys.argv[1])
    for rows in range(8):
        library.multiply(np.ones((rows, 5)), np.ones((5, 80)))
    for roles in (0, 1, 3, 4, 7, 8, 15, 16, 43):
        scores = np.zeros((3, 9, 1 + 2 * roles))
        spans_by_kernel(library, scores, np.tri(3, 9, dtype=bool), np.zeros(3))
    for address in sys.argv[2:]:
        exercise(library, address)
    print("exercised", flush=True)
    # The sanitizer must stop this, or its silence above means nothing.
    ones = np.ones((64, 64), np.float32)
    library.call("multiply_floats", ones, 64, 64, ones, 64, ones[1:].copy())
