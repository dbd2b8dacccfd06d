"""From the files, folders and globs that a user names to the files that they hold."""

import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from raysrl.errors import RaysrlError
from raysrl.readers.documents import FORMATS, layout_of
from raysrl.readers.rows import ReadOptions
from raysrl.storage.addresses import address_of, is_s3, store_of
from raysrl.storage.store import StoredFile

_WILDCARD = re.compile(r"\*\*/|\*+|\?|\[!?[^]/!][^]/]*]")


@dataclass(frozen=True)
class Listing:
    """`inputs` are the user's, as addresses. `skipped` are files of no format that we read."""

    inputs: list[str]
    files: dict[str, StoredFile]
    skipped: list[str]

    def scope(self) -> re.Pattern[str]:
        """Fully matches any address that these inputs would list, if it existed."""
        return re.compile("|".join(map(_pattern, self.inputs)), re.DOTALL)


def list_inputs(locations: Sequence[str], output: str, options: ReadOptions) -> Listing:
    inputs = list(dict.fromkeys(map(address_of, locations)))
    files, skipped = {}, []
    for address in inputs:
        if f"{address}/".startswith(f"{output}/"):
            raise RaysrlError(f"{address}: an input cannot be the output folder, or lie in it")
        found = [each for each in _expand(address) if not each.address.startswith(f"{output}/")]
        usable = {each.address: each for each in found if layout_of(each.address, options)}
        if not found:
            raise RaysrlError(f"{address}: no such file, and no files there")
        if not usable:
            endings = ", ".join(f".{ending}" for ending in FORMATS)
            raise RaysrlError(f"{address}: no name ends in {endings}; give the --format")
        files.update(usable)
        skipped += [each.address for each in found if each.address not in usable]
    return Listing(inputs, dict(sorted(files.items())), skipped)


def _expand(address: str) -> list[StoredFile]:
    """A name is taken literally if it exists, and otherwise as a glob."""
    if literal := list(_at(address)):
        return literal
    wildcard = _WILDCARD.search(address)
    if not wildcard:
        return []
    if not is_s3(address):
        return [file for path in glob.glob(address, recursive=True) for file in _at(path)]  # noqa: PTH207
    pattern = re.compile(_pattern(address), re.DOTALL)
    folder = address[: wildcard.start()].rpartition("/")[0]
    if not is_s3(folder):
        raise RaysrlError(f"{address}: a bucket's name cannot hold a wildcard")
    return [file for file in _visible(folder) if pattern.fullmatch(file.address)]


def _at(address: str) -> Iterator[StoredFile]:
    file = store_of(address).find(address)
    return iter([file]) if file else _visible(address.rstrip("/"))


def _visible(folder: str) -> Iterator[StoredFile]:
    """Names that start with `_` or `.` are bookkeeping, as `_SUCCESS` and `.DS_Store` are."""
    for file in store_of(folder).walk(folder):
        if not re.search(r"/[_.]", file.address[len(folder) :]):
            yield file


def _pattern(address: str) -> str:
    parts, done = [], 0
    for match in _WILDCARD.finditer(address):
        if match[0].startswith("["):
            members = re.escape(match[0][1:-1]).replace(r"\-", "-")
            part = f"[^/{members[1:]}]" if members.startswith("!") else f"[{members}]"
            try:
                re.compile(part)
            except re.error:
                continue
        else:
            part = {"**/": "(?:.*/)?", "?": "[^/]"}.get(match[0], "[^/]*")
        parts += [re.escape(address[done : match.start()]), part]
        done = match.end()
    return f"(?:{re.escape(address)}|{''.join(parts)}{re.escape(address[done:])})(?:/.*)?"
