"""What makes, trains and exports an architecture's network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import safetensors.torch
from torch import nn

from raysrl.core.annotation import GoldSentence, Sentence
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon
from raysrl.engines.conversion import WEIGHTS
from raysrl.engines.conversion.quantise import distinct_tensors
from raysrl.models.contract import Arrays, Completer, Learner, ModelConfig, Spec

_C = TypeVar("_C", bound=ModelConfig)
_S = TypeVar("_S", bound=Spec)
_N = TypeVar("_N", bound=nn.Module)


class Builder(ABC, Generic[_C, _S, _N]):
    @abstractmethod
    def build(
        self, config: _C, lexicon: Lexicon, training: Sequence[GoldSentence], cache: Path
    ) -> tuple[_S, _N]:
        """A spec fitted to the data, and its untrained network."""

    @abstractmethod
    def blank_network(self, spec: _S) -> _N: ...

    @abstractmethod
    def learner(self, spec: _S, network: _N, training: Sequence[GoldSentence]) -> Learner: ...

    @abstractmethod
    def with_rolesets(self, spec: _S, added: Lexicon, tensors: Arrays) -> tuple[_S, Arrays]:
        """The spec that also has these, and whichever stored tensors have to change."""

    def warm_start(
        self, config: _C, spec: _S, files: Mapping[str, bytes], training: Sequence[GoldSentence]
    ) -> tuple[_S, _N]:
        """The model of a bundle's spec and files, ready to train on under `config`."""
        raise RaysrlError(f"start_from: a {spec.architecture} model cannot go on from a bundle")

    def with_layers(
        self, config: _C, spec: _S, files: Mapping[str, bytes], layers: Sequence[str]
    ) -> tuple[_S, _N]:
        """A bundle's model, unchanged but for the stages that give those layers of a sentence."""
        raise RaysrlError(f"train_only: a {spec.architecture} model has no such stages")

    def layer_learner(
        self, spec: _S, network: _N, start: Completer, layers: Sequence[str]
    ) -> Learner:
        """Trains only the stages that give those layers, on the word vectors of `start`."""
        raise NotImplementedError

    def export(self, spec: _S, network: _N, typical: Sequence[Sentence]) -> dict[str, bytes]:
        """A bundle's working files. A few hundred `typical` sentences can set any int8 ranges."""
        return {**spec.files(), WEIGHTS: weights_file(network)}


def weights_file(network: nn.Module) -> bytes:
    tensors = {name: tensor.contiguous() for name, tensor in distinct_tensors(network).items()}
    return safetensors.torch.save(tensors)
