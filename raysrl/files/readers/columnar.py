"""The readers of Parquet and Arrow input."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from raysrl.files.readers.fields import Fields, first_step
from raysrl.files.readers.rows import NOT_UTF8, START, Position, Reject, Row, UnreadableError

# Few enough that a batch of very long documents still fits in memory.
_BATCH_ROWS = 16
_ARROW_FILE = b"ARROW1"
# An offset in Arrow is a batch's place times this, plus a row's place in the batch.
_ROWS_PER_PLACE = 2**32
# What a row weighs besides its text, so that one with none still counts.
_ROW_BYTES = 8
# The end of one file and the start of the next, as `cat` leaves them.
_PARQUET_SEAM, _ARROW_SEAM = b"\0PAR1PAR1\x15", b"\0ARROW1ARROW1\0\0"
_JOINED = "several files joined into one, which this format does not allow; keep them apart"


def read_parquet(stream: IO[bytes], start: Position, fields: Fields) -> Iterator[Row | Reject]:
    file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    if start == START:
        # The footer is the last file's, so earlier files are among the bytes that it does not list.
        _refuse_joined(stream, _PARQUET_SEAM, stream.seek(0, 2) - _listed_bytes(file.metadata))
    paths = [".".join(path) for path in _stored_paths(file.schema_arrow, fields)]
    index = 0
    for group in range(file.num_row_groups):
        if index + (size := file.metadata.row_group(group).num_rows) <= start.offset:
            index += size
            continue
        for batch in file.iter_batches(_BATCH_ROWS, [group], paths, use_threads=False):
            if (skipped := max(0, start.offset - index)) < len(batch):
                first = Position(index + skipped, index + skipped + 1)
                yield from _rows(batch.slice(skipped), first, fields)
            index += len(batch)


def read_arrow(stream: IO[bytes], start: Position, fields: Fields) -> Iterator[Row | Reject]:
    """Either an Arrow file, as Feather is, or an Arrow stream, as `datasets` saves."""
    is_file = stream.read(len(_ARROW_FILE)) == _ARROW_FILE
    if is_file and start == START:
        _refuse_joined(stream, _ARROW_SEAM, stream.seek(0, 2))
    stream.seek(0)
    wanted, skipped = divmod(start.offset, _ROWS_PER_PLACE)
    line = start.line
    for place, whole in (_file_batches if is_file else _stream_batches)(stream, wanted):
        paths = _stored_paths(whole.schema, fields)
        # Unlike Parquet's reader, Arrow's trusts the offsets that a file gives.
        whole.select(list({path[0] for path in paths})).validate(full=True)
        batch = pa.record_batch({".".join(path): _field_at(whole, path) for path in paths})
        for row in range(skipped, len(batch), _BATCH_ROWS):
            first = Position(place * _ROWS_PER_PLACE + row, line + row - skipped)
            yield from _rows(batch.slice(row, _BATCH_ROWS), first, fields)
        line, skipped = line + len(batch) - skipped, 0


def _listed_bytes(metadata: pq.FileMetaData) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    columns = (group.column(index) for group in groups for index in range(group.num_columns))
    return sum(column.total_compressed_size for column in columns)


def _refuse_joined(stream: IO[bytes], seam: bytes, within: int) -> None:
    """Raise if `seam` starts within that many bytes of the file's start."""
    stream.seek(0)
    window = b""
    while stream.tell() < within + len(seam) and (block := stream.read(2**16)):
        if seam in (window := window[-len(seam) :] + block):
            raise UnreadableError(_JOINED)


def _file_batches(stream: IO[bytes], first: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    reader = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(use_threads=False))
    return ((place, reader.get_batch(place)) for place in range(first, reader.num_record_batches))


def _stream_batches(stream: IO[bytes], first: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    """A batch's place is its byte, counted from the end of the schema."""
    reader = pa.ipc.open_stream(stream, options=pa.ipc.IpcReadOptions(use_threads=False))
    origin = stream.tell()
    # Dictionaries come between the batches, and later batches need them.
    if not any("dictionary" in str(field.type) for field in reader.schema):
        stream.seek(origin + first)
    while True:
        place = stream.tell() - origin
        if (batch := next(reader, None)) is None:
            if stream.read(8).strip(b"\0"):
                raise UnreadableError(_JOINED)
            return
        if place >= first:
            yield place, batch


def _field_at(batch: pa.RecordBatch, path: tuple[str, ...]) -> pa.Array:
    column, *steps = path
    return pc.struct_field(batch[column], steps) if steps else batch[column]


def _stored_paths(schema: pa.Schema, fields: Fields) -> list[tuple[str, ...]]:
    """The wanted columns, as far down as they are fields of structs."""
    paths = []
    for name, rest in fields.columns_in(schema.names).values():
        path, kind = [name], schema.field(name).type
        while rest and pa.types.is_struct(kind) and (step := first_step(kind.names, rest)):
            path, kind, rest = [*path, step[0]], kind.field(step[0]).type, step[1]
        paths.append(tuple(path))
    return list(dict.fromkeys(paths))


def _rows(batch: pa.RecordBatch, first: Position, fields: Fields) -> Iterator[Row | Reject]:
    usual_size = _ROW_BYTES + batch.nbytes // len(batch)
    for index in range(len(batch)):
        position = Position(first.offset + index, first.line + index)
        try:
            (record,) = batch.slice(index, 1).to_pylist(maps_as_pydicts="strict")
        except UnicodeDecodeError:
            yield Reject(position, NOT_UTF8, size=usual_size)
        except (OverflowError, ValueError, KeyError, TypeError) as error:
            yield Reject(position, f"holds a value that cannot be read: {error}", size=usual_size)
        else:
            row = fields.row(position, record, usual_size)
            yield row._replace(size=_ROW_BYTES + len(row.text)) if isinstance(row, Row) else row
