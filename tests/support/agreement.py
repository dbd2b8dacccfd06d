"""Checks that every engine gives a bundle's labels."""

import pytest

from raysrl.annotations.corpus.splits import load_split
from raysrl.engines.kernels.builds import INSTRUCTION_SETS
from raysrl.engines.kernels.library import load_library
from raysrl.inference.cpu_engine import CpuEngine
from raysrl.inference.torch_engine import TorchEngine
from raysrl.models.architectures import predictor_for


def as_on_a_gpu(bundle):
    engine = TorchEngine.from_bundle(bundle, "cpu")
    engine.bf16, engine.threads, engine.chunk_pieces = True, 2, 200
    return engine


def cpu_engines(bundle, on_kernels=True):
    libraries = [None, *filter(None, map(load_library, INSTRUCTION_SETS))]
    engines = [CpuEngine(bundle, library, 1) for library in libraries]
    assert all(("words" in engine.kernels) == on_kernels for engine in engines[1:])
    return engines


def assert_engines_agree(bundle, on_kernels=True):
    sentences = [gold.sentence for gold in load_split("toy:dev")]
    expected, *others = (
        [
            frame
            for each in predictor_for(bundle.spec, engine).predict(sentences)
            for frame in each.frames
        ]
        for engine in (
            TorchEngine.from_bundle(bundle, "cpu"),
            as_on_a_gpu(bundle),
            *cpu_engines(bundle, on_kernels),
        )
    )
    assert len(expected) > 50
    for found in others:
        for first, second in zip(found, expected, strict=True):
            assert first.sense == second.sense
            assert [(a.role, a.text) for a in first.arguments] == [
                (a.role, a.text) for a in second.arguments
            ]
            assert first.score == pytest.approx(second.score, abs=0.02)
