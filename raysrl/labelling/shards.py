"""Shards: the units of work, cut from large files and packed from small ones."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO

from raysrl.core.errors import RaysrlError, TryAgainError, first_line
from raysrl.files.readers.documents import Layout, layout_of, read_documents
from raysrl.files.readers.rows import START, Position, ReadOptions, Reject, Row
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import SeekableReader, StoredFile, in_parallel
from raysrl.labelling.digests import digests_of
from raysrl.silver.records import Extent

_SMALLEST_SHARD_BYTES, _LARGEST_SHARD_BYTES, _USUAL_SHARD_COUNT = 2**18, 2**23, 1024
# Opening a file or reading a row costs about as much as labelling this much text.
_FILE_BYTES, _ROW_BYTES = 128, 8
_USUAL_COMPRESSION = 4

Shard = Sequence[Extent]


def pending_extents(
    files: Iterable[Extent], done: Mapping[str, Sequence[Extent]], options: ReadOptions
) -> list[Extent]:
    """The gaps that the finished extents leave in each of the whole `files`."""
    pending = []
    for whole in files:
        finished = sorted(done.get(whole.file.address, ()), key=lambda extent: extent.start)
        starts = [START, *(extent.end for extent in finished)]
        ends = [*(extent.start for extent in finished), None]
        if gaps := [(a, b) for a, b in zip(starts, ends, strict=True) if a is not None and a != b]:
            layout = known_layout(whole.file, options)
            expansion = _USUAL_COMPRESSION if layout.codec or layout.format == "parquet" else 1
            left = max(0, whole.file.size * expansion - weight_of(finished))
            weight = left // len(gaps) + _FILE_BYTES
            pending += [whole._replace(start=a, end=b, weight=weight) for a, b in gaps]
    return pending


def plan_shards(
    pending: Sequence[Extent], options: ReadOptions, shard_bytes: int | None = None
) -> list[Shard]:
    """Cut and pack the extents. The result never depends on the number of workers."""
    usual = weight_of(pending) // _USUAL_SHARD_COUNT
    size = shard_bytes or min(max(usual, _SMALLEST_SHARD_BYTES), _LARGEST_SHARD_BYTES)
    large = [
        extent
        for extent in pending
        if extent.weight > size and known_layout(extent.file, options).is_splittable(options)
    ]
    cuts = dict(zip(large, in_parallel(lambda e: _cut(e, options, size), large), strict=True))
    shards: list[list[Extent]] = []
    room = 0
    for extent in (part for whole in pending for part in cuts.get(whole, [whole])):
        if extent.weight > room or not shards:
            shards.append([])
            room = size
        shards[-1].append(extent)
        room -= extent.weight
    # Heaviest first, so that no worker is left alone with a long one at the end.
    return sorted(shards, key=weight_of, reverse=True)


def weight_of(extents: Iterable[Extent]) -> int:
    return sum(extent.weight for extent in extents)


def known_layout(file: StoredFile, options: ReadOptions) -> Layout:
    layout = layout_of(file.address, options)
    assert layout, "listing leaves out files of unknown formats"
    return layout


def open_extent(extent: Extent, options: ReadOptions) -> io.BufferedReader:
    """Open its file. That may have grown, if a digest can show that it has done nothing else."""
    may_grow = bool(extent.digest) and known_layout(extent.file, options).can_grow(options)
    return store_of(extent.file.address).open(extent.file, may_grow)


def rows_of(extent: Extent, options: ReadOptions, stream: IO[bytes]) -> Iterator[Row | Reject]:
    """An extent's records. A fault of the store is raised, and never given as a reject."""
    layout, reached = known_layout(extent.file, options), extent.start
    watched = io.BufferedReader(source := _Watched(stream), 2**16)
    try:
        for row in read_documents(watched, extent.file.size, layout, options, extent.start):
            if source.fault:
                break
            # A failure to read just past the end belongs to the next extent.
            if extent.end and row.position.offset >= extent.end.offset:
                return
            yield row
            reached = Position(row.position.offset + 1, row.position.line + 1)
    except MemoryError:
        raise TryAgainError(f"{extent.file.address}: ran out of memory while reading it") from None
    except Exception as error:
        if not source.fault:
            cause = f"{type(error).__name__}: {first_line(error)}"
            yield Reject(reached, f"not readable from here on: {cause}", ends_file=True)
    if source.fault:
        raise source.fault


class _Watched(SeekableReader):
    """Remembers the store's own error, which a parser might pass on as a fault of the content."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.fault: RaysrlError | None = None
        stream.seek(0)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        try:
            return self._stream.readinto(buffer)  # type: ignore[attr-defined]
        except RaysrlError as error:
            self.fault = error
        except Exception as error:
            self.fault = TryAgainError(
                f"a read failed: {type(error).__name__}: {first_line(error)}"
            )
        raise self.fault


def _cut(extent: Extent, options: ReadOptions, size: int) -> list[Extent]:
    """Read it through, to cut between whole rows and to know their line numbers."""
    parts = []
    start, weight = extent.start, 0
    try:
        with open_extent(extent, options) as stream:
            digest = extent.digest or digests_of(stream, [extent.file.size])[0]
            extent = extent._replace(digest=digest)
            for row in rows_of(extent, options, stream):
                if weight >= size and not (isinstance(row, Reject) and row.ends_file):
                    parts.append(extent._replace(start=start, end=row.position, weight=weight))
                    start, weight = row.position, 0
                weight += _ROW_BYTES + (len(row.text) if isinstance(row, Row) else 0)
    except RaysrlError:
        # The worker meets the same fault and reports it, while the other files go on.
        return [*parts, extent._replace(start=start)]
    return [*parts, extent._replace(start=start, weight=weight)]
