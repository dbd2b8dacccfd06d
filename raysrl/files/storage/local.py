"""Storage on a local or mounted disk."""

import errno
import hashlib
import heapq
import io
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.storage.store import StoredFile

_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


class LocalStore:
    def find(self, address: str) -> StoredFile | None:
        with _errors(address):
            try:
                status = Path(address).stat()
            except OSError as error:
                if error.errno in _LEADS_NOWHERE:
                    return None
                raise
        return _stored(address, status) if stat.S_ISREG(status.st_mode) else None

    def walk(
        self, folder: str, enter: Callable[[str], bool] = lambda _: True
    ) -> Iterator[StoredFile]:
        def fail(error: OSError) -> None:
            # Passing over an unreadable folder would make its files look removed.
            if error.errno not in _LEADS_NOWHERE:
                raise RaysrlError(f"{error.filename}: {error.strerror}")

        # Links to folders come last, and each target once, so that a loop ends.
        tops, followed = [(0, folder)], set()
        while tops:
            _, top = heapq.heappop(tops)
            if (target := os.path.realpath(top)) in followed:
                continue
            followed.add(target)
            for parent, children, names in os.walk(top, onerror=fail):
                children[:] = sorted(name for name in children if enter(f"{parent}/{name}"))
                for path in (f"{parent}/{name}" for name in children):
                    if Path(path).is_symlink():
                        # Of two links to one folder, a hidden one must not be the one followed.
                        heapq.heappush(tops, (path.count("/_") + path.count("/."), path))
                yield from filter(None, (self.find(f"{parent}/{name}") for name in sorted(names)))

    def identity(self, address: str) -> str:
        # Some mounted file systems make inode numbers up, so only hard links go by them.
        with suppress(OSError):
            if (status := Path(address).stat()).st_nlink > 1:
                return f"{status.st_dev}:{status.st_ino}"
        return os.path.realpath(address)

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
        # Windows has no such module, and only labelling and sweeps come here.
        import fcntl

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
        try:
            with partial.open("wb") as stream:
                with suppress(FileNotFoundError):
                    shutil.copymode(address, partial)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(address)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def _errors(address: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RaysrlError(f"{address}: {error.strerror or error}") from None
