"""Hugging Face encoders, and a tiny random one that needs no download."""

import json
import string
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from raysrl.core.errors import RaysrlError, first_line

TINY_ENCODER = "tiny-random"


@dataclass(frozen=True)
class Encoder:
    module: Any
    tokenizer_json: str
    unknown_piece: int


def load_encoder(name: str, layers: int | None = None) -> Encoder:
    """The encoder of that name on the Hugging Face hub, or in that folder, or its first layers."""
    encoder = _tiny_encoder() if name == TINY_ENCODER else _pretrained_encoder(name)
    if layers:
        stack = layers_of(encoder.module)
        if layers > len(stack):
            raise RaysrlError(f"model.encoder_layers: {name} has only {len(stack)} to choose from")
        split_off_top(encoder.module, len(stack) - layers)
    return encoder


def split_off_top(module: Any, count: int) -> list[torch.nn.Module]:
    """Take that many of the last layers out of an encoder, and return them."""
    if not count:
        return []
    stack = layers_of(module)
    if count >= len(stack):
        raise RaysrlError(f"model.marked_layers: must be under the encoder's {len(stack)} layers")
    top = list(stack[-count:])
    del stack[-count:]
    module.config.num_hidden_layers = len(stack)
    return top


def layers_of(module: Any) -> torch.nn.ModuleList:
    """None are found in an encoder whose layers share their weights."""
    count = module.config.num_hidden_layers
    stacks = (m for m in module.modules() if isinstance(m, torch.nn.ModuleList) and len(m) == count)
    return next(stacks, torch.nn.ModuleList())


def freeze_below(module: Any, layer: int) -> None:
    """With nothing trained under them, the backward pass skips these layers altogether."""
    module.requires_grad_(False)
    layers_of(module)[layer:].requires_grad_(True)


def _pretrained_encoder(name: str) -> Encoder:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        module = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise RaysrlError(f"model.encoder: cannot load {name}: {first_line(error)}") from None
    return Encoder(_trim(module), tokenizer.backend_tokenizer.to_str(), tokenizer.unk_token_id or 0)


def describe_encoder(module: Any) -> dict[str, Any]:
    """What `blank_encoder` needs to build the same architecture."""
    description: dict[str, Any] = json.loads(module.config.to_json_string(use_diff=False))
    description.pop("_name_or_path", None)
    return description


def blank_encoder(description: dict[str, Any]) -> Any:
    config = transformers.AutoConfig.for_model(**description)
    return _trim(transformers.AutoModel.from_config(config, dtype=torch.float32))


def switch_off_dropout(module: Any) -> None:
    for part in module.modules():
        if isinstance(part, torch.nn.Dropout):
            part.p = 0


def _trim(module: Any) -> Any:
    if getattr(module, "pooler", None) is not None:
        module.pooler = None
    return module


def _tiny_encoder() -> Encoder:
    letters = string.ascii_lowercase + string.digits
    # Two-letter openings keep most words' first pieces apart.
    openings = [a + b for a in string.ascii_lowercase for b in string.ascii_lowercase]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *string.punctuation, *letters, *openings]
    pieces += ["##" + piece for piece in [*letters, *openings]]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=128,
    )
    # The same weights every time, as a pretrained encoder has.
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(1)
        module = _trim(transformers.BertModel(config))
    return Encoder(module, tokenizer.to_str(), vocabulary["[UNK]"])
