"""Reads, segments, labels and stages a shard, in one process and in constant memory."""

import io
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from raysrl.annotation import Sentence
from raysrl.errors import RaysrlError, TryAgainError
from raysrl.gc_pause import gc_paused
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.lexicon import Lexicon
from raysrl.readers.rows import Reject
from raysrl.silver.distributions import Distributions, count_labels, empty_distributions
from raysrl.silver.manifest import Manifest
from raysrl.silver.output import Output, Record, Staged, shard_name
from raysrl.silver.schema import Origin, silver_schema, silver_table, silver_writer
from raysrl.silver.shards import Piece, Settings, Shard, known_layout, rows_of
from raysrl.storage.addresses import store_of, uri_of
from raysrl.text.sentences import split_sentences

_WORDS_PER_ROW_GROUP = 60_000
# Small files are fetched this many at a time, since each costs a round trip.
_FETCHED_TOGETHER, _SMALL_FILE_BYTES = 16, 2**18
# For a file that cannot be read, this stands in for the rows that could not be counted.
_USUAL_ROW_BYTES = 500
_QUOTED_REJECTS = 3


class Assignment(NamedTuple):
    """What every worker of a run needs. `run` is the manifest as far as it names shards."""

    bundle: Bundle
    lexicon: Lexicon | None
    settings: Settings
    output: Output
    run: Manifest


@dataclass
class Outcome:
    """What became of the shard at `index` in the plan. Pieces with `failures` stay pending."""

    index: int
    staged: Staged | None = None
    failures: list[RaysrlError] = field(default_factory=list)
    first_rejects: list[str] = field(default_factory=list)
    distributions: Distributions = field(default_factory=empty_distributions)


class ShardLabeler:
    def __init__(self, assignment: Assignment, device: str) -> None:
        bundle, lexicon, self._settings, self._output, self._run = assignment
        self._predictor = make_predictor(bundle, lexicon, device, threads=1)
        self._schema = silver_schema(self._settings.options.keep_columns)

    def __call__(self, index: int, shard: Shard) -> Outcome:
        outcome = Outcome(index)
        record: Record = {}
        try:
            with tempfile.TemporaryDirectory() as folder:
                rows, rejects = Path(folder, "rows"), Path(folder, "rejects")
                with rejects.open("w") as reject_lines:
                    self._write(
                        self._sentences(shard, record, reject_lines, outcome), rows, outcome
                    )
                if record:
                    name = shard_name(self._settings.identify(list(record)), self._run)
                    outcome.staged = self._output.stage(name, rows, rejects, record)
        except RaysrlError as error:
            return Outcome(index, failures=[error])
        except OSError as error:
            return Outcome(index, failures=[TryAgainError(f"a worker's temporary folder: {error}")])
        return outcome

    def _write(
        self, stream: Iterator[tuple[Origin, Sentence]], path: Path, outcome: Outcome
    ) -> None:
        with silver_writer(path, self._schema) as writer:
            for origins, sentences in _row_groups(stream):
                writer.write_table(self._label(origins, sentences, outcome))

    @gc_paused()
    def _label(self, origins: list[Origin], sentences: list[Sentence], outcome: Outcome) -> Any:
        labelled = self._predictor.predict(sentences)
        count_labels(outcome.distributions, labelled)
        return silver_table(self._schema, self._settings.model, origins, labelled)

    def _sentences(
        self, shard: Shard, record: Record, reject_lines: IO[str], outcome: Outcome
    ) -> Iterator[tuple[Origin, Sentence]]:
        options = self._settings.options
        for piece, stream in _opened(shard):
            if isinstance(stream, RaysrlError):
                outcome.failures.append(stream)
                continue
            counts = record[piece] = Counter()
            source = uri_of(piece.file.address)
            file_name = piece.file.address.rpartition("/")[2].encode(errors="replace").decode()
            with stream:
                for row in rows_of(piece, stream, options):
                    line = row.position.line
                    if isinstance(row, Reject):
                        counts.update(rejects=1, rows_lost=self._rows_lost(piece, row))
                        entry = {"file": source, "line": line, "reason": row.reason}
                        reject_lines.write(json.dumps(entry) + "\n")
                        if len(outcome.first_rejects) < _QUOTED_REJECTS:
                            outcome.first_rejects.append(
                                f"{piece.file.address}:{line}: {row.reason}"
                            )
                        continue
                    counts["documents"] += 1
                    doc_id = row.id or f"{file_name}:{line}"
                    kept = row.kept or (None,) * len(options.keep_columns)
                    for index, sentence in enumerate(split_sentences(row.text)):
                        counts["sentences"] += 1
                        counts["words"] += len(sentence.tokens)
                        yield Origin(doc_id, index, source, kept), sentence

    def _rows_lost(self, piece: Piece, reject: Reject) -> int:
        options = self._settings.options
        if not reject.ends_file or known_layout(piece.file, options).is_one_document(options):
            return 1
        return max(1, piece.file.size // _USUAL_ROW_BYTES - reject.position.line)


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

    with ThreadPoolExecutor(_FETCHED_TOGETHER) as pool:
        for start in range(0, len(shard), _FETCHED_TOGETHER):
            pieces = shard[start : start + _FETCHED_TOGETHER]
            streams = list(pool.map(open_piece, pieces))
            # In an outage, waiting again for each group of files would take hours.
            if len(pieces) > 1 and all(isinstance(each, TryAgainError) for each in streams):
                raise TryAgainError(str(streams[0]))
            yield from zip(pieces, streams, strict=True)


def _row_groups(
    stream: Iterator[tuple[Origin, Sentence]],
) -> Iterator[tuple[list[Origin], list[Sentence]]]:
    origins, sentences, size = [], [], 0
    for origin, sentence in stream:
        origins.append(origin)
        sentences.append(sentence)
        # Long tokens and kept columns weigh too, since every row repeats the latter.
        characters = (
            len(sentence.text) + len(origin.doc_id) + sum(len(x or "") for x in origin.kept)
        )
        size += len(sentence.tokens) + characters // 500
        if size >= _WORDS_PER_ROW_GROUP:
            yield origins, sentences
            origins, sentences, size = [], [], 0
    if sentences:
        yield origins, sentences
