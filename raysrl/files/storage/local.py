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

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.store import FileChangedError, SeekableReader, StoredFile

_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


class LocalStore:
    def find(self, address: str) -> StoredFile | None:
        with _errors(address):
            try:
                status = os.stat(address)  # noqa: PTH116
            except OSError as error:
                if error.errno in _LEADS_NOWHERE:
                    return None
                raise
        return _stored(address, status) if stat.S_ISREG(status.st_mode) else None

    def walk(
        self,
        folder: str,
        enter: Callable[[str], bool] = lambda _: True,
        on_broken_link: Callable[[str], None] = lambda _: None,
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
                for path in (f"{parent}/{name}" for name in sorted(names)):
                    if file := self.find(path):
                        yield file
                    elif is_broken_link(path):
                        on_broken_link(path)

    def identity(self, address: str) -> str:
        # Some mounted file systems make inode numbers up, so only hard links go by them.
        with suppress(OSError):
            if (status := Path(address).stat()).st_nlink > 1:
                return f"{status.st_dev}:{status.st_ino}"
        return os.path.realpath(address)

    def open(self, file: StoredFile, may_grow: bool = False) -> io.BufferedReader:
        with _errors(file.address):
            return io.BufferedReader(_ListedFile(file, may_grow))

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


def is_broken_link(address: str) -> bool:
    """Whether this is a symbolic link to something that is not there."""
    try:
        Path(address).stat()
    except OSError as error:
        return error.errno == errno.ENOENT and Path(address).is_symlink()
    return False


def same_version(stored: str, listed: str) -> bool:
    """Compare versions, allowing for formats 1 and 2, whose local ones lack the time of change."""
    return listed == stored or listed.startswith(f"{stored}-")


class _ListedFile(SeekableReader):
    """Reads a file up to the size that it was listed with."""

    def __init__(self, file: StoredFile, may_grow: bool) -> None:
        self._file, self._may_grow, self._raw = file, may_grow, io.FileIO(file.address)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            return self._raw.seek(self._file.size + offset)
        return self._raw.seek(offset, whence)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        with _errors(self._file.address):
            count = self._raw.readinto(buffer[: max(0, self._file.size - self._raw.tell())])
            now = _stored(self._file.address, os.fstat(self._raw.fileno()))
        if now != self._file and not (self._may_grow and now.size >= self._file.size):
            raise FileChangedError(self._file.address)
        return count or 0

    def close(self) -> None:
        if hasattr(self, "_raw"):
            self._raw.close()
        super().close()


def _stored(address: str, status: os.stat_result) -> StoredFile:
    # A program can put the modification time back, but not the time of the last change.
    version = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    return StoredFile(address, status.st_size, version)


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
