"""Checks that every engine gives a bundle's labels."""

import pytest

from raysrl.corpus.splits import load_split
from raysrl.inference.kernel_engine import KernelEngine, kernels_for
from raysrl.inference.onnx_engine import OnnxEngine
from raysrl.inference.torch_engine import TorchEngine
from raysrl.kernels.builds import INSTRUCTION_SETS
from raysrl.kernels.structures import load_library
from raysrl.models.architectures import predictor_for


def as_on_a_gpu(bundle):
    engine = TorchEngine.from_bundle(bundle, "cpu")
    engine.bf16, engine.threads, engine.chunk_pieces = True, 2, 200
    return engine


def cpu_engines(bundle):
    usable = filter(load_library, INSTRUCTION_SETS) if kernels_for(bundle) else ()
    return [OnnxEngine(bundle, 1), *(KernelEngine(bundle, each, 1) for each in usable)]


def assert_engines_agree(bundle):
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
            *cpu_engines(bundle),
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
