"""From what users type to addresses, and from addresses to their store."""

import os
import re
import threading
from functools import cache
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urlsplit

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.local import LocalStore
from raysrl.files.storage.store import Store

_MAKING_S3 = threading.Lock()


def address_of(location: str) -> str:
    """One spelling for each place, so that it is recognised from any working directory."""
    address = absolute(location)
    try:
        return address if is_s3(address) else str(Path(address).resolve())
    except RuntimeError:
        raise RaysrlError(f"{location}: a symbolic link that leads back to itself") from None


def absolute(location: str) -> str:
    """The same from any working directory, but with its symbolic links left as they are."""
    scheme, separator, rest = location.partition("://")
    if not location or (separator and not rest.strip("/")):
        raise RaysrlError(f"{location!r} names no file or folder")
    if not separator:
        return str(Path(os.path.expanduser(location)).absolute())  # noqa: PTH111
    if scheme.lower() in ("s3", "file") and re.match(r"[^/]*(@|:.*@)", rest):
        raise RaysrlError(f"{location}: give credentials in the environment, not in an address")
    if scheme.lower() == "file":
        return str(Path(unquote(urlsplit(location).path)).absolute())
    if scheme.lower() == "s3":
        return f"s3://{rest.rstrip('/')}"
    raise RaysrlError(f"{location}: only local paths and s3:// are supported")


def is_s3(address: str) -> bool:
    return address.startswith("s3://")


def uri_of(address: str) -> str:
    return address if is_s3(address) else Path(address).as_uri()


def address_in(uri: str) -> str:
    """The inverse of `uri_of`."""
    return uri if is_s3(uri) else os.fsdecode(unquote_to_bytes(uri.removeprefix("file://")))


def file_name(address: str) -> str:
    """The file's name, as text that can be stored, whatever bytes the file system has for it."""
    return address.rpartition("/")[2].encode(errors="replace").decode()


def store_of(address: str) -> Store:
    if not is_s3(address):
        return LocalStore()
    with _MAKING_S3:
        return _s3()


@cache
def _s3() -> Store:
    from raysrl.files.storage.s3 import S3Store

    return S3Store()
