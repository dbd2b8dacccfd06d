"""The tensors of the word and role stages, as the kernels' structs.

Every array is padded to a shape that the struct's sizes give, so none is too short for the code.
Weights that do not fit raise LookupError or ValueError.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import DTypeLike

from raysrl.engines.kernels import structures
from raysrl.engines.kernels.layout import (
    BLOCK,
    SIGNED_STEPS,
    linear,
    padded,
    rounded_linear,
    spread,
    whole_blocks,
)
from raysrl.models.joint.inputs import MARKS
from raysrl.models.joint.spec import JointSpec
from raysrl.models.joint.tables import STORED_AS

_BERT_LIKE = ("bert", "roberta", "xlm-roberta")
_LAYER_NORM_EPSILON = 1e-5
# The bias of an output that only pads a row, which a softmax must ignore.
_NEVER = -1e30


class _Reader:
    """Notes which tensors were read, since one that a kernel ignores means a changed layer."""

    def __init__(self, tensors: Mapping[str, np.ndarray]) -> None:
        self._tensors, self._unread = tensors, set(tensors)

    def __getitem__(self, name: str) -> np.ndarray:
        self._unread.discard(name)
        return self._tensors[name]

    def layer(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def table(self, name: str, dtype: DTypeLike, *shape: int) -> np.ndarray:
        """A large tensor, which the kernels read where it lies."""
        table = self[name]
        if table.shape != shape or table.dtype != dtype:
            raise ValueError(f"{name} is {table.dtype} {table.shape}")
        return table

    def check_all_read(self, prefix: str, but: tuple[str, ...] = ()) -> None:
        unread = [n for n in self._unread if n.startswith(prefix) and not n.startswith(but)]
        if unread:
            raise ValueError(f"no kernel reads {min(unread)}")


def pack_words(spec: JointSpec, tensors: Mapping[str, np.ndarray]) -> structures.WordStage:
    encoder, read, tables = spec.encoder, _Reader(tensors), "words.encoder.embeddings"
    width, heads, pieces = (
        encoder[name] for name in ("hidden_size", "num_attention_heads", "vocab_size")
    )
    if (
        encoder["model_type"] not in _BERT_LIKE
        or encoder["hidden_act"] != "gelu"
        or encoder.get("position_embedding_type", "absolute") != "absolute"
        or encoder.get("is_decoder")
        or width % (BLOCK * heads)
    ):
        raise ValueError("the kernel runs encoders like BERT only")
    first_position = 0 if encoder["model_type"] == "bert" else encoder["pad_token_id"] + 1
    window, epsilon = spec.config.window, encoder["layer_norm_eps"]
    positions = read[f"{tables}.position_embeddings.weight"][first_position:][:window]
    layers = [
        _encoder_layer(read, f"words.encoder.encoder.layer.{index}", width, width // heads, epsilon)
        for index in range(encoder["num_hidden_layers"])
    ]
    kinds, kind_biases = read.layer("words.kinds")
    outputs = whole_blocks(len(kinds))
    stage = structures.WordStage(
        width=width,
        heads=heads,
        layer_count=len(layers),
        widest=max(layer.narrow.inputs for layer in layers),
        pieces=read.table(f"{tables}.word_embeddings.weight", np.int8, pieces, width),
        piece_scales=padded(read[f"{tables}.word_embeddings.row_scale"], pieces, 1),
        positions=padded(
            positions + read[f"{tables}.token_type_embeddings.weight"][0], window, width
        ),
        layers=layers,
        embedded=_norm(read, f"{tables}.LayerNorm", width, epsilon),
        picked=_norm(read, "words.norm", width, _LAYER_NORM_EPSILON),
        features=rounded_linear(
            *read.layer("words.features"), width, whole_blocks(spec.config.feature_width)
        ),
        kinds=rounded_linear(kinds, _for_softmax(kind_biases, outputs), width, outputs),
    )
    read.check_all_read("words.", but=(tables, "words.encoder.pooler"))
    return stage


def _encoder_layer(
    read: _Reader, name: str, width: int, head_size: int, epsilon: float
) -> structures.EncoderLayer:
    def quantised(part: str, inputs: int, outputs: int) -> structures.Linear:
        steps, biases = read.layer(layer := f"{name}.{part}")
        scales, zero = read[f"{layer}.weight_scale"], int(read[f"{layer}.input_zero"])
        return linear(steps, scales, biases, zero, inputs, outputs, read[f"{layer}.input_scale"])

    wide = whole_blocks(len(read[f"{name}.intermediate.dense.bias"]))
    attended = len(read[f"{name}.attention.self.query.bias"])
    if not 0 < attended <= width or attended % head_size:
        raise ValueError(f"{name} has no whole number of heads")
    return structures.EncoderLayer(
        projections=tuple(
            quantised(f"attention.self.{part}", width, attended)
            for part in ("query", "key", "value")
        ),
        mix=quantised("attention.output.dense", attended, width),
        widen=quantised("intermediate.dense", width, wide),
        narrow=quantised("output.dense", wide, width),
        mixed=_norm(read, f"{name}.attention.output.LayerNorm", width, epsilon),
        narrowed=_norm(read, f"{name}.output.LayerNorm", width, epsilon),
    )


def _norm(read: _Reader, name: str, width: int, epsilon: float) -> structures.Norm:
    weights, biases = (padded(tensor, width) for tensor in read.layer(name))
    return structures.Norm(weights=weights, biases=biases, epsilon=epsilon)


def _for_softmax(biases: np.ndarray, outputs: int) -> np.ndarray:
    return np.concatenate([biases, np.full(outputs - len(biases), _NEVER)])


def pack_roles(spec: JointSpec, tensors: Mapping[str, np.ndarray]) -> structures.RoleStage:
    config, constants, read = spec.config, spec.constants, _Reader(tensors)
    if config.cell != "lstm" or not config.layers or config.marked_layers:
        raise ValueError("the kernel runs an LSTM only")
    definitions = _definitions(spec, read)
    word_width, definition, roles = (
        spec.encoder["hidden_size"],
        definitions.width,
        definitions.role_count,
    )
    width, size = whole_blocks(config.feature_width), whole_blocks(config.width)

    def of_role_bytes(name: str) -> structures.Linear:
        """A layer that reads a role's int8 vector as it is stored, and then its presence."""
        weights, biases = read.layer(name)
        units = [1 / constants.steps_per_unit] * definition
        units.append(constants.role_presence / SIGNED_STEPS)
        return rounded_linear(
            weights * units, biases, whole_blocks(definition + 1), whole_blocks(len(biases))
        )

    summary, key_hidden = map(of_role_bytes, ("roles.role_summary", "roles.role_keys.0"))
    context, shifts = (spread(tensor, 2, width) for tensor in read.layer("roles.shift_and_gate"))
    from_vector, from_sense, from_roles = np.split(
        context, [word_width, word_width + definition], 1
    )
    from_roles = spread(from_roles.T, roles, summary.outputs).T
    state, state_biases = read.layer("roles.state")
    from_inputs, from_cells = np.split(state, [config.feature_width], 1)
    from_cells = constants.cell_gain / SIGNED_STEPS * spread(from_cells.T, 2, size).T

    (tags, tag_biases), (head, head_bias) = read.layer("roles.tags"), read.layer("roles.heads")
    outputs = whole_blocks(len(tags) + 1)
    scorers, scorer_biases = padded(tags, outputs, width), _for_softmax(tag_biases, outputs)
    scorers[-1:], scorer_biases[-1:] = padded(head, 1, width), head_bias
    positions = read.table(
        "roles.positions.weight", np.float32, position_count(spec), config.feature_width
    )
    stage = structures.RoleStage(
        layer_count=config.layers,
        tag_count=len(tags),
        width=width,
        outputs=outputs,
        score_weights=padded(scorers.T, width, outputs),
        score_biases=padded(scorer_biases, outputs),
        positions=padded(positions, len(positions), width),
        numbered_tags=padded(read["roles.numbered_tags"], roles, outputs),
        cells=[
            _cell(read, f"roles.{way}.{layer}", None if layer else width, size)
            for layer in range(config.layers)
            for way in ("rightward", "leftward")
        ],
        definitions=definitions,
        summary=summary,
        key_hidden=key_hidden,
        key_output=rounded_linear(*read.layer("roles.role_keys.3"), key_hidden.outputs, width),
        from_vector=rounded_linear(from_vector, shifts, whole_blocks(word_width), 2 * width),
        from_sense=rounded_linear(from_sense, None, whole_blocks(definition), 2 * width),
        from_roles=rounded_linear(from_roles, None, roles * summary.outputs, 2 * width),
        from_inputs=rounded_linear(from_inputs, state_biases, width, width),
        from_cells=rounded_linear(from_cells, None, 2 * size, width),
    )
    read.check_all_read("roles.")
    return stage


def position_count(spec: JointSpec) -> int:
    return (2 * spec.constants.max_offset + 1) * MARKS


def _definitions(spec: JointSpec, read: _Reader) -> structures.Definitions:
    senses, roles = read[f"{STORED_AS}of_roles"].shape
    rows, width = read[f"{STORED_AS}vectors"].shape
    learned = read[f"{STORED_AS}learned.weight"]

    def indices(name: str, limit: int, *shape: int) -> np.ndarray:
        table = read.table(STORED_AS + name, np.int32, *shape)
        if not 0 <= table.min() <= table.max() < limit:
            raise IndexError(f"{name} points outside its table of {limit}")
        return table

    return structures.Definitions(
        width=width,
        role_count=roles,
        vectors=read.table(f"{STORED_AS}vectors", np.int8, rows, width),
        of_sense=indices("of_sense", rows, senses),
        of_roles=indices("of_roles", rows, senses, roles),
        learned_row=indices("learned_row", len(learned), senses),
        learned=read.table(f"{STORED_AS}learned.weight", np.float32, len(learned), width),
        step=1 / spec.constants.steps_per_unit,
        learned_gain=spec.constants.learned_gain,
    )


def _cell(read: _Reader, name: str, inputs: int | None, size: int) -> structures.Cell:
    """With no `inputs`, it reads the two cells of the layer below."""
    weights, recurrent, biases, more_biases = (
        spread(read[f"{name}.{part}_l0"], 4, size)
        for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    if inputs is None:
        weights, inputs = spread(weights.T, 2, size).T / SIGNED_STEPS, 2 * size
    return structures.Cell(
        input=rounded_linear(weights, biases + more_biases, inputs, 4 * size),
        recurrent=rounded_linear(recurrent / SIGNED_STEPS, None, size, 4 * size),
    )
