"""An LSTM for training on a CPU in bf16, where oneDNN's takes a third of a step.

The products run in the inputs' precision, and the gates and cells in fp32. Each tanh(x) is computed
as 2 sigmoid(2x) - 1, since torch's sigmoid is several times quicker than its tanh.
"""

from typing import Any

import torch
from torch import Tensor, nn


def lstm_outputs(lstm: nn.LSTM, inputs: Tensor) -> Tensor:
    """What a one-layer, one-way LSTM gives for [words, rows, width], from a zero state."""
    input_weight, state_weight, input_bias, state_bias = lstm.parameters()
    # The gates are input, forget, candidate and output. The candidate's is a tanh.
    doubling = torch.tensor([1.0, 1, 2, 1]).repeat_interleave(lstm.hidden_size)
    bias = (input_bias + state_bias) * doubling
    sums = nn.functional.linear(inputs, input_weight * doubling[:, None], bias)
    outputs: Tensor = _Recurrence.apply(sums, (state_weight * doubling[:, None]).to(sums.dtype))
    return outputs


class _Recurrence(torch.autograd.Function):
    """From the inputs' share of each gate's sum, [words, rows, 4 * width], to the outputs."""

    @staticmethod
    def forward(context: Any, sums: Tensor, weight: Tensor) -> Tensor:
        words, rows, width = len(sums), sums.shape[1], weight.shape[1]
        gates = torch.empty(sums.shape)
        # These two have one more word: the zero state comes first.
        cells, outputs = torch.zeros(words + 1, rows, width), sums.new_zeros(words + 1, rows, width)
        squashed, minus_one = torch.empty(words, rows, width), torch.tensor(-1.0)
        transposed = weight.t().contiguous()
        for word, (gate, cell, tanh) in enumerate(zip(gates, cells[1:], squashed, strict=True)):
            gate.copy_(torch.addmm(sums[word], outputs[word], transposed)).sigmoid_()
            admit, keep, candidate, emit = gate.chunk(4, 1)
            torch.add(minus_one, candidate, alpha=2, out=candidate)
            torch.mul(keep, cells[word], out=cell).addcmul_(admit, candidate)
            torch.add(minus_one, (cell + cell).sigmoid_(), alpha=2, out=tanh)
            outputs[word + 1] = emit * tanh
        context.save_for_backward(weight, gates, cells, squashed, outputs)
        return outputs[1:].clone()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        weight, gates, cells, squashed, outputs = context.saved_tensors
        sigmoid_slope = torch.ops.aten.sigmoid_backward.grad_input
        tanh_slope = torch.ops.aten.tanh_backward
        of_sums, of_gates = weight.new_empty(gates.shape), torch.empty_like(gates[0])
        of_admit, of_keep, of_candidate, of_emit = of_gates.chunk(4, 1)
        of_cell, of_outputs = torch.zeros_like(cells[0]), gradients[0].contiguous()
        for word in reversed(range(len(gates))):
            of_output = of_outputs[word]
            if word + 1 < len(gates):
                of_output = torch.addmm(of_output, of_sums[word + 1], weight)
            of_output, tanh = of_output.float(), squashed[word]
            admit, keep, candidate, emit = gates[word].chunk(4, 1)
            of_cell += tanh_slope(of_output * emit, tanh)
            torch.mul(of_cell, candidate, out=of_admit)
            torch.mul(of_cell, cells[word], out=of_keep)
            torch.mul(of_output, tanh, out=of_emit)
            sigmoid_slope(of_gates, gates[word], grad_input=of_gates)
            # Halved, since the candidate's sum was doubled.
            torch.mul(tanh_slope(of_cell * admit, candidate), 0.5, out=of_candidate)
            of_sums[word] = of_gates
            of_cell *= keep
        return of_sums, of_sums.flatten(0, 1).t() @ outputs[:-1].flatten(0, 1)
