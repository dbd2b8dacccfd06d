"""The code of a registered model. MLflow stores this file and runs it, so nothing is pickled."""

import sys
from dataclasses import asdict
from typing import Any

import mlflow
import pandas as pd


class ServedLabeler(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        # The stored copy comes last, so that it never hides an installed raysrl.
        sys.path.append(context.artifacts["code"])
        import raysrl

        self._labeler = raysrl.load(context.artifacts["bundle"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        documents = self._labeler(model_input.iloc[:, 0])
        return pd.DataFrame(map(asdict, documents), columns=["id", "text", "sentences"])


mlflow.models.set_model(ServedLabeler())
