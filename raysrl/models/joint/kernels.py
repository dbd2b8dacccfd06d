"""The kernels that offer to run `joint`'s word and role stages. They check each index first."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from raysrl.engines.kernels import structures
from raysrl.engines.kernels.contract import BatchSizes, Claims
from raysrl.engines.kernels.layout import padded
from raysrl.engines.kernels.library import Library
from raysrl.models.engine import mirror_of
from raysrl.models.joint.arguments import RoleScores
from raysrl.models.joint.packing import pack_roles, pack_words, position_count
from raysrl.models.joint.predicates import WordTable
from raysrl.models.joint.spec import JointSpec
from raysrl.models.joint.tables import STORED_AS

Tensors = Mapping[str, np.ndarray]


def joint_kernels(spec: JointSpec, tensors: Tensors, library: Library) -> Claims:
    return {
        "words": partial(WordKernel, spec, tensors, library),
        "roles": partial(RoleKernel, spec, tensors, library),
    }


class WordKernel:
    """Runs the encoder in C. It accepts padded windows with a `mask`, and skips the padding."""

    def __init__(self, spec: JointSpec, tensors: Tensors, library: Library) -> None:
        self._spec, self._library, self._stage = spec, library, pack_words(spec, tensors)
        self._kind_count = len(tensors["words.kinds.bias"])
        # The graph and the kernel round a few values to different int8 steps in every layer.
        # The tolerance is about three times the error that results.
        self.tolerances = [0.05 * max(4, self._stage.layer_count) ** 0.5] * 3

    def probe(self) -> dict[str, np.ndarray]:
        length = min(12, self._spec.config.window)
        ids = _scattered(self._spec.encoder["vocab_size"], 1, length)
        return {"ids": ids, "picks": np.arange(1, length)}

    def suited(self, sizes: BatchSizes) -> BatchSizes:
        return sizes._replace(batch_pieces=8192, chunk_pieces=3072, pads=True)

    def __call__(self, inputs: Tensors) -> WordTable:
        stage, ids = self._stage, _indices(inputs["ids"], self._spec.encoder["vocab_size"])
        windows, longest = ids.shape
        mask, picks = inputs.get("mask"), _indices(inputs["picks"], ids.size)
        lengths = np.full(windows, longest) if mask is None else np.count_nonzero(mask, 1)
        if longest > self._spec.config.window or lengths.shape != (windows,):
            raise ValueError("windows must fit the model, and their mask")
        if not 0 < lengths.min() <= lengths.max() <= longest:
            raise ValueError("windows must fit their mask, and none may be empty")
        if (np.diff(picks) <= 0).any() or (picks % longest >= lengths[picks // longest]).any():
            raise ValueError("picks must rise, and lie within their windows")
        vectors, features, kinds = (
            np.empty((len(picks), width), np.float32)
            for width in (stage.width, stage.features.outputs, stage.kinds.outputs)
        )
        arguments = (ids, lengths, windows, longest, picks, len(picks), vectors, features, kinds)
        self._library.call("run_words", stage, *arguments)
        features = features[:, : self._spec.config.feature_width]
        return WordTable(vectors, features, kinds[:, : self._kind_count])


class RoleKernel:
    """Runs the role stage in C. It gives zeros where a query is padded."""

    # The graph is in float32, and the kernel in int8. The head score is one sum, so it is noisiest.
    tolerances = (0.03, 0.15, 0.05)

    def __init__(self, spec: JointSpec, tensors: Tensors, library: Library) -> None:
        self._spec, self._library, self._stage = spec, library, pack_roles(spec, tensors)
        self._learned_row = tensors[f"{STORED_AS}learned_row"]

    def probe(self) -> dict[str, np.ndarray]:
        count, length, spec = 4, 8, self._spec
        senses = _scattered(len(self._learned_row), count)
        senses[0] = self._learned_row.argmax()
        return {
            "vectors": _noise(count, spec.encoder["hidden_size"]),
            "features": _noise(count * length, spec.config.feature_width),
            "predicates": np.arange(count),
            "senses": senses,
            "rows": np.arange(count * length).reshape(count, length),
            "positions": _scattered(position_count(spec), count, length),
            "mirror": mirror_of(np.full(count, length)),
        }

    def suited(self, sizes: BatchSizes) -> BatchSizes:
        return sizes._replace(role_rows=8192)

    def __call__(self, inputs: Tensors) -> RoleScores:
        stage, (count, longest) = self._stage, inputs["rows"].shape
        vectors = _floats(inputs["vectors"], stage.from_vector.inputs)
        features = _floats(inputs["features"], stage.width)
        # A query's first word is mirrored to its last.
        lengths = _indices(inputs["mirror"][0].reshape(count) // count, longest) + 1
        queries = structures.Queries(
            count=count,
            longest=longest,
            vectors=vectors,
            features=features,
            order=np.argsort(-lengths, kind="stable"),
            lengths=lengths,
            predicates=_indices(inputs["predicates"].reshape(count), len(vectors)),
            senses=_indices(inputs["senses"].reshape(count), len(self._learned_row)),
            rows=_indices(inputs["rows"], len(features)),
            positions=_indices(
                inputs["positions"].reshape(count, longest), position_count(self._spec)
            ),
        )
        tags, heads, states = (
            np.empty((count, longest, *width), np.float32)
            for width in ([stage.tag_count], [], [stage.width])
        )
        self._library.call("run_roles", stage, queries, tags, heads, states)
        return RoleScores(tags, heads, states[..., : self._spec.config.feature_width])


def _scattered(limit: int, *shape: int) -> np.ndarray:
    """Whole numbers below `limit` that look random, and are the same on every machine."""
    mixed = np.arange(1, np.prod(shape) + 1) ** 2 * 2_654_435_761 % 1_000_003
    return (mixed % limit).reshape(shape)


def _noise(*shape: int) -> np.ndarray:
    return (_scattered(2001, *shape) / 1000 - 1).astype(np.float32)


def _floats(array: np.ndarray, width: int) -> np.ndarray:
    if array.shape[1:] == (width,):
        return np.ascontiguousarray(array, np.float32)
    return padded(array, len(array), width)


def _indices(array: np.ndarray, limit: int) -> np.ndarray:
    if array.size and not 0 <= array.min() <= array.max() < limit:
        raise IndexError(f"an index lies outside its table of {limit}")
    return np.ascontiguousarray(array, np.int64)
