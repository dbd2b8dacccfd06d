"""Frozen word vectors (section 3.1). They are no part of the network, so checkpoints stay small."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from raysrl.core.errors import RaysrlError
from raysrl.models.batching.pieces import PieceCutter, stack_windows
from raysrl.models.engine import length_sorted_batches
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.glove import read_glove

Words = tuple[str, ...]

_TABLE = "table"
_WINDOW, _BATCH_PIECES, _SENTENCES_PER_COMMIT = 256, 1024, 500
_SECONDS_TO_WAIT = 600


@dataclass
class Embeddings:
    """Gives each sentence [1 + words, width] values, of which the first row is its CLS vector.

    `tensors` are in fp16. `vocabulary` is a tokenizer's JSON, or GloVe's list of words. With a
    `cache`, which only training has, contextual vectors are worked out once and kept.
    """

    kind: str
    description: dict[str, Any]
    vocabulary: str
    tensors: dict[str, np.ndarray]
    cache: Path | None = None
    _known: dict[Words, np.ndarray] = field(default_factory=dict)

    @classmethod
    def load(cls, config: MultitaskConfig, cache: Path) -> "Embeddings":
        if config.embeddings == "glove":
            words, table = read_glove(config.encoder)
            return cls("glove", {"width": table.shape[1]}, json.dumps(words), {_TABLE: table})

        from raysrl.models.layers.encoder import describe_encoder, load_encoder

        encoder = load_encoder(config.encoder)
        table = encoder.module.get_input_embeddings().weight
        is_static = config.embeddings == "table"
        weights = {_TABLE: table} if is_static else encoder.module.state_dict()
        tensors = {name: weight.detach().half().numpy() for name, weight in weights.items()}
        description = {
            "width": table.shape[1] if is_static else encoder.module.config.hidden_size,
            "unknown_piece": encoder.unknown_piece,
            "encoder": describe_encoder(encoder.module),
        }
        digest = hashlib.sha256(encoder.tokenizer_json.encode())
        for tensor in tensors.values():
            digest.update(tensor.data)
        path = None if is_static else cache / f"features-{digest.hexdigest()[:16]}.sqlite"
        return cls(config.embeddings, description, encoder.tokenizer_json, tensors, path)

    @property
    def width(self) -> int:
        return int(self.description["width"])

    def __reduce__(self) -> tuple[Any, ...]:
        return Embeddings, (self.kind, self.description, self.vocabulary, self.tensors, self.cache)

    def of(self, sentences: Sequence[Words], device: str) -> list[np.ndarray]:
        if self.kind != "contextual":
            return list(map(self._static, sentences))
        if self.cache is None:
            return self._encode(sentences, device)
        if missing := sorted(
            set(sentences) - self._known.keys(), key=lambda words: (len(words), words)
        ):
            try:
                self._known.update(self._through_cache(self.cache, missing, device))
            except sqlite3.DatabaseError as error:
                raise RaysrlError(
                    f"{self.cache}: {error}; it is a cache, and may be deleted"
                ) from None
        return [self._known[words] for words in sentences]

    def _through_cache(
        self, path: Path, sentences: Sequence[Words], device: str
    ) -> Iterator[tuple[Words, np.ndarray]]:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, _SECONDS_TO_WAIT, isolation_level=None)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)"
            )
            for start in range(0, len(sentences), _SENTENCES_PER_COMMIT):
                part = sentences[start : start + _SENTENCES_PER_COMMIT]
                keys = {
                    words: hashlib.sha256(json.dumps(words).encode()).digest() for words in part
                }
                # Trials that start together take turns, and so do not repeat each other's work.
                database.execute("BEGIN IMMEDIATE")
                query = "SELECT value FROM features WHERE key = ?"
                rows = {words: database.execute(query, [keys[words]]).fetchone() for words in part}
                new = [words for words in part if rows[words] is None]
                for words, vectors in zip(new, self._encode(new, device), strict=True):
                    rows[words] = (vectors.tobytes(),)
                    database.execute(
                        "INSERT INTO features VALUES (?, ?)", (keys[words], *rows[words])
                    )
                database.execute("COMMIT")
                for words, (stored,) in rows.items():
                    yield words, np.frombuffer(stored, np.float16).reshape(-1, self.width)

    def _static(self, words: Words) -> np.ndarray:
        """Static vectors: the mean of a word's pieces, or its GloVe row (zero if it has none)."""
        table, vectors = self.tensors[_TABLE], np.zeros((1 + len(words), self.width), np.float16)
        for row, word in enumerate(words, 1):
            if self.kind == "table":
                (pieces,) = self._cutter.pieces_of([word])
                vectors[row] = table[pieces[0]] if len(pieces) == 1 else table[pieces].mean(0)
            elif (found := self._rows.get(word, self._rows.get(word.lower()))) is not None:
                vectors[row] = table[found]
        return vectors

    def _encode(self, sentences: Sequence[Words], device: str) -> list[np.ndarray]:
        import torch

        cut = [self._cutter.windows(words) for words in sentences]
        windows = [window for of_sentence in cut for window in of_sentence]
        picked = {}
        for batch in length_sorted_batches([len(window.ids) for window in windows], _BATCH_PIECES):
            arrays = stack_windows([windows[index] for index in batch])
            mask = torch.from_numpy(arrays["mask"]).to(device) if "mask" in arrays else None
            module = self._module.to(device)
            with torch.no_grad():
                states = module(torch.from_numpy(arrays["ids"]).to(device), attention_mask=mask)[0]
            for index, vectors in zip(batch, states.half().cpu().numpy(), strict=True):
                picked[index] = vectors[[0, *windows[index].first_pieces]]
        in_order = (picked[index] for index in range(len(windows)))
        return [
            np.concatenate([next(in_order)[bool(later) :] for later in range(len(of_sentence))])
            for of_sentence in cut
        ]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(json.loads(self.vocabulary))}

    @cached_property
    def _cutter(self) -> PieceCutter:
        return PieceCutter(self.vocabulary, self.description["unknown_piece"], _WINDOW)

    @cached_property
    def _module(self) -> Any:
        import torch

        from raysrl.models.layers.encoder import blank_encoder

        # Whether the cache has a sentence must not change the random numbers that training sees.
        with torch.random.fork_rng(devices=[]):
            module = blank_encoder(self.description["encoder"])
        module.load_state_dict({name: torch.tensor(array) for name, array in self.tensors.items()})
        return module.eval()
