"""From documents to rows of the table. Nothing here reads an input or knows of a store."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raysrl.inference.pipeline import label_texts
from raysrl.models.contract import Predictor
from raysrl.silver.distributions import Distributions, distributions_of
from raysrl.silver.schema import Origin, silver_table
from raysrl.text.segmenting import Split

_WORDS_PER_ROW_GROUP, _BYTES_PER_ROW_GROUP = 60_000, 2**26


class Document(NamedTuple):
    text: str
    origin: Origin


class Rows(NamedTuple):
    """For each row of the `table`: which of the `documents` it is in, and how many `words`."""

    table: pa.Table
    documents: np.ndarray
    words: np.ndarray
    english: np.ndarray
    distributions: Distributions


class DocumentLabeler:
    def __init__(
        self, predictor: Predictor, schema: pa.Schema, model: str, split: Split = "auto"
    ) -> None:
        self._predictor, self._schema, self._model, self._split = predictor, schema, model, split
        self.engine, self.precision = predictor.engine.name, predictor.engine.precision

    def __call__(self, documents: Sequence[Document]) -> Iterator[Rows]:
        texts, origins = [d.text for d in documents], [d.origin for d in documents]
        distributions = "distributions" in self._schema.names
        for batch in label_texts(self._predictor, texts, self._split, distributions=distributions):
            tokens, table = batch.tokens, silver_table(self._schema, self._model, origins, batch)
            words, counts = np.diff(tokens.bounds), distributions_of(batch.frames)
            yield Rows(table, tokens.documents, words, tokens.english, counts)


def row_groups(batches: Iterable[Rows]) -> Iterator[pa.Table]:
    """Joins batches into row groups, which are limited in words and in bytes."""
    tables, words, size = [], 0, 0
    for rows in batches:
        tables.append(rows.table)
        words, size = words + int(rows.words.sum()), size + rows.table.nbytes
        if words >= _WORDS_PER_ROW_GROUP or size >= _BYTES_PER_ROW_GROUP:
            yield pa.concat_tables(tables)
            tables, words, size = [], 0, 0
    if tables:
        yield pa.concat_tables(tables)
