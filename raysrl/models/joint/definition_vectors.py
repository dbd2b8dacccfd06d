"""Vectors of definitions, encoded once by the pretrained encoder so they cost nothing later."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from raysrl.models.batching.pieces import PieceCutter, stack_windows
from raysrl.models.contract import Arrays
from raysrl.models.joint.spec import Constants
from raysrl.models.layers.attention import quicken_attention
from raysrl.models.layers.encoder import Encoder
from raysrl.models.layers.precision import has_bf16

_WINDOW, _BATCH = 48, 128


def encode_definitions(
    texts: Sequence[str], encoder: Encoder, width: int, cache: Path | None
) -> dict[str, np.ndarray]:
    """The whitened principal components of mean-pooled encodings.

    `vectors` is int8 [texts, width]. `mean` and `axes` put later texts in the same space.
    """
    if cache is None:
        return _fit(_pool(texts, encoder, quickly=True), width)
    digest = hashlib.sha256(json.dumps([texts, width, encoder.tokenizer_json]).encode())
    for parameter in encoder.module.parameters():
        digest.update(parameter.detach().numpy().tobytes())
    path = cache / f"definition-space-{digest.hexdigest()[:16]}.safetensors"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.partial")
        save_file(_fit(_pool(texts, encoder, quickly=True), width), partial)
        partial.replace(path)
    return load_file(path)


def encode_more(
    texts: Sequence[str], encoder: Encoder, space: Arrays, steps_per_unit: float
) -> np.ndarray:
    return _project(_pool(texts, encoder), space, steps_per_unit)


@torch.no_grad()
def _pool(texts: Sequence[str], encoder: Encoder, quickly: bool = False) -> np.ndarray:
    """A whole lexicon is worth a GPU, or bf16 where the CPU has it."""
    cutter = PieceCutter(encoder.tokenizer_json, encoder.unknown_piece, _WINDOW)
    windows = [cutter.windows(text.split() or ["none"])[0] for text in texts]
    order = np.argsort([len(window.ids) for window in windows], kind="stable")
    pooled = np.empty((len(texts), encoder.module.config.hidden_size), np.float32)
    device = torch.device("cuda" if quickly and torch.cuda.is_available() else "cpu")
    in_bf16 = quickly and device.type == "cpu" and has_bf16(device)
    module = encoder.module.eval().to(device)
    if in_bf16:
        quicken_attention(module)
    for start in range(0, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        arrays = stack_windows([windows[row] for row in rows])
        mask = torch.from_numpy(arrays.get("mask", np.ones(arrays["ids"].shape, bool)))
        ids, mask = torch.from_numpy(arrays["ids"]).to(device), mask.to(device)
        with torch.autocast("cpu", enabled=in_bf16):
            states = module(input_ids=ids, attention_mask=mask)[0].float()
        pooled[rows] = ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).cpu().numpy()
    return pooled


def _fit(pooled: np.ndarray, width: int) -> dict[str, np.ndarray]:
    mean = pooled.mean(0)
    centred = pooled - mean
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    variances, axes = variances[::-1][:width], axes[:, ::-1][:, :width]
    axes = axes / np.sqrt(np.maximum(variances, max(1e-4 * variances[0], 1e-12)))
    axes = np.ascontiguousarray(np.pad(axes, [(0, 0), (0, width - axes.shape[1])]))
    space = {"mean": mean, "axes": axes}
    return {"vectors": _project(pooled, space, Constants().steps_per_unit), **space}


def _project(pooled: np.ndarray, space: Arrays, steps_per_unit: float) -> np.ndarray:
    steps = np.rint((pooled - space["mean"]) @ space["axes"] * steps_per_unit)
    return np.ascontiguousarray(np.clip(steps, -127, 127), np.int8)
