"""The reader of Parquet input."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from raysrl.readers.rows import NOT_UTF8, Position, ReadOptions, Reject, Row, find_columns, row_from

# Few enough that a batch of very long documents still fits in memory.
_BATCH_ROWS = 16


def read_parquet(
    stream: IO[bytes], start: Position, options: ReadOptions
) -> Iterator[Row | Reject]:
    file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    columns = find_columns(file.schema_arrow.names, options, need_kept=True)
    names = list(dict.fromkeys(name for name in (columns.text, columns.id, *columns.kept) if name))
    index = 0
    for group in range(file.num_row_groups):
        if index + (size := file.metadata.row_group(group).num_rows) <= start.offset:
            index += size
            continue
        for batch in file.iter_batches(_BATCH_ROWS, [group], names, use_threads=False):
            for row in range(max(0, start.offset - index), len(batch)):
                position = Position(index + row, index + row + 1)
                try:
                    values = {name: _value(batch[name][row]) for name in names}
                except UnicodeDecodeError:
                    yield Reject(position, NOT_UTF8)
                except (OverflowError, ValueError) as error:
                    yield Reject(position, f"holds a value that cannot be read: {error}")
                else:
                    yield row_from(position, values, columns)
            index += len(batch)


def _value(cell: pa.Scalar) -> object:
    value = cell.as_py()
    # Older writers store strings as plain bytes.
    return value.decode() if isinstance(value, bytes) else value
