"""Runs a network with torch: on GPUs, between epochs of training, and where it has no graphs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, cast

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from raysrl.core.errors import RaysrlError
from raysrl.engines.conversion.quantise import load_as_floats
from raysrl.inference.bundle import WEIGHTS, Bundle
from raysrl.models.architectures import blank_network
from raysrl.models.layers.precision import has_bf16

Index = int | slice | list[int] | np.ndarray | tuple["Index", ...]


class DeviceArray:
    """An output that stays on the GPU, for later stages or a decoder to read.

    It stands in for a NumPy array in `np.empty_like`, and in the operations below. Of those, only
    `argmax` fetches its result.
    """

    def __init__(self, tensor: Tensor) -> None:
        self.tensor, self.shape = tensor, tuple(tensor.shape)

    def __len__(self) -> int:
        return len(self.tensor)

    @torch.inference_mode()
    def __getitem__(self, index: Index) -> "DeviceArray":
        return DeviceArray(self.tensor[self._index(index)])

    @torch.inference_mode()
    def __setitem__(self, index: Index, values: "DeviceArray | np.ndarray | float") -> None:
        self.tensor[self._index(index)] = self._operand(values)

    @torch.inference_mode()
    def __add__(self, other: "DeviceArray | np.ndarray") -> "DeviceArray":
        return DeviceArray(self.tensor + self._operand(other))

    @torch.inference_mode()
    def __matmul__(self, other: "DeviceArray") -> "DeviceArray":
        return DeviceArray(self.tensor @ other.tensor)

    @torch.inference_mode()
    def reshape(self, *shape: int) -> "DeviceArray":
        return DeviceArray(self.tensor.reshape(shape))

    @torch.inference_mode()
    def swapaxes(self, first: int, second: int) -> "DeviceArray":
        return DeviceArray(self.tensor.swapaxes(first, second))

    @torch.inference_mode()
    def argmax(self, axis: int) -> np.ndarray:
        return self.tensor.argmax(axis).cpu().numpy()

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.tensor.contiguous().cpu().numpy(), dtype)

    @torch.inference_mode()
    def compute(
        self, function: Callable[..., Sequence[Tensor]], *arrays: np.ndarray
    ) -> list[np.ndarray]:
        """See `OnDevice`."""
        sent = (torch.from_numpy(array).to(self.tensor.device) for array in arrays)
        return [result.cpu().numpy() for result in function(torch, self.tensor, *sent)]

    @torch.inference_mode()
    def __array_function__(
        self, function: object, types: object, args: object, kwargs: Mapping[str, Sequence[int]]
    ) -> object:
        if function is np.empty_like:
            return DeviceArray(self.tensor.new_empty(kwargs.get("shape", self.shape)))
        return NotImplemented

    def _operand(self, values: "DeviceArray | np.ndarray | float") -> Tensor | float:
        if isinstance(values, np.ndarray):
            return torch.from_numpy(values).to(self.tensor)
        return values.tensor if isinstance(values, DeviceArray) else values

    def _index(self, index: Index) -> Any:
        if isinstance(index, tuple):
            return tuple(map(self._index, index))
        if isinstance(index, np.ndarray | list):
            return torch.as_tensor(np.ascontiguousarray(index, np.int64)).to(self.tensor.device)
        return index


class TorchEngine:
    """Runs the stages as torch modules. On a GPU, one thread decodes while another's batch runs.

    A stage's `kept_on_device` says which of its outputs, by position, need not be fetched.
    """

    name = "torch"
    pads = True

    def __init__(self, network: torch.nn.Module, device: torch.device, bf16: bool = False) -> None:
        self._network, self.device, self.bf16 = network.to(device), str(device), bf16
        self.precision = "bf16" if bf16 else "fp32"
        self._on_gpu = device.type == "cuda"
        self.threads = 2 if self._on_gpu else 1
        self.batch_pieces = 16_384 if self._on_gpu else 1024
        self.chunk_pieces, self.role_rows = 4 * self.batch_pieces, 2 * self.batch_pieces
        prepare_device(device)

    @classmethod
    def from_bundle(cls, bundle: Bundle, device: str, threads: int | None = None) -> "TorchEngine":
        if device.startswith("cuda") and (cause := why_no_gpu()):
            raise RaysrlError(f"device: {device} was asked for, but torch finds no GPU: {cause}")
        if threads and device == "cpu":
            torch.set_num_threads(threads)
        network = blank_network(bundle.spec)
        load_as_floats(network, safetensors.torch.load(bundle.files[WEIGHTS]))
        # A bundle with no graphs runs in fp32, unless its recipe says otherwise.
        unknown = "auto" if bundle.spec.stages else "fp32"
        precision = bundle.provenance.get("recipe", {}).get("precision", unknown)
        return cls.at_precision(network, torch.device(device), precision)

    @classmethod
    def at_precision(
        cls, network: torch.nn.Module, device: torch.device, precision: str
    ) -> "TorchEngine":
        """An engine at a recipe's `precision` on a GPU. A CPU always runs in fp32."""
        bf16 = device.type == "cuda" and precision != "fp32" and has_bf16(device)
        return cls(network.eval(), device, bf16)

    @torch.inference_mode()
    def run(self, stage: str, **inputs: np.ndarray) -> Sequence[np.ndarray]:
        module = self._network.get_submodule(stage)
        tensors = {name: self._tensor(array) for name, array in inputs.items()}
        with torch.autocast(self.device.partition(":")[0], torch.bfloat16, enabled=self.bf16):
            outputs = module(**tensors)
        kept: Collection[int] = getattr(module, "kept_on_device", ()) if self._on_gpu else ()
        # NumPy has no bf16.
        widened = (output.float() if output.is_floating_point() else output for output in outputs)
        return [
            cast(np.ndarray, DeviceArray(output))
            if place in kept
            else output.contiguous().cpu().numpy()
            for place, output in enumerate(widened)
        ]

    def _tensor(self, array: np.ndarray | DeviceArray) -> Tensor:
        if isinstance(array, DeviceArray):
            return array.tensor
        return torch.from_numpy(array).to(self.device)


def prepare_device(device: torch.device) -> None:
    if device.type == "cuda":
        # cuDNN's attention plans afresh for each shape, and hardly two batches have the same.
        torch.backends.cuda.enable_cudnn_sdp(False)


def why_no_gpu() -> str | None:
    if torch.cuda.is_available():
        return None
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} is built for CPUs only; install a CUDA build"
    return f"torch {torch.__version__} cannot use the NVIDIA driver, or there is none"
