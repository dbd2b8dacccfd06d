"""A torch module to an ONNX graph."""

import io
import warnings
from typing import Any

import onnx
import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from raysrl.engines.conversion.graph_weights import pointing_at

_OPSET = 17
_UNMASKED_ATTENTION = "raysrl_unmasked_attention"


def graph_of(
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


def drop_idle_masks(encoder: Any) -> None:
    """The graph never sees padding, so a mask that hides nothing in a full window never will."""

    def attend(module: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any) -> Any:
        if (mask is None or mask.all()) and query.shape == key.shape:
            scale = options.get("scaling") or int(query.shape[-1]) ** -0.5
            rows = [tensor.transpose(1, 2).flatten(2) for tensor in (query, key, value)]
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
            tensor.unflatten(2, (heads, -1)).transpose(1, 2) for tensor in (query, key, value)
        )
        mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value, scale=scale)
        return mixed.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, heads: int, scale: float) -> Any:
        operator = "com.microsoft::MultiHeadAttention"
        mixed = graph.op(operator, query, key, value, num_heads_i=heads, scale_f=scale)
        return mixed.setType(query.type().with_sizes([None] * 3))
