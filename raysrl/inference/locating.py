"""Finds a bundle by any name that needs no registry."""

import re
from pathlib import Path

from raysrl.core.errors import RaysrlError, first_line
from raysrl.files.storage.addresses import address_of
from raysrl.inference.bundle import MANIFEST, STARTER, StoredBundle

_SCHEME = "hf://"
_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\S+))?")


def locate_bundle(location: str) -> StoredBundle:
    """The bundle named by `starter`, a folder, `s3://…` or `hf://…`."""
    if _is_on_the_hub(location):
        return _locate_on_the_hub(location)
    is_starter = location == STARTER.name and not Path(location, MANIFEST).exists()
    return StoredBundle.at(address_of(str(STARTER) if is_starter else location))


def _is_on_the_hub(location: str) -> bool:
    """Whether it is `hf://…`, or `owner/name` with no folder called `owner` here."""
    is_bare = _REPOSITORY.fullmatch(location) and not Path(location).parent.exists()
    return location.startswith(_SCHEME) or bool(is_bare)


def _locate_on_the_hub(location: str) -> StoredBundle:
    import huggingface_hub
    from huggingface_hub.errors import RemoteEntryNotFoundError

    if not (match := _REPOSITORY.fullmatch(location.removeprefix(_SCHEME))):
        raise RaysrlError(
            f"{location}: not like {_SCHEME}OWNER/NAME or {_SCHEME}OWNER/NAME@REVISION"
        )
    repository, revision = match.groups()

    def download(name: str, at: str | None) -> Path | None:
        try:
            return Path(huggingface_hub.hf_hub_download(repository, name, revision=at))
        except RemoteEntryNotFoundError:
            return None
        except Exception as error:
            # The client lets its HTTP library's own exceptions through.
            fault = f"no such folder, and the Hugging Face Hub says: {first_line(error)}"
            raise RaysrlError(f"{location}: {fault}") from None

    # Read every file at the manifest's commit, which names its cache folder, in case of a push.
    manifest = download(MANIFEST, revision)
    commit = manifest.parent.name if manifest else revision

    def read(name: str) -> bytes | None:
        return path.read_bytes() if (path := download(name, commit)) else None

    return StoredBundle(f"{_SCHEME}{match[0]}", read)
