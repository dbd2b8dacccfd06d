"""What every kind of storage offers."""

import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from raysrl.core.errors import TryAgainError

IO_THREADS = 16
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class StoredFile(NamedTuple):
    """A listed file. `version` changes whenever the content does, and sometimes otherwise."""

    address: str
    size: int
    version: str


class FileChangedError(TryAgainError):
    """The file at the given address is no longer the version that was listed."""

    def __str__(self) -> str:
        return f"{self.args[0]}: changed while it was being read"


class SeekableReader(io.RawIOBase):
    """The base of a raw stream that gives its own `readinto` and `seek`."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


class Store(Protocol):
    """Writes are whole or absent. Failures are `RaysrlError`s that name the address."""

    def find(self, address: str) -> StoredFile | None: ...

    def walk(
        self,
        folder: str,
        enter: Callable[[str], bool] = ...,
        on_broken_link: Callable[[str], None] = ...,
    ) -> Iterator[StoredFile]:
        """Every file at any depth. A missing folder has none.

        A store may save time by leaving out the folders for whose address `enter` is false.
        """

    def identity(self, address: str) -> str:
        """Equal for two addresses if links make them the same file."""

    def open(self, file: StoredFile, may_grow: bool = False) -> io.BufferedReader:
        """A seekable stream of the first `file.size` bytes, which raises `FileChangedError`.

        With `may_grow`, a local file need only be that long, and the caller must check its content.
        """

    def read(self, address: str) -> tuple[bytes, str] | None:
        """The content, and a tag for `swap`."""

    def swap(self, address: str, content: bytes, tag: str | None) -> str | None:
        """Write only if the file still has that tag (None: is absent). The new tag, or None."""

    def write(self, address: str, content: bytes) -> None: ...

    def upload(self, path: Path, address: str) -> None: ...

    def move(self, source: str, target: str) -> None: ...

    def delete(self, address: str) -> None:
        """A file that is already gone is no error."""


def in_parallel(action: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Map over threads, for requests that mostly wait. After a failure, no further one starts."""
    items = list(items)
    if len(items) <= 1:
        return list(map(action, items))
    with ThreadPoolExecutor(IO_THREADS) as pool:
        return list(pool.map(action, items))
