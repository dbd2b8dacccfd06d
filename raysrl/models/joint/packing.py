"""A bundle's tensors, laid out as the kernels read them.

Every array is padded to a shape that the model's settings give, so none is too short for the code.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from raysrl.annotation import KINDS, NUMBERED_ROLES
from raysrl.kernels import structures
from raysrl.models.joint.inputs import MARKS, MAX_OFFSET
from raysrl.models.joint.spec import JointSpec

_BLOCK, _LARGEST_WEIGHT, _SIGNED_ZERO = 16, 63, 128
_BERT_LIKE = ("bert", "roberta", "xlm-roberta")
# RoleStage multiplies its cells' outputs by this.
_CELL_GAIN = 3


def can_pack(spec: JointSpec) -> bool:
    encoder = spec.encoder
    return (
        encoder["model_type"] in _BERT_LIKE
        and encoder["hidden_act"] == "gelu"
        and encoder.get("position_embedding_type", "absolute") == "absolute"
        and not encoder.get("is_decoder")
        and encoder["hidden_size"] % (_BLOCK * encoder["num_attention_heads"]) == 0
        and spec.config.cell == "lstm"
    )


def whole_blocks(size: int) -> int:
    return math.ceil(size / _BLOCK) * _BLOCK


def padded(array: np.ndarray, *shape: int, dtype: Any = np.float32) -> np.ndarray:
    """A copy with zeros after each axis, that starts on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + size].view(dtype).reshape(shape)
    copy[tuple(map(slice, array.shape))] = array
    return copy


class Packer:
    def __init__(self, spec: JointSpec, tensors: Mapping[str, np.ndarray]) -> None:
        self._spec, self._tensors = spec, tensors
        self._width: int = spec.encoder["hidden_size"]
        self._features = whole_blocks(spec.config.feature_width)
        self._cell = whole_blocks(spec.config.width)

    def word_stage(self) -> structures.WordStage:
        encoder, width, tables = self._spec.encoder, self._width, "words.encoder.embeddings"
        first_place = 0 if encoder["model_type"] == "bert" else encoder["pad_token_id"] + 1
        window, pieces = self._spec.config.window, encoder["vocab_size"]
        places = self._tensors[f"{tables}.position_embeddings.weight"][first_place:][:window]
        places = places + self._tensors[f"{tables}.token_type_embeddings.weight"][0]
        layers = list(map(self._encoder_layer, range(encoder["num_hidden_layers"])))
        return structures.WordStage(
            width=width,
            heads=encoder["num_attention_heads"],
            layer_count=len(layers),
            widest=max(layer.narrow.inputs for layer in layers),
            kind_count=1 + len(KINDS),
            pieces=padded(
                self._tensors[f"{tables}.word_embeddings.weight"], pieces, width, dtype=np.int8
            ),
            piece_scales=padded(self._tensors[f"{tables}.word_embeddings.row_scale"], pieces, 1),
            places=padded(places, window, width),
            layers=layers,
            embedded=self._norm(f"{tables}.LayerNorm", encoder["layer_norm_eps"]),
            picked=self._norm("words.norm", 1e-5),
            features=_rounded(*self.floats("words.features"), width, self._features),
            kinds=_rounded(*self.floats("words.kinds"), width, _BLOCK),
        )

    def role_stage(self) -> structures.RoleStage:
        config, width, features = self._spec.config, self._width, self._features
        tag_count = 1 + 2 * len(self._spec.labels.roles)
        outputs = whole_blocks(tag_count + 1)
        context, shifts = (
            _spread(each, 2, features) for each in self.floats("roles.shift_and_gate")
        )
        state, state_biases = self.floats("roles.state")
        from_inputs, from_cells = np.split(state, [config.feature_width], 1)
        from_cells = _CELL_GAIN * _spread(from_cells.T, 2, self._cell).T
        scorers = zip(self.floats("roles.tags"), self.floats("roles.heads"), strict=True)
        tags, tag_biases = map(np.concatenate, scorers)
        lexical = whole_blocks(context.shape[1] - width)
        positions = self._tensors["roles.positions.weight"]
        return structures.RoleStage(
            layer_count=config.layers,
            tag_count=tag_count,
            positions=padded(positions, (2 * MAX_OFFSET + 1) * MARKS, features),
            numbered_tags=padded(
                self._tensors["roles.numbered_tags"], len(NUMBERED_ROLES), outputs
            ),
            cells=[
                self._lstm(f"roles.{way}.{layer}", layer)
                for layer in range(config.layers)
                for way in ("rightward", "leftward")
            ],
            from_vector=_rounded(context[:, :width], shifts, width, 2 * features),
            from_sense=_rounded(context[:, width:], 0 * shifts, lexical, 2 * features),
            from_inputs=_rounded(from_inputs, state_biases, features, features),
            from_cells=_rounded(from_cells, 0 * state_biases, 2 * self._cell, features),
            tags=_rounded(tags, tag_biases, features, outputs),
        )

    def perceptron(self, name: str) -> structures.Perceptron:
        first, second = self.floats(f"{name}.0"), self.floats(f"{name}.3")
        hidden, inputs, outputs = map(whole_blocks, (*first[0].shape, len(second[0])))
        return structures.Perceptron(
            hidden=_rounded(*first, inputs, hidden), output=_rounded(*second, hidden, outputs)
        )

    def floats(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        return self._tensors[f"{layer}.weight"], self._tensors[f"{layer}.bias"]

    def _encoder_layer(self, index: int) -> structures.EncoderLayer:
        name, width = f"words.encoder.encoder.layer.{index}", self._width
        wide = whole_blocks(len(self._tensors[f"{name}.intermediate.dense.bias"]))
        epsilon = self._spec.encoder["layer_norm_eps"]
        return structures.EncoderLayer(
            **{
                part: self._stored(f"{name}.attention.self.{part}", width, width)
                for part in ("query", "key", "value")
            },
            mix=self._stored(f"{name}.attention.output.dense", width, width),
            widen=self._stored(f"{name}.intermediate.dense", width, wide),
            narrow=self._stored(f"{name}.output.dense", wide, width),
            mixed=self._norm(f"{name}.attention.output.LayerNorm", epsilon),
            narrowed=self._norm(f"{name}.output.LayerNorm", epsilon),
        )

    def _stored(self, name: str, inputs: int, outputs: int) -> structures.Linear:
        """A layer that export quantised, with fixed scales for its inputs."""
        steps, biases = self.floats(name)
        scales, zero = self._tensors[f"{name}.weight_scale"], self._tensors[f"{name}.input_zero"]
        input_scales = padded(self._tensors[f"{name}.input_scale"], inputs)
        return _linear(steps, scales, biases, int(zero), inputs, outputs, input_scales)

    def _norm(self, name: str, epsilon: float) -> structures.Norm:
        weights, biases = (padded(each, self._width) for each in self.floats(name))
        return structures.Norm(weights=weights, biases=biases, epsilon=epsilon)

    def _lstm(self, name: str, layer: int) -> structures.Cell:
        size = self._cell
        weights, recurrent, biases, more_biases = (
            _spread(self._tensors[f"{name}.{part}_l0"], 4, size)
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        if layer:
            weights = _spread(weights.T, 2, size).T
        return structures.Cell(
            input=_rounded(weights, biases, 2 * size if layer else self._features, 4 * size),
            recurrent=_rounded(recurrent, more_biases, size, 4 * size),
        )


def _spread(array: np.ndarray, parts: int, size: int) -> np.ndarray:
    """Pad each of the first axis's equal parts to `size`."""
    rest = array.shape[1:]
    return padded(array.reshape(parts, -1, *rest), parts, size, *rest).reshape(-1, *rest)


def _rounded(
    weights: np.ndarray, biases: np.ndarray, inputs: int, outputs: int
) -> structures.Linear:
    """A layer stored as [outputs, inputs] floats. Each row of its input gets its own scale."""
    scales = np.maximum(np.abs(weights).max(1), 1e-12) / _LARGEST_WEIGHT
    return _linear(np.rint(weights.T / scales), scales, biases, _SIGNED_ZERO, inputs, outputs, None)


def _linear(
    steps: np.ndarray,
    scales: np.ndarray,
    biases: np.ndarray,
    zero: int,
    inputs: int,
    outputs: int,
    input_scales: np.ndarray | None,
) -> structures.Linear:
    steps = padded(steps, inputs, outputs, dtype=np.int8)
    blocks = steps.reshape(inputs // 4, 4, outputs // _BLOCK, _BLOCK).transpose(2, 0, 3, 1)
    return structures.Linear(
        inputs=inputs,
        outputs=outputs,
        input_zero=zero,
        weights=padded(blocks, *blocks.shape, dtype=np.int8),
        offsets=padded(-zero * steps.sum(0, np.int32), outputs, dtype=np.int32),
        scales=padded(scales, outputs),
        biases=padded(biases, outputs),
        input_scales=input_scales,
    )
