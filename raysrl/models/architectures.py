"""The models, by the name that recipes and bundles give them, and the code behind each.

A builder is imported only when it is asked for, since it needs torch.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np

from raysrl.core.lexicon import Lexicon
from raysrl.engines.kernels.contract import Claims
from raysrl.engines.kernels.library import Library
from raysrl.models.contract import Completer, ModelConfig, Predictor, Spec
from raysrl.models.definitions.config import DefinitionsConfig
from raysrl.models.definitions.predict import DefinitionsCompleter
from raysrl.models.definitions.spec import DefinitionsSpec
from raysrl.models.engine import Engine
from raysrl.models.joint.config import JointConfig
from raysrl.models.joint.kernels import joint_kernels
from raysrl.models.joint.predict import JointPredictor
from raysrl.models.joint.spec import JointSpec
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.predict import MultitaskCompleter
from raysrl.models.multitask.spec import MultitaskSpec

if TYPE_CHECKING:
    from torch import nn

    from raysrl.models.builder import Builder

_S = TypeVar("_S", bound=Spec)


@dataclass(frozen=True)
class Architecture(Generic[_S]):
    """`package` has a module `build`, with a `BUILDER`."""

    config_type: type[ModelConfig]
    read_spec: Callable[[Mapping[str, bytes]], _S]
    predictor: Callable[[_S, Engine, Lexicon | None], Completer]
    package: str
    learns_from_silver: bool = False
    kernels: Callable[[_S, Mapping[str, np.ndarray], Library], Claims] | None = None

    @property
    def builder(self) -> "Builder[Any, _S, Any]":
        return cast("Builder[Any, _S, Any]", import_module(f"{self.package}.build").BUILDER)


ARCHITECTURES: dict[str, Architecture[Any]] = {
    JointSpec.architecture: Architecture(
        JointConfig,
        JointSpec.from_files,
        JointPredictor,
        "raysrl.models.joint",
        learns_from_silver=True,
        kernels=joint_kernels,
    ),
    DefinitionsSpec.architecture: Architecture(
        DefinitionsConfig,
        DefinitionsSpec.from_files,
        DefinitionsCompleter,
        "raysrl.models.definitions",
    ),
    MultitaskSpec.architecture: Architecture(
        MultitaskConfig, MultitaskSpec.from_files, MultitaskCompleter, "raysrl.models.multitask"
    ),
}
DEFAULT_ARCHITECTURE = JointSpec.architecture


def architecture_of(spec: Spec) -> Architecture[Any]:
    return ARCHITECTURES[spec.architecture]


def blank_network(spec: Spec) -> "nn.Module":
    """A network of the spec's shape, for weights to be loaded into."""
    return cast("nn.Module", architecture_of(spec).builder.blank_network(spec))


def predictor_for(spec: Spec, engine: Engine, lexicon: Lexicon | None = None) -> Predictor:
    """Unless its spec `finds_predicates`, only the methods of a Completer may be called."""
    return cast(Predictor, architecture_of(spec).predictor(spec, engine, lexicon))
