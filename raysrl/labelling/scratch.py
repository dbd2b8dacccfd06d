"""The local files in which a shard is put together."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from raysrl.core.errors import TryAgainError


@contextmanager
def scratch_files() -> Iterator[tuple[Path, Path]]:
    """Paths for rows and for rejects. Stores raise no OSError, so any comes from these files."""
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
