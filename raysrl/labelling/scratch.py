"""The local files in which a shard is put together."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from raysrl.core.errors import TryAgainError


@contextmanager
def scratch_files() -> Iterator[tuple[Path, Path]]:
    """One for rows and one for rejects. Stores raise their own errors, so an OSError is theirs."""
    place = "TMPDIR"
    try:
        place = tempfile.gettempdir()
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, "rows"), Path(folder, "rejects")
    except OSError as error:
        raise TryAgainError(
            f"the temporary folder {place} is full or cannot be written ({error.strerror or error})"
            "; make room there, or set TMPDIR"
        ) from None
