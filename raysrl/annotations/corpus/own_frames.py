"""The user's own frame files: one file, a folder or a tar archive, local or on S3."""

import io
import logging
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath
from typing import IO

from raysrl.annotations.formats.columns import FormatError
from raysrl.annotations.formats.frames import FrameFile, read_rolesets
from raysrl.core.errors import RaysrlError, first_line
from raysrl.core.lexicon import Lexicon, Roleset, merged
from raysrl.files.storage.compression import DecompressionError, split_codec
from raysrl.files.storage.opening import files_in, is_file, opened

MAX_FILE_BYTES, MAX_TOTAL_BYTES = 2**23, 2**30
_ARCHIVES = (".tar", ".tgz")
_CLASS_IN_NAME = re.compile(r"-([vnj])\.xml$", re.IGNORECASE)
_NOUN_FOLDER = re.compile(r"nombank|(^|/)nb[_-]?frames$", re.IGNORECASE)


def read_frames(location: str) -> Lexicon:
    """The lexicon of a file, folder or archive. A broken file is skipped, with a warning."""
    folders: dict[str, dict[str, FrameFile]] = defaultdict(dict)
    total = 0
    for name, stream in _files(location):
        content = stream.read(MAX_FILE_BYTES + 1)
        if (total := total + len(content)) > MAX_TOTAL_BYTES:
            raise RaysrlError(f"{location}: frame files may have {MAX_TOTAL_BYTES:,} bytes in all")
        try:
            if len(content) > MAX_FILE_BYTES:
                raise FormatError(1, f"a frame file may have {MAX_FILE_BYTES:,} bytes")
            folders[str(PurePosixPath(name).parent)][name] = read_rolesets(content)
        except FormatError as error:
            logging.getLogger("raysrl").warning("%s:%d: skipped: %s", name, error.line, error)
    rolesets = chain.from_iterable(_classed(folder, files) for folder, files in folders.items())
    # Where a noun and a verb share an id, the verb's roles are the ones most often meant.
    lexicon = merged(
        sorted(rolesets, key=lambda roleset: all(a.pos != "v" for a in roleset.aliases))
    )
    if not lexicon:
        raise RaysrlError(f"{location}: holds no frame file (.xml) with a roleset that can be read")
    return lexicon


def _classed(folder: str, files: dict[str, FrameFile]) -> Iterator[Roleset]:
    """A folder's rolesets, with word classes guessed where older files do not give them."""
    unmarked = [file for name, file in files.items() if not _CLASS_IN_NAME.search(name)]
    citing = sum(file.cites_a_verb for file in unmarked)
    are_nouns = _NOUN_FOLDER.search(folder) or 10 * citing > len(unmarked)
    for name, file in sorted(files.items()):
        marked = _CLASS_IN_NAME.search(name)
        yield from file.rolesets_as(marked[1].lower() if marked else "n" if are_nouns else "v")


def _files(location: str) -> Iterator[tuple[str, IO[bytes]]]:
    single = is_file(location)
    locations = [location] if single else files_in(location)
    if not locations:
        raise RaysrlError(f"{location}: no such frame file, folder or archive")
    for path in locations:
        name = split_codec(path)[0]
        if single and name.lower().endswith(_ARCHIVES):
            with opened(path) as stream:
                yield from _members(path, stream)
        elif single or _is_frame_file(name):
            with opened(path) as stream:
                yield name, stream


def _members(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        with tarfile.open(fileobj=stream, mode="r|*") as archive:
            for member in archive:
                if member.isfile() and _is_frame_file(member.name):
                    content = archive.extractfile(member)
                    assert content, "a regular file has content"
                    yield f"{name}/{member.name}", io.BytesIO(content.read(MAX_FILE_BYTES + 1))
    except (tarfile.TarError, DecompressionError) as error:
        raise RaysrlError(f"{name}: not a whole archive: {first_line(error)}") from None


def _is_frame_file(name: str) -> bool:
    return name.lower().endswith(".xml") and not PurePosixPath(name).name.startswith(".")
