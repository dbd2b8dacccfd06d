"""A trained network to a bundle: one file of weights, and any ONNX graphs that read it."""

import copy
import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import safetensors.torch
import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from raysrl.annotation import Sentence, words_of
from raysrl.export.graph_weights import places_by_content, pointing_at
from raysrl.export.quantise import distinct_tensors, quantise_encoder
from raysrl.inference.bundle import WEIGHTS, Bundle
from raysrl.models.batching.pieces import stack_windows
from raysrl.models.contract import Spec
from raysrl.models.engine import length_sorted_batches
from raysrl.models.joint.inputs import Query, role_inputs
from raysrl.models.joint.network import JointNetwork
from raysrl.models.joint.spec import JointSpec
from raysrl.models.layers.feed_forward import drop_dead_units
from raysrl.models.senses.inventory import FEATURE_COUNT

_OPSET = 17
_UNMASKED_ATTENTION = "raysrl_unmasked_attention"


def export_bundle(spec: Spec, network: Any, typical: Sequence[Sentence]) -> Bundle:
    """`typical` sentences set the int8 ranges; a few hundred are enough."""
    if isinstance(spec, JointSpec):
        return _int8_bundle(spec, network, typical)
    tensors = {name: tensor.contiguous() for name, tensor in distinct_tensors(network).items()}
    return Bundle({**spec.files(), WEIGHTS: safetensors.torch.save(tensors)})


def _int8_bundle(spec: JointSpec, network: JointNetwork, typical: Sequence[Sentence]) -> Bundle:
    network = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    cutter = spec.piece_cutter()
    windows = [window for sentence in typical for window in cutter.windows(words_of(sentence))]

    def calibrate() -> None:
        for batch in length_sorted_batches([len(w.ids) for w in windows], 512, pads=False):
            network.words(**_tensors(stack_windows([windows[index] for index in batch])))

    drop_dead_units(network.words.encoder)
    quantise_encoder(network.words.encoder, calibrate)
    _drop_idle_masks(network.words.encoder)
    tensors = {name: tensor.contiguous() for name, tensor in distinct_tensors(network).items()}
    weights = safetensors.torch.save(tensors)
    places = places_by_content(weights)
    graphs = {
        f"{stage}.onnx": _graph(network.get_submodule(stage), inputs, places)
        for stage, inputs in _sample_inputs(spec, network).items()
    }
    return Bundle({**spec.files(), WEIGHTS: weights, **graphs})


def _sample_inputs(spec: JointSpec, network: JointNetwork) -> dict[str, dict[str, torch.Tensor]]:
    ids = torch.full((2, spec.config.window), spec.unknown_piece)
    words = {"ids": ids, "picks": torch.arange(9)}
    vectors, features, _ = network.words(**words)
    queries = [Query(1, 0, 4, 0, ()), Query(5, 4, 9, 0, ()), Query(6, 4, 9, 0, ())]
    return {
        "words": words,
        "senses": {
            "vectors": vectors,
            "owners": torch.arange(3),
            "senses": torch.zeros(3, dtype=torch.int64),
            "features": torch.zeros(3, FEATURE_COUNT),
        },
        "roles": {"vectors": vectors, "features": features, **_tensors(role_inputs(queries))},
        "proto_roles": {"predicates": vectors, "heads": vectors.clone(), "states": features},
    }


def _graph(
    stage: torch.nn.Module, inputs: dict[str, torch.Tensor], places: dict[bytes, int]
) -> bytes:
    # Floats come as [rows, fixed width]; every axis of an index array varies.
    axes = {
        name: {axis: f"{name}_{axis}" for axis in range(1 if t.is_floating_point() else t.ndim)}
        for name, t in inputs.items()
    }
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            stage,
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return pointing_at(model, places)


def _drop_idle_masks(encoder: Any) -> None:
    """The graph never sees padding, so a mask that hides nothing in a full window never will."""

    def attend(module: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any) -> Any:
        if (mask is None or mask.all()) and query.shape == key.shape:
            scale = options.get("scaling") or int(query.shape[-1]) ** -0.5
            rows = [each.transpose(1, 2).flatten(2) for each in (query, key, value)]
            return _Attention.apply(*rows, int(query.shape[1]), float(scale)), None
        return sdpa_attention_forward(module, query, key, value, mask, **options)

    if encoder.config._attn_implementation == "sdpa":
        transformers.AttentionInterface.register(_UNMASKED_ATTENTION, attend)
        transformers.AttentionMaskInterface.register(_UNMASKED_ATTENTION, sdpa_mask)
        encoder.set_attn_implementation(_UNMASKED_ATTENTION)


class _Attention(torch.autograd.Function):
    """Attention over [windows, pieces, width], as one fused operator."""

    @staticmethod
    def forward(context: Any, query: Any, key: Any, value: Any, heads: int, scale: float) -> Any:
        query, key, value = (
            each.unflatten(2, (heads, -1)).transpose(1, 2) for each in (query, key, value)
        )
        mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value, scale=scale)
        return mixed.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, heads: int, scale: float) -> Any:
        operator = "com.microsoft::MultiHeadAttention"
        mixed = graph.op(operator, query, key, value, num_heads_i=heads, scale_f=scale)
        return mixed.setType(query.type().with_sizes([None] * 3))


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
