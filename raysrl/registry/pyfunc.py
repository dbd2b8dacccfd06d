"""A bundle as an MLflow pyfunc model."""

import shutil
import tempfile
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pyarrow as pa
from mlflow.models import ModelSignature
from mlflow.types import schema

from raysrl.inference.bundle import Bundle
from raysrl.registry.tracking import Run, mlflow_client
from raysrl.silver.schema import SENTENCE

MODEL_FOLDER, BUNDLE_FOLDER = "model", "artifacts/bundle"
_PACKAGE = Path(__file__).parent.parent
# No package index has raysrl, so its code is stored with the model, and this is what that needs.
_REQUIREMENTS = (
    "mlflow",
    "numpy",
    "onnxruntime",
    "pandas",
    "pydantic",
    "safetensors",
    "tokenizers",
)


def log_model(run: Run, bundle: Bundle) -> None:
    needed = _REQUIREMENTS + (() if bundle.spec.stages else ("torch", "transformers"))
    with tempfile.TemporaryDirectory() as scratch, mlflow_client():
        folder = Path(scratch)
        bundle.save(str(folder / "bundle"))
        left_out = shutil.ignore_patterns("starter", "__pycache__")
        shutil.copytree(_PACKAGE, folder / "code" / "raysrl", ignore=left_out)
        # MLflow asks for an example to infer a signature from, although it is given one.
        with warnings.catch_warnings(record=True):
            mlflow.pyfunc.save_model(
                str(folder / MODEL_FOLDER),
                python_model=str(_PACKAGE / "registry" / "served.py"),
                artifacts={name: str(folder / name) for name in ("bundle", "code")},
                signature=_signature(),
                pip_requirements=[f"{name}=={metadata.version(name)}" for name in needed],
            )
        run.log_folder(folder / MODEL_FOLDER, MODEL_FOLDER)


def _signature() -> Any:
    outputs = {"id": pa.string(), "text": pa.string(), "sentences": pa.list_(SENTENCE)}
    # An unnamed column takes a list of strings as well as a table.
    return ModelSignature(
        schema.Schema([schema.ColSpec("string")]),
        schema.Schema([schema.ColSpec(_type_of(kind), name) for name, kind in outputs.items()]),
    )


def _type_of(kind: pa.DataType) -> Any:
    if pa.types.is_map(kind):
        return schema.Map(_type_of(kind.item_type))
    if pa.types.is_list(kind):
        return schema.Array(_type_of(kind.value_type))
    if pa.types.is_struct(kind):
        return schema.Object([schema.Property(f.name, _type_of(f.type), False) for f in kind])
    if pa.types.is_string(kind):
        return schema.DataType.string
    return schema.DataType.long if pa.types.is_integer(kind) else schema.DataType.double
