"""Reads a shard's extents, and accounts for every record: as sentences, as a reject or as empty."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.readers.rows import START, ReadOptions, Reject, Row
from raysrl.files.storage.addresses import file_name, is_s3, store_of, uri_of
from raysrl.files.storage.store import IO_THREADS, FileChangedError, StoredFile, in_parallel
from raysrl.labelling.digests import HEAD_BYTES, digests_of, head_hash, head_hash_in
from raysrl.labelling.documents import Document
from raysrl.labelling.rejects import hidden_rows
from raysrl.labelling.shards import Shard, known_layout, open_extent, rows_of
from raysrl.silver.records import Extent, Record
from raysrl.silver.schema import Origin

# Small files are fetched several at a time, since each costs a round trip.
_SMALL_FILE_BYTES = 2**18
_QUOTED_REJECTS, _ROWS_PER_BEAT = 3, 1000

_Beat = Callable[[], None]
_Opened = tuple[Extent, IO[bytes]] | RaysrlError


class Account:
    """The counts of one extent. `rejects` counts its rejects by their size and their records."""

    def __init__(self, extent: Extent, options: ReadOptions) -> None:
        self.extent, self.layout = extent, known_layout(extent.file, options)
        self.counts: Counter[str] = Counter()
        self.rejects: Counter[tuple[int, int]] = Counter()
        self.name, self.source = file_name(extent.file.address), uri_of(extent.file.address)

    def count(self, row: Row, sentences: int, words: int, not_english: int) -> None:
        counts = self.counts
        counts["documents" if sentences else "empty"] += 1
        counts["sentences"] += sentences
        counts["words"] += words
        counts["not_english"] += not_english
        counts["bytes_read"] += size_of(row)


class Tally:
    """`failures` are the faults of files that could not be opened, and so stay pending."""

    def __init__(self, options: ReadOptions, reject_lines: IO[str]) -> None:
        self._options, self._reject_lines = options, reject_lines
        self._accounts: list[Account] = []
        self.failures: list[RaysrlError] = []
        self.first_rejects: list[str] = []

    def read(self, shard: Shard, beat: _Beat) -> Iterator[tuple[Account, Row]]:
        for opened in _opened(shard, self._options, beat):
            beat()
            if isinstance(opened, RaysrlError):
                self.failures.append(opened)
                continue
            extent, stream = opened
            with stream:
                for seen, (account, row) in enumerate(self._records(extent, stream), 1):
                    if seen % _ROWS_PER_BEAT == 0:
                        beat()
                    if isinstance(row, Reject):
                        self.reject(account, row)
                    else:
                        yield account, row
                if not isinstance(stream, io.BytesIO):
                    _check_unchanged(extent, self._options, beat)

    def document(self, account: Account, row: Row) -> Document:
        doc_id = row.id or f"{account.name}:{row.position.place}"
        key = f"{account.extent.key_prefix}{row.position.offset}"
        kept = row.kept or (None,) * len(self._options.keep_columns)
        return Document(row.text, Origin(doc_id, key, account.source, kept))

    def reject(self, account: Account, reject: Reject) -> None:
        file, line, size = account.extent.file, reject.position.line, reject.size
        if account.layout.is_one_document(self._options):
            account.counts.update(rejects=1, rows_lost=1, bytes_lost=max(size, file.size))
        else:
            size = max(size, file.size - reject.position.offset) if reject.ends_file else size
            account.counts.update(rejects=1, bytes_lost=size, files_cut=int(reject.ends_file))
            account.rejects[size, reject.records] += 1
        entry = {"file": account.source, "line": line, "reason": reject.reason}
        self._reject_lines.write(json.dumps(entry) + "\n")
        if len(self.first_rejects) < _QUOTED_REJECTS:
            self.first_rejects.append(f"{file.address}:{line}: {reject.reason}")

    def record(self) -> Record:
        """The shard's record, once every row has been counted."""
        of_file: dict[StoredFile, Counter[str]] = {}
        for account in self._accounts:
            of_file.setdefault(account.extent.file, Counter()).update(account.counts)
        record = {}
        for account in self._accounts:
            extent, counts, beside = account.extent, account.counts, of_file[account.extent.file]
            counts["rows_lost"] += hidden_rows(account.rejects.elements(), beside)
            if extent.start == START and extent.end is None:
                counts["files_lost"] = int(counts["rejects"] > 0 == counts["bytes_read"])
                counts["empty"] += not +counts
            record[extent] = +counts
        return record

    def _records(self, extent: Extent, stream: IO[bytes]) -> Iterator[tuple[Account, Row | Reject]]:
        """A last record with no newline may be half written, so it gets an extent of its own.

        If the file grows, only that extent is redone. If it has grown already, the record is left.
        """
        self._accounts.append(account := Account(extent, self._options))
        is_plain = account.layout.can_grow(self._options) and not account.layout.codec
        may_be_cut = False
        if is_plain and extent.end is None and extent.file.size:
            stream.seek(extent.file.size - 1)
            may_be_cut = stream.read(1) not in b"\r\n"
        last, seen = None, 0
        for seen, row in enumerate(rows_of(extent, self._options, stream), 1):  # noqa: B007
            if last:
                yield account, last
            last = row
        if last and may_be_cut and not (isinstance(last, Reject) and last.ends_file):
            if seen > 1:
                account.extent = extent._replace(end=last.position)
                tail = extent._replace(start=last.position, weight=0)
                self._accounts.append(account := Account(tail, self._options))
            is_whole = isinstance(last, Row) and account.layout.format in ("json", "jsonl")
            if not is_whole and _has_changed(extent.file):
                account.counts["unread"] = 1
                return
            account.counts["ends_mid_record"] = int(isinstance(last, Reject))
        if last:
            yield account, last


def size_of(row: Row) -> int:
    return row.size or len(row.text)


def _has_changed(file: StoredFile) -> bool:
    # S3 refuses to serve any other version, so it need not be asked.
    return not is_s3(file.address) and store_of(file.address).find(file.address) != file


def _check_unchanged(extent: Extent, options: ReadOptions, beat: _Beat) -> None:
    """Raise if a file has done more than grow. Only its last extent's worker reads all of it."""
    if extent.digest and _has_changed(extent.file):
        with open_extent(extent, options) as stream:
            is_same = head_hash(stream.read(HEAD_BYTES)) == head_hash_in(extent.digest)
            if is_same and extent.end is None:
                is_same = digests_of(stream, [extent.file.size], beat) == [extent.digest]
        if not is_same:
            raise FileChangedError(extent.file.address)


def _open(extent: Extent, options: ReadOptions, beat: _Beat) -> _Opened:
    """The extent with its digest, and a stream of its file."""
    try:
        stream: IO[bytes] = open_extent(extent, options)
        if extent.file.size <= _SMALL_FILE_BYTES:
            with stream as whole:
                stream = io.BytesIO(whole.read(extent.file.size))
        elif extent.digest:
            return extent, stream
        (digest,) = digests_of(stream, [extent.file.size], beat)
        if extent.digest not in (None, digest):
            return FileChangedError(extent.file.address)
        return extent._replace(digest=digest), stream
    except RaysrlError as error:
        return error


def _opened(shard: Shard, options: ReadOptions, beat: _Beat) -> Iterator[_Opened]:
    for start in range(0, len(shard), IO_THREADS):
        extents = shard[start : start + IO_THREADS]
        if is_s3(extents[0].file.address):
            results = in_parallel(lambda extent: _open(extent, options, beat), extents)
        else:
            results = [_open(extent, options, beat) for extent in extents]
        outages = [result for result in results if type(result) is TryAgainError]
        # In an outage, waiting again for each group of files would take hours.
        if len(outages) == len(extents) > 1:
            raise outages[0]
        yield from results
