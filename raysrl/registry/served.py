"""The code of a registered model. MLflow stores this file and runs it, so nothing is pickled."""

import sys
from collections.abc import Mapping
from dataclasses import asdict

import mlflow
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import PythonModelContext


class ServedLabeler(mlflow.pyfunc.PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        # The stored copy comes last, so that it never hides an installed raysrl.
        sys.path.append(context.artifacts["code"])
        import raysrl

        self._labeler = raysrl.load(context.artifacts["bundle"])

    # Under any other type hint, MLflow would itself cut a table down to its first column.
    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: object = None
    ) -> pd.DataFrame:
        texts, ids = _texts_and_ids(_as_table(model_input))
        rows = [asdict(document) for document in self._labeler(texts)]
        table = pd.DataFrame(rows, columns=["id", "text", "sentences"])
        return table if ids is None else table.assign(id=ids)


def _as_table(given: object) -> pd.DataFrame:
    """From a table, a text, a record, a list of texts or of records, or columns by name."""
    if isinstance(given, pd.DataFrame | pd.Series):
        return pd.DataFrame(given)
    values = _without_arrays(given)
    is_columns = isinstance(values, dict) and any(isinstance(v, list) for v in values.values())
    return pd.DataFrame(
        values if is_columns or isinstance(values, list) else [values], dtype=object
    )


def _without_arrays(value: object) -> object:
    """MLflow's server turns the values of a request into NumPy arrays."""
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        return value.tolist()
    if isinstance(value, Mapping):
        return {name: _without_arrays(each) for name, each in value.items()}
    return [_without_arrays(each) for each in value] if isinstance(value, list | tuple) else value


def _texts_and_ids(table: pd.DataFrame) -> tuple[list[str], list[str] | None]:
    if table.empty:
        return [], None
    names = [str(name).strip().casefold() for name in table.columns]
    others = [index for index, name in enumerate(names) if name != "id"]
    if not others:
        raise MlflowException.invalid_parameter_value("the input has ids, but no column of text")
    column = names.index("text") if "text" in names else others[0]
    texts = table.iloc[:, column].tolist()
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise MlflowException.invalid_parameter_value(
                f"row {row} of column {table.columns[column]!r} is {text!r}, which is not text"
            )
    return texts, list(map(str, table.iloc[:, names.index("id")])) if "id" in names else None


mlflow.models.set_model(ServedLabeler())
