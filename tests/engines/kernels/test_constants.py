"""A 3% error in any constant must fail, though rounding to int8 moves outputs about as much.

Rounding errors point every way, and a wrong constant's point one way. So each test asks torch where
a 3% change takes the outputs, and measures how much of the kernel's error lies along that line:
none if the kernel is right, and all of that change if it is 3% off.
"""

import copy
import re
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch

from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.conversion.quantise import load_as_floats
from raysrl.engines.graphs.reading import tensors_in
from raysrl.inference.cpu_engine import CpuEngine, relative_errors
from raysrl.models.architectures import blank_network
from raysrl.models.joint.kernels import RoleKernel, WordKernel
from raysrl.models.joint.tables import STORED_AS
from tests.engines.kernels.inputs import role_inputs, word_inputs

ERROR, MOST, DRAWS = 1.03, 0.5, 8
WINDOWS = range(31, 37)
ALL, LAST = slice(None), slice(-1, None)
# The tensors that a constant multiplies, and which of their columns.
WORD_GAINS = {
    "attention scale": (r"query\.(weight|bias)", ALL),
    "attention norm": (r"value\.(weight|bias)", ALL),
    "GELU input": (r"intermediate\.dense\.", ALL),
    "GELU output": (r"\d\.output\.dense\.weight", ALL),
    "piece scale": (r"word_embeddings", ALL),
    "layer norm": (r"LayerNorm\.weight", ALL),
    "last norm": (r"^norm\.weight", ALL),
    "dynamic scale": (r"^(features|kinds)\.weight", ALL),
}
ROLE_GAINS = {
    "steps_per_unit": (r"definitions\.vectors", ALL),
    "learned_gain": (r"definitions\.learned\.", ALL),
    "role_presence": (r"(role_summary|role_keys\.0)\.weight", LAST),
    "cell_gain": (r"state\.weight", None),
    "first cells": (r"0\.weight_ih", ALL),
    "later cells": (r"1\.weight_ih", ALL),
    "recurrence": (r"weight_hh", ALL),
    "context": (r"shift_and_gate\.weight", ALL),
    "positions": (r"positions", ALL),
    "definition scores": (r"numbered_tags", ALL),
    "tags": (r"^tags\.weight", ALL),
    "heads": (r"heads\.weight", ALL),
}


@pytest.fixture(scope="module")
def network(starter):
    network = blank_network(starter.spec).eval().requires_grad_(False)
    load_as_floats(network, safetensors.torch.load(starter.files[WEIGHTS]))
    definitions = network.roles.definitions
    definitions.vectors = definitions.vectors.float()
    return network


def run(stage, inputs):
    outputs = stage(**{name: torch.from_numpy(each) for name, each in inputs.items()})
    return [each.numpy() for each in outputs]


class Changes:
    """Where a 3% change of each gain takes a stage's outputs."""

    def __init__(self, stage, inputs, gains, cell_columns=None):
        self.inputs, self.outputs, self._changes = inputs, run(stage, inputs), {}
        for name, (pattern, columns) in gains.items():
            state = stage.state_dict()
            chosen = {key: state[key].clone() for key in state if re.search(pattern, key)}
            assert chosen, name
            for key in chosen:
                state[key][..., columns or cell_columns] *= ERROR
            self._changes[name] = self.difference(run(stage, inputs), self.outputs)
            stage.load_state_dict(chosen, strict=False)

    def difference(self, found, expected):
        """As one vector, in which each output counts by its spread."""
        each = zip(found, expected, self.outputs, strict=True)
        return np.concatenate([(ours - theirs).ravel() / base.std() for ours, theirs, base in each])

    def found_in(self, error):
        """The gains that this error shows to be off."""
        shares = {name: error @ each / (each @ each) for name, each in self._changes.items()}
        return {name: share for name, share in shares.items() if abs(share) > MOST}


@pytest.fixture(scope="module")
def words(starter, network):
    return Changes(network.words, word_inputs(starter.spec, WINDOWS), WORD_GAINS)


@pytest.fixture(scope="module")
def roles(starter, network, words):
    inputs = role_inputs(starter.spec, *words.outputs[:2], [8] * 64)
    # Each has its own predicate, and a sense with a learned part.
    inputs["predicates"] = np.arange(64)
    inputs["senses"] = np.flatnonzero(network.roles.definitions.learned_row)[::7][:64]
    cell_columns = slice(starter.spec.config.feature_width, None)
    return Changes(network.roles, inputs, ROLE_GAINS, cell_columns)


@pytest.fixture(scope="module")
def graph_outputs(starter):
    """The graph has the kernel's int8 weights, so the two differ less than torch and it would."""
    graph = CpuEngine(starter, None, 1)
    outputs = [graph.run("words", **word_inputs(starter.spec, [each])) for each in WINDOWS]
    return list(map(np.concatenate, zip(*outputs, strict=True)))


@pytest.fixture(scope="module")
def role_draws(starter, network, roles):
    """Tensors, and torch's outputs. Each draw's weights round differently, so that averages out."""
    draws, generator = [], torch.Generator().manual_seed(0)
    for _ in range(DRAWS):
        stage, tensors = copy.deepcopy(network.roles), tensors_in(starter.files[WEIGHTS])
        for name, weights in stage.named_parameters("roles"):
            if name in tensors:
                weights += (
                    0.05 * weights.abs().mean() * torch.randn(weights.shape, generator=generator)
                )
                tensors[name] = weights.numpy()
        draws.append((tensors, run(stage, roles.inputs)))
    return draws


def role_gains_off(spec, library, roles, draws):
    errors = [
        roles.difference(RoleKernel(spec, tensors, library)(roles.inputs), expected)
        for tensors, expected in draws
    ]
    return roles.found_in(np.mean(errors, 0))


def test_no_constant_of_the_word_stage_is_off(engine, words, graph_outputs):
    assert not words.found_in(words.difference(engine.run("words", **words.inputs), graph_outputs))


@pytest.mark.parametrize("factor", [ERROR, 1 / ERROR])
def test_an_attention_scale_that_is_off_is_noticed(starter, library, words, graph_outputs, factor):
    tensors = tensors_in(starter.files[WEIGHTS])
    for name in filter(re.compile(r"self\.query\.(weight_scale|bias)").search, tensors):
        tensors[name] = tensors[name] * np.float32(factor)
    found = WordKernel(starter.spec, tensors, library)(words.inputs)
    assert "attention scale" in words.found_in(words.difference(found, graph_outputs))


def test_no_constant_of_the_role_stage_is_off(starter, library, roles, role_draws):
    assert not role_gains_off(starter.spec, library, roles, role_draws)


@pytest.mark.parametrize("name", ["steps_per_unit", "learned_gain", "role_presence", "cell_gain"])
def test_a_role_constant_that_is_off_is_noticed(starter, library, roles, role_draws, name):
    constants = starter.spec.constants
    constants = constants._replace(**{name: ERROR * getattr(constants, name)})
    spec = replace(starter.spec, constants=constants)
    assert name in role_gains_off(spec, library, roles, role_draws)


@pytest.mark.parametrize("kept", [[1], [0, 1, 2], [0, 1, 2, 3, 4, 5, 6, 1, 0]])
def test_there_may_be_any_number_of_roles(starter, library, network, roles, kept):
    stage = copy.deepcopy(network.roles)
    weights, summary = stage.shift_and_gate.weight, stage.role_summary.out_features
    first = weights.shape[1] - summary * len(stage.numbered_tags)
    of_roles = weights[:, first:].unflatten(1, (-1, summary))[:, kept].flatten(1)
    weights.data = torch.cat([weights[:, :first], of_roles], 1)
    stage.numbered_tags = stage.numbered_tags[kept]
    stage.definitions.of_roles = stage.definitions.of_roles[:, kept]
    tensors = tensors_in(starter.files[WEIGHTS]) | {
        "roles.shift_and_gate.weight": weights.numpy(),
        "roles.numbered_tags": stage.numbered_tags.numpy(),
        f"{STORED_AS}of_roles": stage.definitions.of_roles.numpy(),
    }
    kernel = RoleKernel(starter.spec, tensors, library)
    errors = relative_errors(kernel(roles.inputs), run(stage, roles.inputs))
    assert np.less(errors, kernel.tolerances).all()
