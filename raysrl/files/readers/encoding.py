"""Makes sure that a file of text reaches its reader as UTF-8, or says what else it is."""

import codecs
import io
import re
from typing import IO

from raysrl.core.errors import first_line
from raysrl.files.readers.lines import is_wide
from raysrl.files.readers.rows import NOT_UTF8, UnreadableError

_HEAD_BYTES = 4096
_OTHER_FILES = {
    rb"\x1f\x8b\x08": "compressed with gzip; end its name in .gz",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; end its name in .zst",
    rb"BZh\d1AY&SY": "compressed with bzip2; end its name in .bz2",
    rb"\xfd7zXZ\0": "compressed with xz; end its name in .xz",
    rb"PAR1\x15": "Parquet; give --format parquet",
    rb"ARROW1\0|\xff{4}.{3}\0": "Arrow; give --format arrow",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a zip or Office file; unpack it, or save it as CSV",
    rb".{257}ustar[\0 ]": "a tar archive; unpack it",
    rb"%PDF-\d": "a PDF; extract its text",
    rb"version https://git-lfs\.": "a Git LFS pointer; fetch the file with `git lfs pull`",
}
# A bad byte then spoils only its own row, as it does in UTF-8.
codecs.register_error("raysrl.mark", lambda error: ("\udcff", error.end))


def is_utf8(encoding: str | None) -> bool:
    return codecs.lookup(encoding or "utf-8").name in ("utf-8", "utf-8-sig")


def as_utf8(stream: IO[bytes], encoding: str | None) -> IO[bytes]:
    """The stream in UTF-8. Raises if it is no text. `stream` must be at its start."""
    head = _head(stream)
    for signature, cause in _OTHER_FILES.items():
        if re.match(signature, head, re.DOTALL):
            raise UnreadableError(f"not text, but {cause}")
    if encoding and not is_utf8(encoding):
        stream = io.BufferedReader(_Transcoded(stream, encoding), 2**16)
        head = _head(stream)
    if is_wide(head):
        raise UnreadableError(NOT_UTF8)
    return stream


def with_advice(reason: str, encoding: str | None) -> str:
    """Adds advice on `--encoding` to a reason. Other commands than `label` lack that option."""
    if reason != NOT_UTF8:
        return reason
    if not is_utf8(encoding):
        return f"not {encoding} text; check --encoding"
    return f"{reason}, or give its --encoding, such as cp1252, utf-16, or utf-16-le with no BOM"


def _head(stream: IO[bytes]) -> bytes:
    if isinstance(stream, io.BufferedReader):
        return stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    return head


class _Transcoded(io.RawIOBase):
    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        self._stream, self._encoding, self._ready = stream, encoding, b""
        self._decoder = codecs.getincrementaldecoder(encoding)("raysrl.mark")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while not self._ready:
            chunk = self._stream.read(2**14)
            try:
                text = self._decoder.decode(chunk, final=not chunk)
                self._ready = text.encode(errors="surrogateescape")
            except UnicodeError as error:
                hint = "with no BOM, give the byte order too, as in --encoding utf-16-le"
                raise UnreadableError(
                    f"not {self._encoding} text ({first_line(error)}); {hint}"
                ) from None
            if not chunk:
                break
        count = min(len(buffer), len(self._ready))
        buffer[:count], self._ready = self._ready[:count], self._ready[count:]
        return count
