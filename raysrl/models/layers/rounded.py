"""Quantisation-aware training: layers that round as int8 does, and still pass gradients."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysrl.engines.conversion.quantise import LARGEST_WEIGHT, QuantisedLinear, Rounding


class RoundedLinear(nn.Module):
    """A linear layer with the fixed scales of the int8 layer that it was loaded from."""

    weight_scale: Tensor
    input_scale: Tensor
    input_zero: Tensor

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        outputs, inputs = linear.weight.shape
        self.register_buffer("weight_scale", torch.ones(outputs))
        self.register_buffer("input_scale", torch.ones(inputs))
        self.register_buffer("input_zero", torch.zeros((), dtype=torch.uint8))

    def forward(self, inputs: Tensor) -> Tensor:
        zero = self.input_zero.float()
        input_steps = _Round.apply((inputs * self.input_scale).clamp(-zero, 255 - zero))
        # Whole numbers this small are exact in bfloat16.
        outputs = functional.linear(input_steps, self._weight_steps()) * self.weight_scale
        return outputs if self.bias is None else outputs + self.bias

    def rounding(self) -> Rounding:
        steps = self._weight_steps().detach().t().contiguous().to(torch.int8)
        return Rounding(steps, self.weight_scale, self.input_scale, self.input_zero)

    def _weight_steps(self) -> Tensor:
        steps = self.weight / (self.weight_scale[:, None] * self.input_scale)
        rounded: Tensor = _Round.apply(steps, LARGEST_WEIGHT)
        return rounded


class _Round(torch.autograd.Function):
    """Rounds going forward, and does nothing going back: the straight-through estimator."""

    @staticmethod
    def forward(context: object, values: Tensor, limit: int | None = None) -> Tensor:
        return values.round() if limit is None else values.round().clamp_(-limit, limit)

    @staticmethod
    def backward(context: object, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0], None


def round_linears(encoder: nn.Module) -> None:
    """Replace its linear layers in place. Their scales are then to be loaded."""
    for name, module in list(encoder.named_modules()):
        if type(module) is nn.Linear:
            encoder.set_submodule(name, RoundedLinear(module))


def quantise_rounded_linears(encoder: nn.Module) -> None:
    """Replace them in place with int8 layers that compute the same."""
    for name, module in list(encoder.named_modules()):
        if isinstance(module, RoundedLinear):
            encoder.set_submodule(name, QuantisedLinear(module.rounding(), module.bias))
