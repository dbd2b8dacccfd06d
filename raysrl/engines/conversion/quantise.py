"""An encoder in int8, and back.

Activation scales are fixed ahead of time. Scales taken from each batch would make a sentence's
labels depend on its neighbours.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

# CPUs without VNNI add pairs of products in 16 bits, which 8-bit weights can overflow.
LARGEST_WEIGHT = 63
_SMOOTHING = 0.75
_DAMPING = 0.01


class InputsSeen:
    """Each input channel's lowest and highest value, and the sums of products of channels."""

    def __init__(self, channels: int) -> None:
        self.lowest, self.highest = torch.zeros(channels), torch.zeros(channels)
        self.products = torch.zeros(channels, channels)

    def observe(self, linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        self.lowest = torch.minimum(self.lowest, rows.amin(0))
        self.highest = torch.maximum(self.highest, rows.amax(0))
        self.products.addmm_(rows.t(), rows)


class Rounding(NamedTuple):
    """A linear layer's int8 `weight`, as [inputs, outputs], and the scales that go with it."""

    weight: Tensor
    weight_scale: Tensor
    input_scale: Tensor
    input_zero: Tensor

    @classmethod
    def fitted(cls, linear: nn.Linear, seen: InputsSeen) -> "Rounding":
        lowest, highest = seen.lowest, seen.highest
        weight = linear.weight.detach().t()
        # A few input channels are far larger than the rest. Moving most of that range into the
        # weights (SmoothQuant, Xiao et al. 2023) leaves the others enough steps. The paper's half
        # is too little for the small negative values that GELU mostly gives.
        reach = torch.maximum(highest, -lowest).clamp(min=1e-3)
        smoothing = weight.abs().amax(1).clamp(min=1e-5) ** (1 - _SMOOTHING) / reach**_SMOOTHING
        low = (lowest * smoothing).min()
        high = (highest * smoothing).max().clamp(min=1e-5)
        steps_per_unit = 255 / (high - low)
        input_scale = smoothing * steps_per_unit
        scaled = weight / input_scale[:, None]
        weight_scale = scaled.abs().amax(0).clamp(min=1e-12) / LARGEST_WEIGHT
        products = seen.products * input_scale * input_scale[:, None]
        input_zero = (-low * steps_per_unit).round().to(torch.uint8)
        return cls(_rounded(scaled / weight_scale, products), weight_scale, input_scale, input_zero)


class QuantisedLinear(nn.Module):
    weight: Tensor
    weight_scale: Tensor
    input_scale: Tensor
    input_zero: Tensor
    bias: Tensor

    def __init__(self, rounding: Rounding, bias: Tensor | None) -> None:
        super().__init__()
        for name, tensor in rounding._asdict().items():
            self.register_buffer(name, tensor)
        outputs = len(rounding.weight_scale)
        self.register_buffer("bias", torch.zeros(outputs) if bias is None else bias.detach())

    def forward(self, inputs: Tensor) -> Any:
        steps = inputs * self.input_scale
        return _Product.apply(steps, self.input_zero, self.weight, self.weight_scale, self.bias)


def _rounded(weight: Tensor, products: Tensor) -> Tensor:
    """Round [inputs, outputs] by rows, with later rows making up for each one's error.

    This is GPTQ (Frantar et al. 2023).
    """
    damped = products.double() + _DAMPING * products.diagonal().mean() * torch.eye(len(weight))
    spread = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(damped))).float()
    rounded, errors = torch.empty(weight.shape), torch.empty(weight.shape)
    for row in range(len(weight)):
        wanted = weight[row] - spread[row, :row] @ errors[:row]
        rounded[row] = wanted.round().clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        errors[row] = (wanted - rounded[row]) / spread[row, row]
    return rounded.to(torch.int8)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, steps: Tensor, zero: Tensor, weight: Tensor, scale: Tensor, bias: Tensor
    ) -> Tensor:
        rounded = (steps.round() + zero).clamp(0, 255) - zero
        return rounded @ weight.float() * scale + bias

    @staticmethod
    def symbolic(graph: Any, steps: Any, zero: Any, weight: Any, scale: Any, bias: Any) -> Any:
        one = graph.op("Constant", value_t=torch.tensor(1.0))
        weight_zero = graph.op("Constant", value_t=torch.tensor(0, dtype=torch.int8))
        rounded = graph.op("QuantizeLinear", steps, one, zero)
        operands = (rounded, weight, one, scale, zero, weight_zero, bias)
        product = graph.op("com.microsoft::MatMulIntegerToFloat", *operands)
        return product.setType(steps.type().with_sizes([None] * steps.type().dim()))


class QuantisedEmbedding(nn.Module):
    weight: Tensor
    row_scale: Tensor

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        weight = embedding.weight.detach()
        row_scale = weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
        self.register_buffer("weight", (weight / row_scale).round().to(torch.int8))
        self.register_buffer("row_scale", row_scale)

    def forward(self, ids: Tensor) -> Tensor:
        return self.weight[ids].float() * self.row_scale[ids]


def quantise_encoder(encoder: Any, calibrate: Callable[[], object]) -> None:
    """Replace its layers and embeddings in place. `calibrate` runs it on typical text."""
    quantise_linears(encoder, calibrate)
    if type(embedding := encoder.get_input_embeddings()) is nn.Embedding:
        encoder.set_input_embeddings(QuantisedEmbedding(embedding))


def quantise_linears(network: nn.Module, calibrate: Callable[[], object]) -> None:
    """Replace, in place, each linear layer that `calibrate` runs."""
    linears = {name: layer for name, layer in network.named_modules() if type(layer) is nn.Linear}
    seen = {name: InputsSeen(linear.weight.shape[1]) for name, linear in linears.items()}
    hooks = [layer.register_forward_pre_hook(seen[name].observe) for name, layer in linears.items()]
    calibrate()
    for hook in hooks:
        hook.remove()
    for name, linear in linears.items():
        if seen[name].products.any():
            rounding = Rounding.fitted(linear, seen[name])
            network.set_submodule(name, QuantisedLinear(rounding, linear.bias))


def load_as_floats(network: nn.Module, stored: Mapping[str, Tensor]) -> None:
    """Load a quantised network's tensors into an ordinary one."""

    def restore(name: str) -> Tensor:
        layer, _, kind = name.rpartition(".")
        if kind == "weight" and f"{layer}.row_scale" in stored:
            return stored[name] * stored[f"{layer}.row_scale"]
        if kind == "weight" and f"{layer}.weight_scale" in stored:
            weight = stored[name] * stored[f"{layer}.weight_scale"]
            return weight.t() * stored[f"{layer}.input_scale"]
        return stored[name]

    with torch.no_grad():
        for name, tensor in distinct_tensors(network).items():
            # Pruned units are not stored, and come back as zeros.
            restored = restore(name).clone()
            tensor.zero_()[tuple(map(slice, restored.shape))] = restored


def distinct_tensors(network: nn.Module) -> dict[str, Tensor]:
    """A module that several stages share is listed once, under its first name."""
    return dict([*network.named_parameters(), *network.named_buffers()])
