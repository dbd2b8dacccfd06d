"""From the files, folders and globs that a user names to the files that they hold, each once."""

import glob
import os
import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from raysrl.core.errors import RaysrlError
from raysrl.core.wording import counted, some
from raysrl.files.readers.documents import FORMATS, conversion_for, layout_of
from raysrl.files.readers.folders import refuse_versioned_tables, side_files
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import absolute, address_of, is_s3, store_of
from raysrl.files.storage.local import is_broken_link
from raysrl.files.storage.store import StoredFile
from raysrl.labelling.scopes import ScopeIndex, covers, has_wildcard, may_hold, root_of
from raysrl.silver.manifest import MANIFEST, Input, Scope
from raysrl.silver.output import PART_NAME, Output

# Where MLflow keeps its runs by default: in the folder from which a command was run.
_TRACKING_FILE = re.compile(r"/(?:mlruns/|mlartifacts/|mlflow\.db(?:-journal|-wal|-shm)?$)")


@dataclass(frozen=True)
class Listing:
    """`inputs` are keyed as in the manifest. `names` gives each file's address by its identity.

    `passed_over` are the side files that might be text. `unreachable` are the places that links
    lead to and that are not there.
    """

    inputs: dict[str, Input] = field(default_factory=dict)
    files: dict[str, StoredFile] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    passed_over: set[str] = field(default_factory=set)
    unreachable: set[str] = field(default_factory=set)

    @cached_property
    def scopes(self) -> ScopeIndex:
        return ScopeIndex((name, named.scope) for name, named in self.inputs.items())

    @cached_property
    def earlier(self) -> ScopeIndex:
        """Where the inputs led before a link was changed."""
        return ScopeIndex((n, scope) for n, named in self.inputs.items() for scope in named.earlier)

    @cached_property
    def broken_links(self) -> ScopeIndex:
        return ScopeIndex((address, Scope(address=address)) for address in self.unreachable)

    @cached_property
    def had_vanished(self) -> ScopeIndex:
        """The inputs of which the last run held back a loss."""
        held = {name: named for name, named in self.inputs.items() if named.vanished_files}
        return ScopeIndex(
            (n, s) for n, named in held.items() for s in (named.scope, *named.earlier)
        )

    def input_of(self, address: str) -> str:
        """The name of an input that leads to the address, or did. Otherwise, of the first input."""
        names = (*self.scopes.names(address), *self.earlier.names(address))
        return names[0] if names else next(iter(self.inputs))


class _Found(NamedTuple):
    scope: Scope
    files: list[StoredFile]
    broken_links: list[str]


def list_inputs(
    locations: Sequence[str],
    output: str,
    options: ReadOptions,
    known: Mapping[str, Input],
    expects_deletions: bool = False,
) -> Listing:
    """List the files to label. `known` are the inputs of earlier runs.

    Unless it `expects_deletions`, a linked folder that has become empty counts as not mounted.
    """
    usable: dict[str, StoredFile] = {}
    listing, skipped, exports = Listing(), {}, Output(output).exports()
    for name in dict.fromkeys(map(absolute, locations)):
        before = known.get(name)
        scope, found, broken = _expand(name, output, before)
        foreign = [file for file in found if not _is_our_file(scope, file.address, exports)]
        texts = _texts(scope, foreign)
        readable = {file.address: file for file in texts if layout_of(file.address, options)}
        links = _links(root_of(scope), texts)
        unmounted = _emptied_links(before) if before and not expects_deletions else {}
        broken += unmounted
        if not readable and not broken and (foreign or not found):
            raise RaysrlError(f"{scope.address}: {_why_nothing_is_read(texts)}")
        usable |= readable
        skipped[name] = [f.address for f in texts if f.size and f.address not in readable]
        listing.passed_over.update(_passed_over(scope, foreign, texts))
        listing.unreachable.update(broken, map(_real, broken))
        listing.inputs[name] = named = Input(
            scope=scope,
            links=links | unmounted,
            earlier=_earlier(before, scope, links) if before else [],
            side_files=len(found) - len(texts),
            vanished_files=before.vanished_files if before else 0,
        )
        if broken:
            named.shortfalls.append(
                f"Nothing is behind {counted(len(broken), 'link')}, as if a disk were not mounted: "
                f"{some(broken)}. Any rows from there stay. Mount it, or delete the link"
            )
    refuse_versioned_tables(usable)
    # Of a file's names, one with no link in it is the least likely to change.
    for address in sorted(usable, key=lambda address: (_real(address) != address, address)):
        listing.names.setdefault(store_of(address).identity(address), address)
    listing.files.update({address: usable[address] for address in sorted(listing.names.values())})
    for name, addresses in skipped.items():
        if left := [a for a in addresses if store_of(a).identity(a) not in listing.names]:
            advice = _conversions(left) or "Give the --format"
            listing.inputs[name].skipped_files = len(left)
            listing.inputs[name].shortfalls.append(
                f"{counted(len(left), 'file')} of no known format went unlabelled: {some(left)}. "
                f"{advice}, or name the others with a glob"
            )
    return listing


def _expand(name: str, output: str, before: Input | None) -> _Found:
    """What an input leads to. It is taken literally if it exists or ever did, or else as a glob."""
    address = address_of(name)
    if f"{address}/".startswith(f"{output}/"):
        raise RaysrlError(f"{address}: an input cannot be the output folder, or lie in it")
    scope, store = Scope(address=address), store_of(address)
    if file := store.find(address):
        return _Found(scope, [file], [])
    if not is_s3(name) and is_broken_link(name):
        return _Found(scope, [], [name])

    def walk(scope: Scope) -> _Found:
        def enter(folder: str) -> bool:
            return may_hold(scope, folder) and _real(folder) != output

        root, links = root_of(scope), list[str]()
        files = [
            file
            for file in store.walk(root or "/", enter, links.append)
            if covers(scope, file.address, hidden_too=True)
            and not _real(file.address).startswith(f"{output}/")
        ]
        # A link to a deleted file of the same folder, or to the output, hides no text.
        broken = [
            link
            for link in links
            if (covers(scope, link) or (scope.is_glob and _leads_on(scope, link)))
            and not f"{_real(link)}/".startswith((f"{root}/", f"{output}/"))
        ]
        return _Found(scope, files, broken)

    found, was_literal = walk(scope), before is not None and before.scope == scope
    if found.files or was_literal or not has_wildcard(address):
        return found
    # A folder that exists is meant literally, whatever its name: the working folder, for one.
    folder = "" if is_s3(address) else next(str(p) for p in Path(address).parents if p.is_dir())
    return walk(Scope(address=glob.escape(folder) + address[len(folder) :], is_glob=True))


def _leads_on(scope: Scope, link: str) -> bool:
    """Whether a glob would have looked into the link, were it a folder."""
    return may_hold(scope, link) and covers(Scope(address=root_of(scope)), link)


def _is_our_file(scope: Scope, address: str, exports: Container[str]) -> bool:
    """Whether raysrl wrote it. Naming such a file changes nothing, since a shell's `*` does."""
    parent = root_of(scope).rpartition("/")[0]
    return address in exports or bool(_TRACKING_FILE.search(address, len(parent)))


def _texts(scope: Scope, found: list[StoredFile]) -> list[StoredFile]:
    """Leave out side files, and the parts of other outputs that lie deeper in the folder."""
    aside, root = side_files(file.address for file in found), root_of(scope)

    def is_text(address: str) -> bool:
        folder, _, name = address.rpartition("/")
        if address == scope.address:
            return True
        if not covers(scope, address) or (folder != root and PART_NAME.fullmatch(name)):
            return False
        # A hidden name that the scope covers was asked for.
        return address not in aside or name.startswith(("_", "."))

    return [file for file in found if is_text(file.address)]


def _passed_over(scope: Scope, found: list[StoredFile], texts: list[StoredFile]) -> list[str]:
    """The side files with the ending of a format, but not those of an output or in `.git`."""
    aside = {file.address for file in found if file.size} - {file.address for file in texts}
    outputs = ScopeIndex(
        (a, Scope(address=a.removesuffix(MANIFEST))) for a in aside if a.endswith(f"/{MANIFEST}")
    )
    return [
        address
        for address in aside
        if layout_of(address, ReadOptions())
        and not outputs.covers(address, hidden_too=True)
        and not re.search(r"/\.[^/]*/|/\._", address[len(root_of(scope)) :])
    ]


def _why_nothing_is_read(texts: list[StoredFile]) -> str:
    if not texts:
        return "no such file, and no files of text there"
    endings = ", ".join(f".{ending}" for ending in FORMATS)
    conversions = _conversions([file.address for file in texts])
    return conversions or f"no name ends in {endings}; give the --format"


def _conversions(addresses: list[str]) -> str:
    return ". ".join(sorted(set(filter(None, map(conversion_for, addresses)))))


def _links(root: str, files: list[StoredFile]) -> dict[str, str]:
    """The outermost links to folders through which the files were reached, and their targets."""

    @cache
    def link_above(folder: str) -> str | None:
        if len(folder) <= len(root) or _real(folder) == folder:
            return None
        return link_above(folder.rpartition("/")[0]) or folder

    links = {link_above(file.address.rpartition("/")[0]) for file in files}
    return {link: _real(link) for link in sorted(filter(None, links))}


def _emptied_links(before: Input) -> dict[str, str]:
    """The known links out of an input whose folder is now empty, as a mount point would be."""
    emptied, root = {}, root_of(before.scope)
    for link, target in before.links.items():
        with suppress(OSError):
            is_outside = not f"{target}/".startswith(f"{root}/")
            if is_outside and _real(link) == target and not any(Path(link).iterdir()):
                emptied[link] = target
    return emptied


def _earlier(before: Input, scope: Scope, links: Mapping[str, str]) -> list[Scope]:
    changed = [link for link, target in before.links.items() if links.get(link, target) != target]
    scopes = [*before.earlier, before.scope, *(Scope(address=link) for link in changed)]
    return [earlier for earlier in dict.fromkeys(scopes) if earlier.address != scope.address]


def _real(address: str) -> str:
    return address if is_s3(address) else os.path.realpath(address)
