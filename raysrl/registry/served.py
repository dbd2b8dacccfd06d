"""The code of a registered model. MLflow stores this file and runs it, so nothing is pickled."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Mapping
from functools import wraps
from importlib.util import find_spec

import mlflow
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import PyFuncModel, PythonModelContext

_bad_request = MlflowException.invalid_parameter_value


class ServedLabeler(mlflow.pyfunc.PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        if find_spec("raysrl") is None:
            folder = tempfile.mkdtemp(prefix="raysrl-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            shutil.unpack_archive(context.artifacts["code"], folder)
            sys.path.append(folder)
        import raysrl

        self._labeler = raysrl.load(context.artifacts["bundle"])
        _prepare_requests_first()

    def prepare_raysrl_request(self, given: object, params: object) -> pd.DataFrame:
        """The request as the table that the signature declares, or an error that says why not."""
        if params:
            names = list(params) if isinstance(params, Mapping) else params
            raise _bad_request(f"this model takes no params, and was given {names}")
        return _declared_table(_as_table(given))

    # Under any other type hint, MLflow would itself cut a table down to its first column.
    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: object = None
    ) -> pd.DataFrame:
        from raysrl.core.gc_pause import gc_paused
        from raysrl.events.tables import triple_record

        table = self.prepare_raysrl_request(model_input, params)
        ids = table["id"].tolist() if "id" in table else None
        with gc_paused():
            rows = [
                document.to_dict(sequence=tuple)
                | {"triples": tuple(map(triple_record, document.triples()))}
                for document in self._labeler(table["text"].tolist(), ids)
            ]
        return pd.DataFrame(rows, columns=["id", "text", "sentences", "triples"])


def _prepare_requests_first() -> None:
    """Let our models, and no others, see a request before MLflow applies their signature.

    MLflow silently drops the params and columns that a signature does not name, and has no hook.
    """
    if hasattr(predict := PyFuncModel.predict, "prepares_raysrl_requests"):
        return

    @wraps(predict)
    def prepared(model: PyFuncModel, data: object, params: object = None) -> object:
        inner = getattr(model._model_impl, "python_model", None)
        if hasattr(type(inner), "prepare_raysrl_request"):
            data = inner.prepare_raysrl_request(data, params)  # type: ignore[union-attr]
        return predict(model, data, params)

    prepared.prepares_raysrl_requests = True  # type: ignore[attr-defined]
    PyFuncModel.predict = prepared


def _as_table(given: object) -> pd.DataFrame:
    """A table from a table, a text, a record, a list of texts or of records, or named columns."""
    if isinstance(given, pd.DataFrame | pd.Series):
        return pd.DataFrame(given)
    values = _without_arrays(given)
    is_columns = isinstance(values, dict) and any(isinstance(v, list) for v in values.values())
    return pd.DataFrame(
        values if is_columns or isinstance(values, list) else [values], dtype=object
    )


def _without_arrays(value: object) -> object:
    """The value with lists for arrays, which MLflow's server makes of a request's values."""
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        return value.tolist()
    if isinstance(value, Mapping):
        return {name: _without_arrays(item) for name, item in value.items()}
    return [_without_arrays(item) for item in value] if isinstance(value, list | tuple) else value


def _declared_table(table: pd.DataFrame) -> pd.DataFrame:
    """Its column of text as `text`, and any ids as `id`."""
    if table.empty:
        return pd.DataFrame({"text": []}, dtype=object)
    names = [str(name).strip().casefold() for name in table.columns]
    others = [index for index, name in enumerate(names) if name != "id"]
    if "text" not in names and len(others) != 1:
        raise _bad_request(f"the input needs a column called 'text', and has {list(table.columns)}")
    column = names.index("text") if "text" in names else others[0]
    columns = {"text": table.iloc[:, column].tolist()}
    for row, text in enumerate(columns["text"]):
        if not isinstance(text, str):
            name = table.columns[column]
            raise _bad_request(f"row {row} of column {name!r} is {text!r}, which is not text")
    if "id" in names:
        columns["id"] = list(map(str, table.iloc[:, names.index("id")]))
    return pd.DataFrame(columns, dtype=object)


mlflow.models.set_model(ServedLabeler())
