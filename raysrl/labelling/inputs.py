"""From the files, folders and globs that a user names to the files that they hold, each once."""

import glob
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from raysrl.core.errors import RaysrlError
from raysrl.core.wording import counted, some
from raysrl.files.readers.documents import FORMATS, layout_of
from raysrl.files.readers.folders import refuse_versioned_tables, side_files
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import absolute, address_of, is_s3, store_of
from raysrl.files.storage.store import StoredFile
from raysrl.labelling.scopes import covers, has_wildcard, may_hold, root_of
from raysrl.silver.manifest import Input, Scope
from raysrl.silver.output import PART_NAME


@dataclass(frozen=True)
class Listing:
    """`inputs` are keyed as in the manifest. `names` gives each file's address by its identity."""

    inputs: dict[str, Input] = field(default_factory=dict)
    files: dict[str, StoredFile] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)

    def reaches(self, address: str) -> bool:
        """Whether these inputs would list a file there."""
        return any(covers(each.scope, address) for each in self.inputs.values())

    def reached(self, address: str) -> bool:
        """Whether they would have, before a link was changed."""
        return any(covers(x, address) for each in self.inputs.values() for x in each.earlier)


def list_inputs(
    locations: Sequence[str], output: str, options: ReadOptions, known: Mapping[str, Input]
) -> Listing:
    """`known` are the inputs of earlier runs."""
    usable: dict[str, StoredFile] = {}
    listing, skipped = Listing(), {}
    for name in dict.fromkeys(map(absolute, locations)):
        before = known.get(name)
        scope, found = _expand(address_of(name), output, before)
        texts = _texts(scope, found)
        readable = {each.address: each for each in texts if layout_of(each.address, options)}
        if not texts:
            raise RaysrlError(f"{scope.address}: no such file, and no files of text there")
        if not readable:
            endings = ", ".join(f".{ending}" for ending in FORMATS)
            raise RaysrlError(f"{scope.address}: no name ends in {endings}; give the --format")
        usable |= readable
        skipped[name] = [each for each in texts if each.size and each.address not in readable]
        links = _links(root_of(scope), texts)
        listing.inputs[name] = Input(
            scope=scope,
            links=links,
            earlier=_earlier(before, scope, links) if before else [],
            side_files=len(found) - len(texts),
            vanished_files=before.vanished_files if before else 0,
        )
    refuse_versioned_tables(usable)
    # Of a file's names, one with no link in it is the least likely to change.
    for address in sorted(usable, key=lambda each: (_real(each) != each, each)):
        listing.names.setdefault(store_of(address).identity(address), address)
    listing.files.update({address: usable[address] for address in sorted(listing.names.values())})
    for name, files in skipped.items():
        addresses = [each.address for each in files]
        if left := [x for x in addresses if store_of(x).identity(x) not in listing.names]:
            listing.inputs[name].skipped_files = len(left)
            listing.inputs[name].shortfalls.append(
                f"{counted(len(left), 'file')} of no known format went unlabelled: {some(left)}. "
                "Give the --format, or name the others with a glob"
            )
    return listing


def _expand(address: str, output: str, before: Input | None) -> tuple[Scope, list[StoredFile]]:
    """A name is taken literally if it exists, or ever did, and otherwise as a glob."""
    if f"{address}/".startswith(f"{output}/"):
        raise RaysrlError(f"{address}: an input cannot be the output folder, or lie in it")
    scope, store = Scope(address=address), store_of(address)
    if file := store.find(address):
        return scope, [file]

    def walk(scope: Scope) -> list[StoredFile]:
        def enter(folder: str) -> bool:
            return may_hold(scope, folder) and _real(folder) != output

        return [
            file
            for file in store.walk(root_of(scope) or "/", enter)
            if covers(scope, file.address, hidden_too=True)
            and not _real(file.address).startswith(f"{output}/")
        ]

    found, was_literal = walk(scope), before is not None and before.scope == scope
    if found or was_literal or not has_wildcard(address):
        return scope, found
    # A folder that exists is meant literally, whatever its name: the working folder, for one.
    folder = next(str(x) for x in Path(address).parents if x.is_dir()) if not is_s3(address) else ""
    scope = Scope(address=glob.escape(folder) + address[len(folder) :], is_glob=True)
    return scope, walk(scope)


def _texts(scope: Scope, found: list[StoredFile]) -> list[StoredFile]:
    """Without side files, and without other outputs that lie deeper in the folder."""
    aside, root = side_files(each.address for each in found), root_of(scope)

    def is_text(address: str) -> bool:
        folder, _, name = address.rpartition("/")
        if address == scope.address:
            return True
        if not covers(scope, address) or (folder != root and PART_NAME.fullmatch(name)):
            return False
        # A hidden name that the scope covers was asked for.
        return address not in aside or name.startswith(("_", "."))

    return [each for each in found if is_text(each.address)]


def _links(root: str, files: list[StoredFile]) -> dict[str, str]:
    @cache
    def link_above(folder: str) -> str | None:
        if len(folder) <= len(root) or _real(folder) == folder:
            return None
        return link_above(folder.rpartition("/")[0]) or folder

    links = {link_above(each.address.rpartition("/")[0]) for each in files}
    return {link: _real(link) for link in sorted(filter(None, links))}


def _earlier(before: Input, scope: Scope, links: Mapping[str, str]) -> list[Scope]:
    changed = [link for link, target in before.links.items() if links.get(link, target) != target]
    scopes = [*before.earlier, before.scope, *(Scope(address=link) for link in changed)]
    return [each for each in dict.fromkeys(scopes) if each.address != scope.address]


def _real(address: str) -> str:
    return address if is_s3(address) else os.path.realpath(address)
