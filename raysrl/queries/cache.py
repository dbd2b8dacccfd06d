"""Keeps each part's derived events in a file, which is safe to delete and never stale.

A file is named `SHARD.KEY.CRC.events`. KEY is a digest of the part and of the code that derives
from it, and CRC is of the file's own bytes. Deriving uses no lexicon.
"""

import hashlib
import os
import re
import secrets
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from raysrl.annotations.corpus.store import home
from raysrl.core.errors import RaysrlError
from raysrl.core.wording import counted
from raysrl.files.storage.addresses import is_s3, store_of
from raysrl.files.storage.store import in_parallel
from raysrl.queries.deriving import events_file
from raysrl.silver.executing import Executor
from raysrl.silver.manifest import SHARD_NAME
from raysrl.silver.reading import PartReader, Silver

_FILE = re.compile(rf"(?P<stem>{SHARD_NAME}\.[0-9a-f]{{16}})\.(?P<crc>[0-9a-f]{{8}})\.events")
_DERIVING_CODE = ("core", "events", "queries", "silver", "text")
_WORDS_WORTH_A_NOTICE = 200_000


def cached_files(
    silver: Silver, execute: Executor, scratch: Path, say: Callable[[str], None]
) -> list[Path]:
    """A local file of events for each part, in order. Those that no cache has are derived now.

    They are kept in the output's `_cache/`. If that is on S3 or is read-only, they are kept in the
    user's own cache too, and failing that in `scratch`.
    """
    address, shared = silver.output.address, silver.output.cache
    private = home() / "cache/events" / hashlib.sha256(os.fsencode(address)).hexdigest()[:16]
    folders = [private] if is_s3(address) else [Path(shared), private]
    parts = {_stem(part): part for part in silver.parts}
    paths = _intact_files(folders, parts)
    folders.append(scratch)
    if is_s3(address) and (absent := parts.keys() - paths.keys()):
        paths |= _downloaded(shared, absent, parts, folders)
    if underived := [part for stem, part in parts.items() if stem not in paths]:
        if sum(part.words for part in underived) >= _WORDS_WORTH_A_NOTICE:
            say(f"Caching the events of {counted(len(underived), 'part')}")
        derive = partial(_derive, shared if is_s3(address) else None, _code_digest())
        for stem, content in execute(derive, underived):
            paths[stem] = _keep(stem, content, folders)
    return [paths[stem] for stem in parts]


def _stem(part: PartReader) -> str:
    name, stored, file = part.shard
    # Formats 1 and 2 recorded no checksum, so the file's version stands in for it.
    identity = f"{stored.sha256 or file.version} {file.size} {_code_digest()}"
    return f"{name}.{hashlib.sha256(identity.encode()).hexdigest()[:16]}"


@cache
def _code_digest() -> str:
    digest, package = hashlib.sha256(), Path(__file__).parents[1]
    for path in sorted(path for name in _DERIVING_CODE for path in (package / name).rglob("*.*")):
        if path.suffix in (".py", ".tsv", ".txt"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _file_name(stem: str, content: bytes) -> str:
    return f"{stem}.{zlib.crc32(content):08x}.events"


def _intact_files(folders: list[Path], parts: dict[str, PartReader]) -> dict[str, Path]:
    """The file of each part that has one, by its stem. Stale and damaged files are deleted."""

    def stem_if_intact(path: Path) -> str | None:
        with suppress(OSError):
            if match := _FILE.fullmatch(path.name):
                stem = match["stem"]
                if stem in parts and path.name == _file_name(stem, path.read_bytes()):
                    return stem
                path.unlink()
        return None

    paths: list[Path] = []
    for folder in folders:
        with suppress(OSError):
            paths += folder.iterdir()
    return {stem: path for path in paths if (stem := stem_if_intact(path))}


def _downloaded(
    shared: str, absent: set[str], parts: dict[str, PartReader], folders: list[Path]
) -> dict[str, Path]:
    """Copies the wanted files that the cache on S3 has, and deletes its stale ones."""
    store = store_of(shared)

    def copied(address: str) -> tuple[str, Path] | None:
        # The user may have no right to read or delete there.
        with suppress(RaysrlError):
            if match := _FILE.fullmatch(name := address.rpartition("/")[2]):
                stem = match["stem"]
                if stem not in parts:
                    store.delete(address)
                elif stem in absent:
                    content = (store.read(address) or [b""])[0]
                    if name == _file_name(stem, content):
                        return stem, _keep(stem, content, folders)
        return None

    return dict(filter(None, in_parallel(copied, [file.address for file in store.walk(shared)])))


def _derive(shared: str | None, code_digest: str, part: PartReader) -> Iterator[tuple[str, bytes]]:
    if code_digest != _code_digest():
        raise RaysrlError("a worker has another version of raysrl; install one version everywhere")
    content = events_file(part)
    if shared:
        with suppress(RaysrlError):
            store_of(shared).write(f"{shared}/{_file_name(_stem(part), content)}", content)
    yield _stem(part), content


def _keep(stem: str, content: bytes, folders: list[Path]) -> Path:
    """Writes the file into the first folder that takes it. Other queries may be writing it too."""
    for folder in folders:
        partial_file = folder / f".{secrets.token_hex(8)}.partial"
        try:
            # A copy outside the output must not show its text to more users than the output does.
            folder.mkdir(0o777 if folder.name == "_cache" else 0o700, parents=True, exist_ok=True)
            partial_file.write_bytes(content)
            return partial_file.replace(folder / _file_name(stem, content))
        except OSError as error:
            failure = error
        finally:
            with suppress(OSError):
                partial_file.unlink()
    raise RaysrlError(f"{folder}: {failure.strerror}")
