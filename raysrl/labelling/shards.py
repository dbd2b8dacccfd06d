"""Shards: the units of work, cut from large files and packed from small ones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO

from raysrl.core.errors import RaysrlError, first_line
from raysrl.files.readers.documents import Layout, layout_of, read_documents
from raysrl.files.readers.rows import START, Position, ReadOptions, Reject, Row
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import StoredFile, in_parallel
from raysrl.silver.records import Piece

_SMALLEST_SHARD_BYTES, _LARGEST_SHARD_BYTES, _USUAL_SHARD_COUNT = 2**18, 2**23, 1024
# Opening a file or reading a row costs about as much as labelling this much text.
_FILE_BYTES, _ROW_BYTES = 128, 8
_USUAL_COMPRESSION = 4

Shard = Sequence[Piece]


def pending_pieces(
    files: Iterable[StoredFile], done: Mapping[str, Sequence[Piece]], options: ReadOptions
) -> list[Piece]:
    """What the finished pieces leave of each file."""
    pending = []
    for file in files:
        layout = known_layout(file, options)
        compressed = layout.codec or layout.format == "parquet"
        finished = sorted(done.get(file.address, ()), key=lambda piece: piece.start)
        starts = [START, *(piece.end for piece in finished)]
        ends = [*(piece.start for piece in finished), None]
        gaps = [(a, b) for a, b in zip(starts, ends, strict=True) if a is not None and a != b]
        left = file.size * (_USUAL_COMPRESSION if compressed else 1) - weight_of(finished)
        pending += [Piece(file, *gap, max(0, left) // len(gaps) + _FILE_BYTES) for gap in gaps]
    return pending


def plan_shards(
    pending: Sequence[Piece], options: ReadOptions, shard_bytes: int | None = None
) -> list[Shard]:
    """The plan depends on the inputs alone, never on the number of workers."""
    usual = weight_of(pending) // _USUAL_SHARD_COUNT
    size = shard_bytes or min(max(usual, _SMALLEST_SHARD_BYTES), _LARGEST_SHARD_BYTES)
    large = [
        piece
        for piece in pending
        if piece.weight > size and known_layout(piece.file, options).is_splittable(options)
    ]
    cuts = dict(zip(large, in_parallel(lambda p: _cut(p, options, size), large), strict=True))
    shards: list[list[Piece]] = []
    room = 0
    for piece in (part for whole in pending for part in cuts.get(whole, [whole])):
        if piece.weight > room:
            shards.append([])
            room = size
        shards[-1].append(piece)
        room -= piece.weight
    # Heaviest first, so that no worker is left alone with a long one at the end.
    return sorted(shards, key=weight_of, reverse=True)


def weight_of(pieces: Iterable[Piece]) -> int:
    return sum(piece.weight for piece in pieces)


def known_layout(file: StoredFile, options: ReadOptions) -> Layout:
    layout = layout_of(file.address, options)
    assert layout, "listing leaves out files of unknown formats"
    return layout


def rows_of(piece: Piece, stream: IO[bytes], options: ReadOptions) -> Iterator[Row | Reject]:
    layout = known_layout(piece.file, options)
    reached = piece.start
    try:
        for row in read_documents(stream, piece.file.size, layout, options, piece.start):
            # A failure to read just past the end belongs to the next piece.
            if piece.end and row.position.offset >= piece.end.offset:
                return
            yield row
            reached = Position(row.position.offset + 1, row.position.line + 1)
    except RaysrlError:
        raise
    except Exception as error:
        # Stores raise only our own errors, so this one comes of the file's content.
        cause = f"{type(error).__name__}: {first_line(error)}"
        yield Reject(reached, f"not readable from here on: {cause}", ends_file=True)


def _cut(piece: Piece, options: ReadOptions, size: int) -> list[Piece]:
    """Reading it through gives cuts between whole rows, with their true line numbers."""
    pieces = []
    start, weight = piece.start, 0
    try:
        with store_of(piece.file.address).open(piece.file) as stream:
            for row in rows_of(piece, stream, options):
                if weight >= size and not (isinstance(row, Reject) and row.ends_file):
                    pieces.append(Piece(piece.file, start, row.position, weight))
                    start, weight = row.position, 0
                weight += _ROW_BYTES + (len(row.text) if isinstance(row, Row) else 0)
    except RaysrlError:
        # The worker meets the same fault and reports it, while the other files go on.
        return [*pieces, piece._replace(start=start)]
    return [*pieces, Piece(piece.file, start, piece.end, weight)]
