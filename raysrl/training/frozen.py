"""Keeps what an encoder's frozen layers compute, so that later epochs skip those layers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from raysrl.models.layers.encoder import layers_of


class _ComputedError(Exception):
    """Ends a forward pass at the last frozen layer."""


class FrozenCache:
    """Takes over the encoder's forward pass in training. Its lowest layers must have no dropout.

    The first windows to come fill the cache and stay. Epochs go through the data in a cycle, so
    evicting would drop each window just before it is wanted. Set `admits` to False for text that
    will not come again.
    """

    def __init__(self, encoder: Any, layers: int, capacity_bytes: int, dtype: torch.dtype) -> None:
        self._frozen, self._encode = list(layers_of(encoder))[:layers], encoder.forward
        width = encoder.config.hidden_size
        # One block, whose pages cost nothing until they are written, and which cannot fragment.
        self._states = torch.empty(capacity_bytes // (width * dtype.itemsize), width, dtype=dtype)
        self._starts: dict[bytes, int] = {}
        self._used, self._gives_tuples, self.admits = 0, False, True
        encoder.forward = self._forward

    def _forward(self, input_ids: Tensor, attention_mask: Tensor | None = None, **more: Any) -> Any:
        if not torch.is_grad_enabled():
            return self._encode(input_ids=input_ids, attention_mask=attention_mask, **more)
        states = self._frozen_states(input_ids, attention_mask)
        with _answering(self._frozen, (states,) if self._gives_tuples else states):
            return self._encode(input_ids=input_ids, attention_mask=attention_mask, **more)

    def _frozen_states(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        """[windows, pieces, width], rounded alike whether or not they were cached."""
        lengths = np.full(len(ids), ids.shape[1]) if mask is None else mask.sum(1).numpy()
        keys = [row[:length].tobytes() for row, length in zip(ids.numpy(), lengths, strict=True)]
        states = self._states.new_zeros(*ids.shape, self._states.shape[1])
        missing = []
        for row, (key, length) in enumerate(zip(keys, lengths.tolist(), strict=True)):
            if (start := self._starts.get(key)) is None:
                missing.append(row)
            else:
                states[row, :length] = self._states[start : start + length]
        if missing:
            computed = self._compute(ids[missing], None if mask is None else mask[missing])
            for row, window in zip(missing, computed, strict=True):
                states[row, : lengths[row]] = window[: lengths[row]]
                self._admit(keys[row], window[: lengths[row]])
        return states.float()

    def _admit(self, key: bytes, states: Tensor) -> None:
        end = self._used + len(states)
        if self.admits and end <= len(self._states) and key not in self._starts:
            self._states[self._used : end] = states
            self._starts[key], self._used = self._used, end

    @torch.no_grad()
    def _compute(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        outputs = []

        def stop(module: nn.Module, inputs: object, output: Tensor | tuple[Tensor, ...]) -> None:
            self._gives_tuples = isinstance(output, tuple)
            outputs.append(output[0] if isinstance(output, tuple) else output)
            raise _ComputedError

        with self._frozen[-1].register_forward_hook(stop), suppress(_ComputedError):
            self._encode(input_ids=ids, attention_mask=mask)
        return outputs[0]


@contextmanager
def _answering(layers: list[nn.Module], output: object) -> Iterator[None]:
    """Makes the layers return `output`. Some encoders would break if they were removed."""
    for layer in layers:
        layer.forward = lambda *_, **__: output
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward
