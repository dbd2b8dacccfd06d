"""What every kind of storage offers."""

import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

IO_THREADS = 16
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class StoredFile(NamedTuple):
    """`version` changes whenever the content does."""

    address: str
    size: int
    version: str


class Store(Protocol):
    """Writes are whole or absent. Failures are `RaysrlError`s that name the address."""

    def find(self, address: str) -> StoredFile | None: ...

    def walk(self, folder: str, enter: Callable[[str], bool] = ...) -> Iterator[StoredFile]:
        """Every file at any depth. A missing folder has none.

        A store may save time by leaving out the folders for whose address `enter` is false.
        """

    def identity(self, address: str) -> str:
        """Equal for two addresses if links make them the same file."""

    def open(self, file: StoredFile) -> io.BufferedReader:
        """A seekable stream of that version, or `TryAgainError` if the file has changed."""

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
    """Requests to a store spend their time waiting. After a failure, no further one starts."""
    with ThreadPoolExecutor(IO_THREADS) as pool:
        return list(pool.map(action, items))
