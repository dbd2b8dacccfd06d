"""Compressed files, known by their endings, and the limit on how far they may expand."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from typing import IO, Literal

from raysrl.core.errors import first_line

Codec = Literal["gzip", "zstd", "bzip2", "xz"]
CODECS: dict[str, Codec] = {
    "gz": "gzip",
    "gzip": "gzip",
    "zst": "zstd",
    "zstd": "zstd",
    "bz2": "bzip2",
    "xz": "xz",
}
# Real text shrinks about fourfold. Small files get a floor, since they may be very repetitive.
MAX_EXPANSION, _EXPANSION_FLOOR_BYTES = 100, 2**26
# Reddit's dumps are written with `--long=31`.
_ZSTD_WINDOW_LOG = 31


class DecompressionError(Exception):
    """The file is cut short, damaged, or expands past the limit."""


def split_codec(name: str) -> tuple[str, Codec | None]:
    """`a.csv` and gzip, for `a.csv.gz`."""
    plain, dot, ending = name.rpartition(".")
    return (plain, CODECS[ending.lower()]) if dot and ending.lower() in CODECS else (name, None)


def decompressed(stream: IO[bytes], size: int, codec: Codec) -> io.BufferedReader:
    """`size` is that of the compressed file. Closing the result leaves `stream` open."""
    return io.BufferedReader(_Decompressed(stream, size, codec), 2**16)


class _Decompressed(io.RawIOBase):
    def __init__(self, stream: IO[bytes], size: int, codec: Codec) -> None:
        self._codec = codec
        self._source, self._error = _decompressor(stream, codec)
        self._allowance = max(MAX_EXPANSION * size, _EXPANSION_FLOOR_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        try:
            count = self._source.readinto1(buffer)
        except (OSError, EOFError, self._error) as error:
            cause = f"not a whole {self._codec} file: {first_line(error)}"
            raise DecompressionError(cause) from None
        self._allowance -= count
        if self._allowance < 0:
            raise DecompressionError(f"expands past the limit of {MAX_EXPANSION} times its size")
        return count


def _decompressor(stream: IO[bytes], codec: Codec) -> tuple[io.BufferedIOBase, type[Exception]]:
    """The reader, and its error for damaged data."""
    if codec == "gzip":
        return gzip.GzipFile(fileobj=stream, mode="rb"), zlib.error
    if codec == "bzip2":
        return bz2.BZ2File(stream), OSError
    if codec == "xz":
        return lzma.LZMAFile(stream), lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    options = {zstd.DecompressionParameter.window_log_max.value: _ZSTD_WINDOW_LOG}
    return zstd.ZstdFile(stream, options=options), zstd.ZstdError
