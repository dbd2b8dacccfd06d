"""An output's own copy of its model and lexicon, with which it goes on whatever is installed."""

import gzip
import re
import zlib
from contextlib import suppress

from raysrl.core.lexicon import Lexicon, lexicon_from_json, lexicon_to_json
from raysrl.files.storage.store import in_parallel
from raysrl.inference.bundle import Bundle
from raysrl.labelling.lease import Lease
from raysrl.silver.manifest import ShardSet
from raysrl.silver.output import Output


def copy_address(output: Output, digest: str) -> str:
    return f"{output.address}/_model/{digest}"


def has_copy(output: Output, shard_set: ShardSet) -> bool:
    return shard_set.model_bytes == _size(output, shard_set.settings.model)


def save_copy(output: Output, digest: str, bundle: Bundle) -> int:
    """Store the copy. Returns its size, by which a later run checks that it is whole."""
    bundle.save(copy_address(output, digest))
    return _size(output, digest)


def save_lexicon(output: Output, digest: str, lexicon: Lexicon) -> None:
    content = gzip.compress(lexicon_to_json(lexicon).encode(), 1, mtime=0)
    output.store.write(_lexicon_address(output, digest), content)


def saved_lexicon(output: Output, digest: str) -> Lexicon | None:
    if stored := output.store.read(_lexicon_address(output, digest)):
        with suppress(OSError, EOFError, ValueError, zlib.error):
            return lexicon_from_json(gzip.decompress(stored[0]))
    return None


def delete_unused_copies(lease: Lease) -> None:
    output, folder = lease.output, f"{lease.output.address}/_model"
    files = [file.address for file in output.store.walk(folder)]
    used = [
        shards.settings.model for shards in (lease.manifest.served, lease.manifest.staged) if shards
    ]
    unused = [
        address
        for address in files
        if (match := re.match(r"/([0-9a-f]{64})[./]", address[len(folder) :]))
        and match[1] not in used
    ]
    if unused:
        # Confirm that we still hold the lease before deleting.
        lease.commit()
        in_parallel(output.store.delete, unused)


def _lexicon_address(output: Output, digest: str) -> str:
    return f"{copy_address(output, digest)}.lexicon.gz"


def _size(output: Output, digest: str) -> int:
    return sum(file.size for file in output.store.walk(copy_address(output, digest)))
