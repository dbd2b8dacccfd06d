"""Vectors of definitions, encoded once by the pretrained encoder so they cost nothing later."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from raysrl.models.encoder import Encoder
from raysrl.models.pieces import PieceCutter, stack_windows

# int8 steps per standard deviation.
STEPS_PER_UNIT = 24.0
_WINDOW, _BATCH = 48, 128


def encode_definitions(
    texts: Sequence[str], encoder: Encoder, width: int, cache: Path | None
) -> np.ndarray:
    """int8 [texts, width]: the whitened principal components of mean-pooled encodings."""
    if cache is None:
        return _compress(_pool(texts, encoder), width)
    digest = hashlib.sha256(json.dumps([texts, width, encoder.tokenizer_json]).encode())
    for parameter in encoder.module.parameters():
        digest.update(parameter.detach().numpy().tobytes())
    path = cache / f"definitions-{digest.hexdigest()[:16]}.safetensors"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        save_file({"vectors": _compress(_pool(texts, encoder), width)}, partial)
        partial.replace(path)
    return load_file(path)["vectors"]


@torch.inference_mode()
def _pool(texts: Sequence[str], encoder: Encoder) -> np.ndarray:
    cutter = PieceCutter(encoder.tokenizer_json, encoder.unknown_piece, _WINDOW)
    windows = [cutter.windows(text.split() or ["none"])[0] for text in texts]
    order = np.argsort([len(window.ids) for window in windows], kind="stable")
    pooled = np.empty((len(texts), encoder.module.config.hidden_size), np.float32)
    encoder.module.eval()
    for start in range(0, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        arrays = stack_windows([windows[row] for row in rows])
        mask = torch.from_numpy(arrays.get("mask", np.ones(arrays["ids"].shape, bool)))
        states = encoder.module(input_ids=torch.from_numpy(arrays["ids"]), attention_mask=mask)[0]
        pooled[rows] = ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).numpy()
    return pooled


def _compress(pooled: np.ndarray, width: int) -> np.ndarray:
    centred = pooled - pooled.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    variances, axes = variances[::-1][:width], axes[:, ::-1][:, :width]
    whitened = centred @ axes / np.sqrt(np.maximum(variances, 1e-4 * variances[0]))
    whitened = np.pad(whitened, [(0, 0), (0, width - whitened.shape[1])])
    return np.ascontiguousarray(np.clip(np.rint(whitened * STEPS_PER_UNIT), -127, 127), np.int8)
