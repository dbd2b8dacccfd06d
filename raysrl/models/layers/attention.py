"""An encoder's attention in training, made quicker without changing what it learns."""

from collections.abc import Callable
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from raysrl.models.layers.dropout import quick_dropout

_HIDDEN_SCORE = -1e30


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    dropout: float = 0.0,
    scale: float | None = None,
) -> Tensor:
    """`scaled_dot_product_attention`, with the products in bf16 and the softmax in fp32."""
    if query.device.type != "cpu" or not torch.is_autocast_enabled("cpu"):
        return functional.scaled_dot_product_attention(
            query, key, value, mask, dropout, scale=scale
        )
    scores = (query.contiguous() @ key.contiguous().transpose(2, 3)).float()
    scores = scores * (scale or query.shape[-1] ** -0.5)
    if mask is not None:
        scores += torch.where(mask, 0, _HIDDEN_SCORE) if mask.dtype == torch.bool else mask
    return quick_dropout(scores.softmax(-1).bfloat16(), dropout) @ value.contiguous()


def quicken_attention(encoder: transformers.PreTrainedModel) -> None:
    """Uses `attend`. Under a CPU's autocast, torch's own is slower than all the rest of a step."""
    _replace_sdpa(encoder, "raysrl_cpu_attention", _encoder_attention, sdpa_mask)


def trust_padding_masks(encoder: transformers.PreTrainedModel) -> None:
    """Stops Transformers reading each mask off a GPU to see if it hides anything. Ours all do."""
    _replace_sdpa(encoder, "raysrl_trusting_attention", sdpa_attention_forward, _trusted_mask)


def _replace_sdpa(encoder: Any, name: str, attention: Callable, mask: Callable) -> None:
    if encoder.config._attn_implementation == "sdpa":
        transformers.AttentionInterface.register(name, attention)
        transformers.AttentionMaskInterface.register(name, mask)
        encoder.set_attn_implementation(name)


def _encoder_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **options: object,
) -> tuple[Tensor, None]:
    is_plain = (
        query.shape == key.shape
        and not (options.get("is_causal") or getattr(module, "is_causal", True))
        and options.get("position_bias") is options.get("softcap") is None
    )
    if is_plain:
        mixed = attend(query, key, value, attention_mask, dropout, scaling)
        return mixed.transpose(1, 2).contiguous(), None
    in_fp32 = query.float(), key.float(), value.float()
    with torch.autocast("cpu", enabled=False):
        return sdpa_attention_forward(module, *in_fp32, attention_mask, dropout, scaling, **options)


def _trusted_mask(**arguments: Any) -> Any:
    if arguments.get("attention_mask") is not None:
        arguments |= {"allow_is_bidirectional_skip": False, "allow_is_causal_skip": False}
    return sdpa_mask(**arguments)
