"""A bundle as an MLflow pyfunc model."""

import shutil
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import is_dataclass, make_dataclass
from importlib import metadata
from pathlib import Path
from types import GenericAlias, UnionType
from typing import get_args, get_origin, get_type_hints

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import schema

from raysrl.core.annotation import Sentence
from raysrl.events.tables import TRIPLE_RECORD
from raysrl.inference.bundle import Bundle
from raysrl.registry.tracking import Run, mlflow_client

MODEL_FOLDER, BUNDLE_FOLDER = "model", "artifacts/bundle"
_PACKAGE = Path(__file__).parent.parent
# No package index has raysrl, so a model stores its code. That code needs these packages.
_REQUIREMENTS = (
    "ftfy",
    "mlflow",
    "numpy",
    "onnxruntime",
    "pandas",
    "pycld2",
    "pydantic",
    "safetensors",
    "tokenizers",
)
_SCALARS = {str: "string", int: "long", float: "double", bool: "boolean"}


def log_model(run: Run, bundle: Bundle) -> None:
    """Store the bundle, with raysrl's code, in the run's folder `model`."""
    with tempfile.TemporaryDirectory() as scratch, mlflow_client() as client:
        folder = Path(scratch)
        bundle.save(str(folder / "bundle"))
        left_out = shutil.ignore_patterns("starter", "__pycache__")
        shutil.copytree(_PACKAGE, folder / "code" / "raysrl", ignore=left_out)
        # Hundreds of files would each take a request to store, and another to load.
        code = shutil.make_archive(str(folder / "code"), "zip", folder / "code")
        # MLflow asks for an example to infer a signature from, although it is given one.
        with warnings.catch_warnings(record=True):
            mlflow.pyfunc.save_model(
                str(folder / MODEL_FOLDER),
                python_model=str(_PACKAGE / "registry" / "served.py"),
                artifacts={"bundle": str(folder / "bundle"), "code": code},
                signature=_signature(bundle.spec.abilities.properties),
                pip_requirements=_requirements(bundle),
            )
        client.log_artifacts(run.id, str(folder / MODEL_FOLDER), MODEL_FOLDER)


def _requirements(bundle: Bundle) -> list[str]:
    names = _REQUIREMENTS + (() if bundle.spec.stages else ("torch", "transformers"))
    # PyPI has no local versions, such as the `+cpu` of a build of torch.
    return [f"{name}=={metadata.version(name).partition('+')[0]}" for name in names]


def _signature(properties: Sequence[str]) -> ModelSignature:
    inputs = [schema.ColSpec("string", "text"), schema.ColSpec("string", "id", required=False)]
    fields = [(n, tuple[str, ...] if hint is tuple else hint) for n, hint in TRIPLE_RECORD.items()]
    triples = GenericAlias(tuple, (make_dataclass("Triple", fields), ...))
    outputs = {"id": str, "text": str, "sentences": tuple[Sentence, ...], "triples": triples}
    return ModelSignature(
        schema.Schema(inputs),
        schema.Schema(
            [schema.ColSpec(_type_of(hint, properties), name) for name, hint in outputs.items()]
        ),
    )


def _type_of(hint: object, properties: Sequence[str]) -> schema.BaseType | schema.DataType:
    if isinstance(hint, type) and is_dataclass(hint):
        fields = get_type_hints(hint).items()
        return schema.Object(
            [schema.Property(n, _type_of(h, properties), False) for n, h in fields]
        )
    if hint in _SCALARS:
        return schema.DataType[_SCALARS[hint]]
    if isinstance(hint, UnionType):
        return _type_of(get_args(hint)[0], properties)
    if get_origin(hint) is tuple:
        return schema.Array(_type_of(get_args(hint)[0], properties))
    # What is left is a number for each proto-role property. MLflow has no empty object.
    numbers = [schema.Property(name, schema.DataType.double, False) for name in properties]
    return schema.Object(numbers) if numbers else schema.Map(schema.DataType.double)
