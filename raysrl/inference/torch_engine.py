"""Runs a network with torch: on GPUs, between epochs of training, and where it has no graphs."""

from collections.abc import Sequence

import numpy as np
import safetensors.torch
import torch

from raysrl.errors import RaysrlError
from raysrl.export.quantise import load_as_floats
from raysrl.inference.bundle import WEIGHTS, Bundle
from raysrl.models.architectures import blank_network


class TorchEngine:
    """On a GPU it computes in bf16, and one caller decodes while the other's batch runs."""

    name = "torch"
    pads = True

    def __init__(self, network: torch.nn.Module, device: torch.device) -> None:
        self._network, self.device = network.to(device), str(device)
        on_gpu = device.type == "cuda"
        self.bf16, self.threads = on_gpu and has_bf16(device), 2 if on_gpu else 1
        self.batch_pieces = 16_384 if on_gpu else 1024
        self.chunk_pieces, self.role_rows = 4 * self.batch_pieces, 2 * self.batch_pieces

    @classmethod
    def from_bundle(cls, bundle: Bundle, device: str, threads: int | None = None) -> "TorchEngine":
        if device.startswith("cuda") and not torch.cuda.is_available():
            raise RaysrlError(f"device: {device} was asked for, but torch finds no GPU")
        if threads and device == "cpu":
            torch.set_num_threads(threads)
        network = blank_network(bundle.spec)
        load_as_floats(network, safetensors.torch.load(bundle.files[WEIGHTS]))
        return cls(network.eval(), torch.device(device))

    @torch.inference_mode()
    def run(self, stage: str, **inputs: np.ndarray) -> Sequence[np.ndarray]:
        tensors = {name: torch.from_numpy(array).to(self.device) for name, array in inputs.items()}
        with torch.autocast(self.device.partition(":")[0], torch.bfloat16, enabled=self.bf16):
            outputs = self._network.get_submodule(stage)(**tensors)
        # NumPy has no bf16.
        widened = (each.float() if each.is_floating_point() else each for each in outputs)
        return [each.contiguous().cpu().numpy() for each in widened]


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
