"""Runs `joint` with our own kernels. Each stage does what its module in `network.py` does."""

import threading
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from raysrl.inference.bundle import WEIGHTS, Bundle
from raysrl.kernels import structures
from raysrl.kernels.builds import INSTRUCTION_SETS
from raysrl.kernels.structures import call
from raysrl.models.joint.inputs import MARKS, MAX_OFFSET
from raysrl.models.joint.packing import Packer, can_pack, padded
from raysrl.models.joint.spec import JointSpec
from raysrl.models.joint.tables import EXISTS, LEARNED_GAIN, STEPS_PER_UNIT, STORED_AS


def kernels_for(bundle: Bundle) -> str | None:
    """The instruction set of the fastest build that can run this model on this CPU."""
    if not isinstance(bundle.spec, JointSpec) or not can_pack(bundle.spec):
        return None
    return next(filter(structures.load_library, INSTRUCTION_SETS), None)


class KernelEngine:
    """Each call runs on its caller's thread. Padding costs nothing, as it is never read."""

    batch_pieces, chunk_pieces, role_rows = 3072, 3072, 2048
    device = "cpu"
    pads = True

    def __init__(self, bundle: Bundle, instruction_set: str, threads: int) -> None:
        spec, library = bundle.spec, structures.load_library(instruction_set)
        assert library and isinstance(spec, JointSpec), "`kernels_for` chose it"
        self.name, self.threads = instruction_set, threads
        self._library, self._spec = library, spec
        tensors = safetensors.numpy.load(bundle.files[WEIGHTS])
        packer = Packer(spec, tensors)
        self._word_stage, self._role_stage = packer.word_stage(), packer.role_stage()
        self._query, self._rater, self._role_keys = map(
            packer.perceptron, ("senses.query", "proto_roles.layers", "roles.role_keys")
        )
        self._role_summary = packer.floats("roles.role_summary")
        self._definitions, self._of_sense, self._of_roles, self._learned_row, self._learned = (
            tensors[STORED_AS + name]
            for name in ("vectors", "of_sense", "of_roles", "learned_row", "learned.weight")
        )
        # What the role stage makes of a sense alone. Rows are taken in turn as senses are met, so
        # that the rest of these large tables is never touched.
        senses, stage = len(self._of_sense), self._role_stage
        self._row_of, self._meeting = np.full(senses, -1), threading.Lock()
        self._lexical = np.zeros((senses, stage.from_sense.inputs), np.float32)
        self._keys = np.zeros((senses, self._of_roles.shape[1], stage.tags.inputs), np.float32)

    def run(self, stage: str, **inputs: np.ndarray) -> Sequence[np.ndarray]:
        outputs: Sequence[np.ndarray] = getattr(self, f"_{stage}")(**inputs)
        return outputs

    def _words(
        self, ids: np.ndarray, picks: np.ndarray, mask: np.ndarray | None = None
    ) -> Sequence[np.ndarray]:
        stage, (windows, longest) = self._word_stage, ids.shape
        lengths = np.full(windows, longest) if mask is None else mask.sum(1)
        ids = _indices(ids, self._spec.encoder["vocab_size"])
        picks = _indices(picks, ids.size)
        is_in_order = (np.diff(picks) > 0).all() and (
            picks % longest < lengths[picks // longest]
        ).all()
        if longest > self._spec.config.window or not is_in_order:
            raise ValueError("windows must fit the model, and picks must rise within them")
        vectors, features, kinds = (
            np.empty((len(picks), width), np.float32)
            for width in (stage.width, stage.features.outputs, stage.kinds.outputs)
        )
        arguments = (ids, lengths, windows, longest, picks, len(picks), vectors, features, kinds)
        call(self._library.run_words, stage, *arguments)
        return vectors, features, kinds[:, : stage.kind_count]

    def _senses(
        self, vectors: np.ndarray, owners: np.ndarray, senses: np.ndarray, features: np.ndarray
    ) -> Sequence[np.ndarray]:
        scale = self._spec.config.definition_width**-0.5
        keys = np.concatenate([self._sense_vectors(senses) * scale, features], 1)
        queries = self._through(self._query, vectors)[owners, : keys.shape[1]]
        return ((queries * keys).sum(1),)

    def _roles(
        self,
        vectors: np.ndarray,
        features: np.ndarray,
        predicates: np.ndarray,
        senses: np.ndarray,
        rows: np.ndarray,
        positions: np.ndarray,
        mirror: np.ndarray,
    ) -> Sequence[np.ndarray]:
        stage, (count, longest) = self._role_stage, rows.shape
        with self._meeting:
            if len(unmet := senses[self._row_of[senses] < 0]):
                self._meet(np.unique(unmet))
        queries = structures.Queries(
            count=count,
            longest=longest,
            features=_floats(features, len(features), stage.from_inputs.inputs),
            vectors=_floats(vectors[predicates], count, stage.from_vector.inputs),
            lexical=self._lexical[self._row_of[senses.reshape(count)]],
            keys=self._keys[self._row_of[senses]],
            lengths=(rows[:, -1] - rows[:, 0] + 1).astype(np.int64),
            rows=_indices(rows, len(features)),
            positions=_indices(positions.reshape(rows.shape), (2 * MAX_OFFSET + 1) * MARKS),
        )
        tags, heads, states = (
            np.empty((count, longest, *width), np.float32)
            for width in ([stage.tag_count], [], [stage.tags.inputs])
        )
        call(self._library.run_roles, stage, queries, tags, heads, states)
        return tags, heads, states[..., : self._spec.config.feature_width]

    def _proto_roles(
        self, predicates: np.ndarray, heads: np.ndarray, states: np.ndarray
    ) -> Sequence[np.ndarray]:
        count = max(1, len(self._spec.labels.properties))
        outputs = self._through(self._rater, np.concatenate([predicates, heads, states], 1))
        return outputs[:, :count], 3 + 2 * np.tanh(outputs[:, count : 2 * count] / 2)

    def _meet(self, senses: np.ndarray) -> None:
        taken = self._row_of.max() + 1 + np.arange(len(senses))
        rows = self._of_roles[senses]
        roles = np.concatenate(
            [self._definitions[rows] / STEPS_PER_UNIT, EXISTS * (rows > 0)[..., None]],
            axis=2,
            dtype=np.float32,
        )
        weights, biases = self._role_summary
        # Unlike `@`, einsum starts no threads, and sums each row the same way in any company.
        summary = np.maximum(np.einsum("srd,od->sro", roles, weights) + biases, 0)
        lexical = np.concatenate([self._sense_vectors(senses), summary.reshape(len(senses), -1)], 1)
        self._lexical[taken, : lexical.shape[1]] = lexical
        keys = self._through(self._role_keys, roles.reshape(rows.size, -1))
        self._keys[taken] = keys.reshape(*rows.shape, -1)
        self._row_of[senses] = taken

    def _sense_vectors(self, senses: np.ndarray) -> np.ndarray:
        fixed = self._definitions[self._of_sense[senses]] / np.float32(STEPS_PER_UNIT)
        vectors: np.ndarray = fixed + LEARNED_GAIN * self._learned[self._learned_row[senses]]
        return vectors

    def _through(self, layers: structures.Perceptron, inputs: np.ndarray) -> np.ndarray:
        inputs = _floats(inputs, len(inputs), layers.hidden.inputs)
        outputs = np.empty((len(inputs), layers.output.outputs), np.float32)
        call(self._library.run_perceptron, layers, inputs, len(inputs), outputs)
        return outputs


def _floats(array: np.ndarray, rows: int, width: int) -> np.ndarray:
    if array.shape == (rows, width):
        return np.ascontiguousarray(array, np.float32)
    return padded(array, rows, width)


def _indices(array: np.ndarray, limit: int) -> np.ndarray:
    if array.size and not 0 <= array.min() <= array.max() < limit:
        raise IndexError(f"an index lies outside its table of {limit}")
    return np.ascontiguousarray(array, np.int64)
