"""Storage on a local or mounted disk."""

import fcntl
import hashlib
import io
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from raysrl.errors import RaysrlError, TryAgainError
from raysrl.storage.store import StoredFile


class LocalStore:
    def find(self, address: str) -> StoredFile | None:
        with _errors(address):
            try:
                status = Path(address).stat()
            except (FileNotFoundError, NotADirectoryError):
                return None
        return _stored(address, status) if stat.S_ISREG(status.st_mode) else None

    def walk(self, folder: str) -> Iterator[StoredFile]:
        def fail(error: OSError) -> None:
            # Passing over an unreadable folder would make its files look removed.
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                raise RaysrlError(f"{error.filename}: {error.strerror}")

        visited = set()
        for parent, children, names in os.walk(folder, onerror=fail, followlinks=True):
            children.sort()
            if (real := os.path.realpath(parent)) in visited:
                children.clear()
                continue
            visited.add(real)
            yield from filter(None, (self.find(f"{parent}/{name}") for name in sorted(names)))

    def open(self, file: StoredFile) -> io.BufferedReader:
        with _errors(file.address):
            return io.BufferedReader(_UnchangedFile(file))

    def read(self, address: str) -> tuple[bytes, str] | None:
        with _errors(address):
            try:
                content = Path(address).read_bytes()
            except FileNotFoundError:
                return None
        return content, _tag(content)

    def swap(self, address: str, content: bytes, tag: str | None) -> str | None:
        path = Path(address)
        with _errors(address):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.with_name(f"{path.name}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                current = self.read(address)
                if (current and current[1]) != tag:
                    return None
                self.write(address, content)
        return _tag(content)

    def write(self, address: str, content: bytes) -> None:
        with _whole_or_absent(address) as target:
            target.write(content)

    def upload(self, path: Path, address: str) -> None:
        with _whole_or_absent(address) as target, path.open("rb") as source:
            shutil.copyfileobj(source, target)

    def move(self, source: str, target: str) -> None:
        with _errors(source):
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            Path(source).replace(target)

    def delete(self, address: str) -> None:
        with _errors(address):
            Path(address).unlink(missing_ok=True)


class _UnchangedFile(io.RawIOBase):
    def __init__(self, file: StoredFile) -> None:
        self._file, self._raw = file, io.FileIO(file.address)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._raw.seek(offset, whence)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        with _errors(self._file.address):
            count = self._raw.readinto(buffer)
            if _stored(self._file.address, os.fstat(self._raw.fileno())) != self._file:
                raise TryAgainError(f"{self._file.address}: changed while it was being read")
        return count or 0

    def close(self) -> None:
        if hasattr(self, "_raw"):
            self._raw.close()
        super().close()


def _stored(address: str, status: os.stat_result) -> StoredFile:
    return StoredFile(address, status.st_size, f"{status.st_size}-{status.st_mtime_ns}")


def _tag(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def _whole_or_absent(address: str) -> Iterator[IO[bytes]]:
    partial = Path(f"{address}.partial")
    with _errors(address):
        partial.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(address)


@contextmanager
def _errors(address: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RaysrlError(f"{address}: {error.strerror or error}") from None
