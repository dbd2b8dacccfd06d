"""Digests, by which an input is known wherever it lies, and a cache that spares reading it again.

A digest is `HEAD-WHOLE`: hashes of a file's first 256 bytes and of all of them. The head shows
cheaply which earlier files a longer one might have grown from.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import IO

from raysrl.files.storage.store import StoredFile
from raysrl.silver.output import Output

HEAD_BYTES, _BLOCK_BYTES = 256, 2**20


def head_hash(head: bytes) -> str:
    return hashlib.sha256(head).hexdigest()[:8]


def head_hash_in(digest: str) -> str:
    return digest.partition("-")[0]


def digests_of(
    stream: IO[bytes], sizes: Iterable[int], beat: Callable[[], None] = lambda: None
) -> list[str]:
    """The digest of the stream's first bytes, for each of the ascending `sizes`, in one pass.

    `beat` is called for each block, so that a worker on a large file is not taken to have stalled.
    """
    stream.seek(0)
    head, whole, digests = stream.read(HEAD_BYTES), hashlib.sha256(), []
    stream.seek(done := 0)
    for size in sizes:
        while done < size and (block := stream.read(min(size - done, _BLOCK_BYTES))):
            whole.update(block)
            done += len(block)
            beat()
        digests.append(f"{head_hash(head[:size])}-{whole.hexdigest()[:40]}")
    return digests


class DigestCache:
    """The digests of versions of files that no shard's record has: touched files, for example.

    An entry is true whoever wrote it, so `_digests.json` needs no lease. Losing it costs a pass
    over those files. An empty digest says that the version was gone before it could be read.
    """

    def __init__(self, output: Output) -> None:
        self._store, self._address = output.store, f"{output.address}/_digests.json"
        self.digests: dict[StoredFile, str] = {}
        if stored := self._store.read(self._address):
            with suppress(ValueError, TypeError, RecursionError):
                entries = json.loads(stored[0])
                self.digests = {StoredFile(*file): str(digest) for *file, digest in entries}

    def save(self, digests: Mapping[StoredFile, str]) -> None:
        if digests != self.digests:
            entries = [(*file, digest) for file, digest in digests.items()]
            self._store.write(self._address, json.dumps(entries, separators=(",", ":")).encode())
            self.digests = dict(digests)
