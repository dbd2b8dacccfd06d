"""Finds, opens and decompresses a file that a user names, on disk or on S3."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import address_of, store_of
from raysrl.files.storage.compression import DecompressionError, decompressed, split_codec


@contextmanager
def opened(location: str) -> Iterator[IO[bytes]]:
    """The file's content, decompressed if its ending names a codec."""
    address = address_of(location)
    if (file := store_of(address).find(address)) is None:
        raise RaysrlError(f"{location}: no such file")
    codec = split_codec(location)[1]
    try:
        with store_of(address).open(file) as stream:
            yield decompressed(stream, file.size, codec) if codec else stream
    except DecompressionError as error:
        raise RaysrlError(f"{location}: {error}") from None


def is_file(location: str) -> bool:
    address = address_of(location)
    return store_of(address).find(address) is not None


def files_in(location: str) -> list[str]:
    """The files in a folder, at any depth, each spelled from `location` on."""
    address = address_of(location)
    files = store_of(address).walk(address)
    return [location.rstrip("/") + file.address.removeprefix(address) for file in files]
