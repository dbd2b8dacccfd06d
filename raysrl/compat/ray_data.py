"""A labeler for the user's own Ray Data pipeline."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from raysrl.annotations.corpus.store import lexicon_if_fetched
from raysrl.api import Location, locate
from raysrl.cluster.pool import Dataset, pool_member, pool_options
from raysrl.core.columns import bounds_of
from raysrl.core.errors import RaysrlError
from raysrl.inference.labeler import make_predictor
from raysrl.inference.pipeline import label_texts
from raysrl.silver.schema import sentence_array, sentence_type
from raysrl.text.segmenting import Split

if TYPE_CHECKING:
    import pandas

__all__ = ["BatchLabeler"]


class BatchLabeler:
    """Adds a column with each text's sentences, nested as in silver data. A null text gives null.

    It takes batches in any of Ray's formats, and returns Arrow. `device`, `threads` and `frames`
    are those of `raysrl.load`. The actors of one pool all load the model that the first one found.
    """

    def __init__(
        self,
        model: Location | None = None,
        *,
        text_column: str = "text",
        output_column: str = "sentences",
        split: Split = "auto",
        device: str = "auto",
        threads: int | None = 1,
        frames: Location | Iterable[Location] = (),
    ) -> None:
        self._text_column, self._output_column, self._split = text_column, output_column, split
        sources = [frames] if isinstance(frames, str | os.PathLike) else list(frames)
        self._member = member = pool_member()

        def resolved() -> str:
            stored = locate(model, sources)
            # The packaged model and a relative path lie elsewhere on another node.
            is_remote = ":/" in stored.address
            return json.dumps([stored.address if is_remote else None, stored.manifest["digest"]])

        address, digest = (
            json.loads(member.agreed(f"{model} {sources}", resolved)) if member else (None, None)
        )
        bundle = locate(address or model, sources).load()
        if digest not in (None, bundle.digest):
            raise RaysrlError(f"{model or 'the packaged model'}: is not the same for every actor")
        self.digest = bundle.digest
        self._predictor = make_predictor(bundle, lexicon_if_fetched(), device, threads)

    @classmethod
    def apply(
        cls,
        dataset: Dataset,
        model: Location | None = None,
        *,
        workers: int | None = None,
        batch_size: int = 256,
        **options: object,
    ) -> Dataset:
        """`dataset.map_batches`, with actors that leave Ray room to read and write."""
        threads = options.get("threads")
        return dataset.map_batches(
            cls,
            fn_constructor_kwargs={"model": model, **options},
            batch_size=batch_size,
            batch_format="pyarrow",
            **pool_options(workers, threads if isinstance(threads, int) else 1),
        )

    def __call__(self, batch: "pa.Table | pandas.DataFrame | Mapping[str, np.ndarray]") -> pa.Table:
        table = pa.table(batch)
        if self._text_column not in table.column_names:
            raise ValueError(f"text_column: no {self._text_column!r} among {table.column_names}")
        if self._output_column in table.column_names:
            raise ValueError(f"output_column: the batch already has {self._output_column!r}")
        texts = table[self._text_column].to_pylist()
        if not all(isinstance(text, str | None) for text in texts):
            kind = table[self._text_column].type
            raise TypeError(f"text_column: {self._text_column!r} holds {kind}, not strings")
        if self._member:
            self._member.note_work()
        return table.append_column(self._output_column, self._sentences(texts))

    def _sentences(self, texts: Sequence[str | None]) -> pa.ListArray:
        properties = self._predictor.spec.abilities.properties
        arrays, counts = [pa.array([], sentence_type(properties))], np.zeros(len(texts), int)
        for batch in label_texts(self._predictor, [text or "" for text in texts], self._split):
            arrays.append(sentence_array(batch, properties))
            np.add.at(counts, batch.tokens.documents, 1)
        is_null = pa.array([text is None for text in texts], pa.bool_())
        bounds = bounds_of(counts).astype(np.int32)
        return pa.ListArray.from_arrays(bounds, pa.concat_arrays(arrays), mask=is_null)
