"""A labeler for the user's own `map_batches`."""

from typing import Any

import pyarrow as pa

from raysrl.api import load
from raysrl.silver.schema import SENTENCE, sentence_row

__all__ = ["BatchLabeler"]


class BatchLabeler:
    """Adds a column with each text's sentences, nested as in silver data. A null text gives null.

    It takes batches in any of Ray's formats, and returns Arrow. Other options go to `raysrl.load`.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        text_column: str = "text",
        output_column: str = "sentences",
        **options: Any,
    ) -> None:
        # Ray gives an actor one core unless asked for more.
        self._labeler = load(model, **{"threads": 1, **options})
        self._text_column, self._output_column = text_column, output_column

    def __call__(self, batch: Any) -> pa.Table:
        table = pa.table(batch)
        if self._text_column not in table.column_names:
            raise ValueError(f"text_column: no {self._text_column!r} among {table.column_names}")
        if self._output_column in table.column_names:
            raise ValueError(f"output_column: the batch already has {self._output_column!r}")
        texts = table[self._text_column].to_pylist()
        documents = iter(self._labeler([text for text in texts if text is not None]))
        rows = [
            None if text is None else list(map(sentence_row, next(documents).sentences))
            for text in texts
        ]
        return table.append_column(self._output_column, pa.array(rows, pa.list_(SENTENCE)))
