"""What keeps a training step from waiting for a GPU, without changing what it learns."""

from typing import Any

import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_TRUSTING_ATTENTION = "raysrl_trusting_attention"


def trust_padding_masks(encoder: Any) -> None:
    """Stops Transformers reading each mask back to see if it hides anything. Ours always do."""
    if encoder.config._attn_implementation == "sdpa":
        transformers.AttentionInterface.register(_TRUSTING_ATTENTION, sdpa_attention_forward)
        transformers.AttentionMaskInterface.register(_TRUSTING_ATTENTION, _mask)
        encoder.set_attn_implementation(_TRUSTING_ATTENTION)


def _mask(**arguments: Any) -> Any:
    if arguments.get("attention_mask") is not None:
        arguments |= {"allow_is_bidirectional_skip": False, "allow_is_causal_skip": False}
    return sdpa_mask(**arguments)
