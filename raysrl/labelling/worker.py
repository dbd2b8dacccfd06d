"""Reads, labels and stages a shard, in constant memory."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.core.lexicon import Lexicon
from raysrl.files.readers.rows import START, Reject, Row
from raysrl.files.storage.addresses import file_name, store_of, uri_of
from raysrl.files.storage.store import IO_THREADS, in_parallel
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.labelling.documents import Document, DocumentLabeler, Rows, row_groups
from raysrl.labelling.isolation import IsolatedLabeler
from raysrl.labelling.publishing import Staged, Stager
from raysrl.labelling.scratch import scratch_files
from raysrl.labelling.shards import Shard, known_layout, rows_of
from raysrl.silver.distributions import Distributions, empty_distributions
from raysrl.silver.manifest import StoredShard
from raysrl.silver.records import Piece, Record, add_to_footer, key_prefix
from raysrl.silver.schema import Origin, silver_schema, silver_writer
from raysrl.text.segmenting import SEGMENTATION_VERSION

# Documents are labelled this many together, and so are suspected together after a crash.
_CHARACTERS_TOGETHER, _CHARACTERS_PER_ROW = 2**19, 128
# Small files are fetched several at a time, since each costs a round trip.
_SMALL_FILE_BYTES = 2**18
# For a file that cannot be read, this stands in for the rows that could not be counted.
_USUAL_ROW_BYTES = 500
_QUOTED_REJECTS = 3


class Assignment(NamedTuple):
    """What every worker of a run needs."""

    bundle: Bundle
    lexicon: Lexicon | None
    stager: Stager

    def schema(self) -> pa.Schema:
        settings, properties = self.stager.settings, self.bundle.spec.abilities.properties
        return silver_schema(properties, settings.options.keep_columns, settings.distributions)

    def labeler(self, device: str) -> DocumentLabeler:
        predictor = make_predictor(self.bundle, self.lexicon, device, threads=1)
        settings = self.stager.settings
        return DocumentLabeler(predictor, self.schema(), settings.model, settings.split)


@dataclass
class Outcome:
    """What became of a shard. Pieces with `failures` stay pending."""

    staged: Staged | None = None
    failures: list[RaysrlError] = field(default_factory=list)
    first_rejects: list[str] = field(default_factory=list)
    distributions: Distributions = field(default_factory=empty_distributions)


class ShardLabeler:
    """It labels in its own process until something goes wrong, and `isolated` from then on.

    It calls `beat` with True at each sign of progress, and with False before a wait on the store.
    """

    def __init__(
        self,
        assignment: Assignment,
        device: str,
        isolated: bool = False,
        beat: Callable[[bool], None] = lambda _: None,
    ) -> None:
        self._assignment, self._device = assignment, device
        self._isolated, self._beat = isolated, beat
        self._labeler: DocumentLabeler | IsolatedLabeler | None = None

    def __call__(self, shard: Shard) -> Outcome:
        try:
            return self._label(shard)
        except RaysrlError as error:
            return Outcome(failures=[error])
        except Exception:
            if self._isolated:
                raise
            self._isolated, self._labeler = True, None
        finally:
            self._beat(False)
        return self(shard)

    def close(self) -> None:
        if isinstance(self._labeler, IsolatedLabeler):
            self._labeler.close()

    def _label(self, shard: Shard) -> Outcome:
        stager, make = self._assignment.stager, partial(self._assignment.labeler, self._device)
        self._beat(True)
        if self._labeler is None:
            beat = partial(self._beat, True)
            self._labeler = IsolatedLabeler(make, beat) if self._isolated else make()
        with scratch_files() as (rows, rejects):
            with rejects.open("w") as lines, silver_writer(rows, self._assignment.schema()) as part:
                tally = _Tally(stager, lines)
                for table in row_groups(self._rows(self._labeler, shard, tally)):
                    part.write_table(table)
                add_to_footer(part, tally.record)
            self._beat(False)
            if tally.record:
                made_by = StoredShard(
                    counts={},
                    segmentation=SEGMENTATION_VERSION,
                    engine=self._labeler.engine,
                    precision=self._labeler.precision,
                    has_definitions=self._assignment.lexicon is not None,
                )
                tally.outcome.staged = stager.stage(rows, rejects, tally.record, made_by)
        return tally.outcome

    def _rows(
        self, label: DocumentLabeler | IsolatedLabeler, shard: Shard, tally: "_Tally"
    ) -> Iterator[Rows]:
        for group in _groups(tally.read(shard, partial(self._beat, True))):
            documents = [tally.document(*each) for each in group]
            blamed: dict[int, str] = {}
            counts = np.zeros((3, len(group)), int)
            is_isolated = isinstance(label, IsolatedLabeler)
            for rows in label(documents, *[blamed.__setitem__] * is_isolated):
                self._beat(True)
                of_rows = np.ones_like(rows.words), rows.words, ~rows.english
                for total, each in zip(counts, of_rows, strict=True):
                    np.add.at(total, rows.documents, each)
                for name, labels in rows.distributions.items():
                    tally.outcome.distributions[name].update(labels)
                yield rows
            for index, (piece, row) in enumerate(group):
                if index in blamed:
                    reason = f"document {documents[index].origin.doc_id!r}: {blamed[index]}"
                    tally.reject(piece, Reject(row.position, reason, size=_size(row)))
                else:
                    tally.count(piece, row, *counts[:, index].tolist())


class _Tally:
    """Accounts for every row of a shard's pieces: as sentences, as a reject, or as empty."""

    def __init__(self, stager: Stager, reject_lines: IO[str]) -> None:
        self._options, self._reject_lines = stager.settings.options, reject_lines
        self.record: Record = {}
        self.outcome = Outcome()
        self._names: dict[Piece, tuple[str, str, str]] = {}

    def read(self, shard: Shard, beat: Callable[[], None]) -> Iterator[tuple[Piece, Row]]:
        for piece, stream in _opened(shard):
            beat()
            if isinstance(stream, RaysrlError):
                self.outcome.failures.append(stream)
                continue
            self.record[piece], source, seen = Counter(), uri_of(piece.file.address), 0
            self._names[piece] = file_name(piece.file.address), key_prefix(source), source
            with stream:
                for seen, row in enumerate(rows_of(piece, stream, self._options), 1):
                    if seen % 1000 == 0:
                        beat()
                    if isinstance(row, Reject):
                        self.reject(piece, row)
                    else:
                        yield piece, row
            if not seen and (piece.start, piece.end) == (START, None):
                self.record[piece]["empty"] += 1

    def document(self, piece: Piece, row: Row) -> Document:
        name, prefix, source = self._names[piece]
        doc_id = row.id or f"{name}:{row.position.place}"
        kept = row.kept or (None,) * len(self._options.keep_columns)
        return Document(row.text, Origin(doc_id, f"{prefix}{row.position.offset}", source, kept))

    def count(self, piece: Piece, row: Row, sentences: int, words: int, not_english: int) -> None:
        counts = self.record[piece]
        counts["documents" if sentences else "empty"] += 1
        counts["sentences"] += sentences
        counts["words"] += words
        counts["not_english"] += not_english
        counts["bytes_read"] += _size(row)

    def reject(self, piece: Piece, reject: Reject) -> None:
        counts, line = self.record[piece], reject.position.line
        if known_layout(piece.file, self._options).is_one_document(self._options):
            counts.update(files_lost=1, rows_lost=1, bytes_lost=max(reject.size, piece.file.size))
        elif reject.ends_file:
            size = max(reject.size, piece.file.size - reject.position.offset)
            counts.update(files_cut=1, rows_lost=max(1, size // _USUAL_ROW_BYTES), bytes_lost=size)
        else:
            counts.update(rows_lost=1, bytes_lost=reject.size)
        counts["rejects"] += 1
        entry = {"file": self._names[piece][2], "line": line, "reason": reject.reason}
        self._reject_lines.write(json.dumps(entry) + "\n")
        if len(self.outcome.first_rejects) < _QUOTED_REJECTS:
            self.outcome.first_rejects.append(f"{piece.file.address}:{line}: {reject.reason}")


def _size(row: Row) -> int:
    return row.size or len(row.text)


def _groups(rows: Iterator[tuple[Piece, Row]]) -> Iterator[list[tuple[Piece, Row]]]:
    group, size = [], 0
    for piece, row in rows:
        group.append((piece, row))
        size += _CHARACTERS_PER_ROW + max(row.size, len(row.text))
        if size >= _CHARACTERS_TOGETHER:
            yield group
            group, size = [], 0
    if group:
        yield group


def _opened(shard: Shard) -> Iterator[tuple[Piece, IO[bytes] | RaysrlError]]:
    def open_piece(piece: Piece) -> IO[bytes] | RaysrlError:
        try:
            stream = store_of(piece.file.address).open(piece.file)
            if piece.file.size > _SMALL_FILE_BYTES:
                return stream
            with stream:
                return io.BytesIO(stream.read(piece.file.size))
        except RaysrlError as error:
            return error

    for start in range(0, len(shard), IO_THREADS):
        pieces = shard[start : start + IO_THREADS]
        streams = in_parallel(open_piece, pieces)
        # In an outage, waiting again for each group of files would take hours.
        if len(pieces) > 1 and all(isinstance(each, TryAgainError) for each in streams):
            raise TryAgainError(str(streams[0]))
        yield from zip(pieces, streams, strict=True)
