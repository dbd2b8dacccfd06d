"""The four pinned sources of the open corpus: download and verification."""

import base64
import hashlib
import http.client
import re
import tarfile
import urllib.parse
import urllib.request
import zlib
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.storage.opening import opened

MAX_UNPACKED_BYTES = 512 * 2**20
_TIMEOUT_SECONDS = 60
_READ_ERRORS = (OSError, EOFError, tarfile.TarError, zlib.error, http.client.HTTPException)


@dataclass(frozen=True)
class Source:
    """A GitHub repository at a commit.

    An archive's bytes change from one download to the next, so `digest` covers only the files
    whose path matches `used`.
    """

    repository: str
    commit: str
    used: str
    digest: str

    @property
    def archive_name(self) -> str:
        return f"{self.repository.partition('/')[2]}-{self.commit}.tar.gz"


TREEBANK = Source(
    "UniversalDependencies/UD_English-EWT",
    "e2228dfb3d6911a11ba2951540464242e570f5a1",
    r"not-to-release/(file-lists/files\.(train|dev|test)|sources/\w+/[^/]+\.conllu)",
    "126c4be9ee55ea1becc53b5a94d2142b93fab000fec5952055769261026ba1ce",
)
PROPOSITIONS = Source(
    "propbank/propbank-release",
    "4abade0b53ce4a181e1d98b3518101c1a44d395a",
    r"data/google/ewt/\w+/00/[^/]+\.gold_skel",
    "b2c307494a1c19d1f0783c4ce0fc32dd343335dfff24b15b753709340c8b9252",
)
FRAMES = Source(
    "propbank/propbank-frames",
    "4087fa9ab5c40907c34ff91a56acc2cab1670145",
    r"frames/[^/]+\.xml",
    "8e149351fb2bfabd15462f7a0c3544c02290a963996a20089db1ffae140879d8",
)
RATINGS = Source(
    "decompositional-semantics-initiative/decomp",
    "973705b0c8f0c82701126ac4d8e1e2186bdcab21",
    r"decomp/data/(ud_ids\.json|2\.0/raw/sentence/annotations/(factuality|protoroles)\.zip)",
    "8dd494ddf3b3a6379dd721bd97f7b156a3b156d41304dbee798482db5ed86b6e",
)
SOURCES = (TREEBANK, PROPOSITIONS, FRAMES, RATINGS)


def download(source: Source, mirror: str | None = None) -> dict[str, bytes]:
    """The source's verified files by path, from GitHub, or from a folder, S3 prefix or base URL."""
    if mirror is None:
        location = f"https://github.com/{source.repository}/archive/{source.commit}.tar.gz"
    else:
        location = f"{mirror.rstrip('/')}/{source.archive_name}"
    try:
        with _open(location) as stream:
            files = _used_files(stream, source.used)
    except TryAgainError:
        raise
    except (RaysrlError, *_READ_ERRORS) as error:
        cause = str(error).removeprefix(f"{location}: ")
        raise RaysrlError(f"{location}: cannot read the archive: {cause}") from None
    if digest_of_files(files) != source.digest:
        raise RaysrlError(
            f"{location}: its files are not those of {source.repository} at {source.commit}"
        )
    return files


def digest_of_files(files: Mapping[str, bytes]) -> str:
    listing = (f"{hashlib.sha256(files[name]).hexdigest()} {name}\n" for name in sorted(files))
    return hashlib.sha256("".join(listing).encode()).hexdigest()


def _open(location: str) -> AbstractContextManager[IO[bytes]]:
    if location.startswith(("http://", "https://")):
        return urllib.request.urlopen(_request_for(location), timeout=_TIMEOUT_SECONDS)
    return opened(location)


def _request_for(url: str) -> urllib.request.Request:
    """Sends `user:password@` as basic authentication. urllib would take it for a host's name."""
    if not (match := re.fullmatch(r"(\w+://)([^/:]*:.*|[^/]+)@(.*)", url)):
        return urllib.request.Request(url)
    request = urllib.request.Request(match[1] + match[3])
    credentials = base64.b64encode(urllib.parse.unquote_to_bytes(match[2])).decode()
    request.add_unredirected_header("Authorization", f"Basic {credentials}")
    return request


def _used_files(stream: IO[bytes], used: str) -> dict[str, bytes]:
    files, size = {}, 0
    with tarfile.open(fileobj=stream, mode="r|*") as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            if member.isfile() and re.fullmatch(used, name):
                size += member.size
                if size > MAX_UNPACKED_BYTES:
                    raise tarfile.TarError(f"over the limit of {MAX_UNPACKED_BYTES:,} bytes")
                content = archive.extractfile(member)
                assert content is not None
                files[name] = content.read()
    return files
