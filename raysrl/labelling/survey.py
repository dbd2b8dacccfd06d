"""Compares what an output holds with the inputs as they are now, and decides what changes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.readers.documents import layout_of
from raysrl.files.readers.rows import START, ReadOptions
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import StoredFile, in_parallel
from raysrl.labelling.inputs import Listing
from raysrl.labelling.recognising import Recogniser, extents_after_growth
from raysrl.labelling.scopes import ScopeIndex
from raysrl.labelling.shards import pending_extents
from raysrl.labelling.sources import Change, Reason, sources_in
from raysrl.silver.manifest import Input, Scope
from raysrl.silver.records import Extent, Record, key_prefix


@dataclass(frozen=True)
class Request:
    """What the user has said about earlier inputs. `moved` maps old places to new ones."""

    keep_removed: bool = False
    drop_missing: bool = False
    drop: tuple[str, ...] = ()
    moved: Mapping[str, str] = field(default_factory=dict)
    max_reject_rate: float | None = None

    def scopes_to_drop(self, sources: Iterable[str]) -> ScopeIndex:
        """What --drop names. A name is taken as a glob only if no source has it literally."""
        literal = ScopeIndex((name, Scope(address=name)) for name in self.drop)
        known = {name for source in sources for name in literal.names(source, hidden_too=True)}
        return ScopeIndex((n, Scope(address=n, is_glob=n not in known)) for n in self.drop)

    def moved_to(self, address: str) -> str:
        for old, new in self.moved.items():
            if f"{address}/".startswith(f"{old}/"):
                return new + address[len(old) :]
        return address


class Survey:
    """`changes` has each source whose rows move or go, subject to `checking`. The others stay.

    Of those, `elsewhere` are the ones that this run does not list. `others` are the inputs that
    earlier runs named and this one does not.
    """

    def __init__(
        self,
        served: Mapping[str, Record],
        staged: Mapping[str, Record],
        cached_digests: Mapping[StoredFile, str],
        listing: Listing,
        others: Mapping[str, Input],
        options: ReadOptions,
        request: Request,
        relabel: bool = False,
    ) -> None:
        self.listing, self.request, self.relabel = listing, request, relabel
        self._options, self.files = options, dict(listing.files)
        self.sources = sources_in(served.values())
        self._others = ScopeIndex((name, other.scope) for name, other in others.items())
        extents = [extent for record in (*served.values(), *staged.values()) for extent in record]
        self._recorded = {extent.file: extent.digest for extent in extents if extent.digest}
        self.digests = {**cached_digests, **self._recorded}

        self.dropped = request.scopes_to_drop(self.sources)
        self.changes = {
            address: Change(Reason.DROPPED)
            for address in self.sources
            if address not in self.files and self.dropped.covers(address, hidden_too=True)
        }
        sources = {a: source for a, source in self.sources.items() if a not in self.changes}
        self._places = self._expected_places(sources)
        judged = {e.file for record in staged.values() for e in record if e.start == START}
        recogniser = Recogniser(sources, self.files, self._places, self.digests, options)
        successors = recogniser.successors(self._has_left, judged)
        self.origins = {new: old for old, new in successors.items()}
        for old, new in successors.items():
            self._continue(old, new)
        self.elsewhere = self._remove([address for address in sources if address not in successors])
        self.whole_files = self._as_extents()

    def relabel_in_place(self, addresses: Iterable[str], reason: Reason) -> None:
        """Replace these files' rows too, although their text has not changed."""
        for address in addresses:
            if self.origins.get(address) == address:
                self.changes[address] = Change(reason, address, keeps_text=True)

    def pending(self, staged: Mapping[str, Record]) -> tuple[list[Extent], dict[str, Record]]:
        """What is left to label, and which of the staged shards are of use."""
        done: dict[str, list[Extent]] = defaultdict(list)
        for new, old in self.origins.items():
            change = self.changes.get(old)
            done[new] += change.carried.values() if change else self.sources[old].extents

        def is_of_use(extent: Extent) -> bool:
            whole = self.whole_files.get(extent.file.address)
            return (
                whole is not None
                and extent.key_prefix == whole.key_prefix
                and (extent.file == whole.file or extent.digest == (whole.digest or ""))
                and not any(map(extent.overlaps, done[extent.file.address]))
            )

        usable = {name: record for name, record in staged.items() if all(map(is_of_use, record))}
        for extent in (extent for record in usable.values() for extent in record):
            done[extent.file.address].append(extent)
        return pending_extents(self.whole_files.values(), done, self._options), usable

    def digests_to_cache(self) -> dict[StoredFile, str]:
        """Those that a later run would need, and could not take from the records."""
        needed = {*self.files.values(), *(source.file for source in self.sources.values())}
        return {
            file: digest
            for file, digest in self.digests.items()
            if file.address in self.sources
            and file not in self._recorded
            and (file in needed or file.address in self.elsewhere)
        }

    def _expected_places(self, sources: Iterable[str]) -> dict[str, str]:
        """The listed file at each source's address, or where a link or --moved says it now is."""
        places, names, listing = {}, dict(self.listing.names), self.listing
        for address in sorted(sources):
            if address in self.files:
                places[address] = address
            elif self.request.moved_to(address) in self.files:
                places[address] = self.request.moved_to(address)
            elif alias := names.get(identity := store_of(address).identity(address)):
                is_ours = listing.scopes.covers(address) or listing.earlier.covers(address)
                if not is_ours and alias not in self.sources and alias in self.files:
                    # Another command knows the file by this name, and would only move it back.
                    self.files[address] = self.files.pop(alias)._replace(address=address)
                    names[identity] = alias = address
                places[address] = alias
        return {old: new for old, new in places.items() if new in self.files}

    def _is_relinked(self, address: str) -> bool:
        is_wanted = self.request.keep_removed or self._others.covers(address)
        return self.listing.earlier.covers(address) and not is_wanted

    def _is_within(self, address: str) -> bool:
        """Whether this run would have listed the file, were it there."""
        is_reached = self.listing.scopes.covers(self.request.moved_to(address))
        is_unmounted = self.listing.broken_links.covers(address) and not self.request.drop_missing
        return is_reached and not is_unmounted

    def _has_left(self, address: str) -> bool:
        """Asks the store, since the listing was made before the lease was taken."""
        if address in self._places or self._is_relinked(address):
            return True
        try:
            return store_of(address).find(address) is None
        except RaysrlError as error:
            if isinstance(error, TryAgainError) or self._is_within(address):
                raise
            # This command need not have access to another one's inputs.
            return False

    def _continue(self, old: str, new: str) -> None:
        """Carry a source's rows over to the file that has its content, as far as they hold."""
        source, file = self.sources[old], self.files[new]
        ends = {extent: extent.end for extent in source.extents}
        if self.relabel or not self._read_alike(old, new):
            ends = {}
        elif file.size > source.file.size:
            ends = extents_after_growth(source, file, self._options)
        carried = {
            extent: extent._replace(file=file, end=end, digest=self.digests[file])
            if old != new or (extent.end is None and file.size > source.file.size)
            else extent
            for extent, end in ends.items()
            if not source.extents[extent]["unread"]
        }
        if len(carried) < len(source.extents) or any(a is not b for a, b in carried.items()):
            reason = Reason.RELABELLED if self.relabel else Reason.CHANGED
            self.changes[old] = Change(reason, new, carried, keeps_text=True)

    def _read_alike(self, old: str, new: str) -> bool:
        """Whether both names give the same format, and the same columns from their folders."""
        if old == new:
            return True
        before, now = (layout_of(address, self._options) for address in (old, new))
        uses_folders = self._options.keep_columns or self._options.id_column
        return bool(before and now and (before == now if uses_folders else before[:2] == now[:2]))

    def _remove(self, unmatched: list[str]) -> set[str]:
        """Decide on the sources that no listed file continues. Returns those whose rows stay."""
        twins = {self.sources[old].digest for old in self.origins.values()} - {None}
        suspects = []
        for address in unmatched:
            if place := self._places.get(address):
                reason = Reason.RELABELLED if self.relabel else Reason.CHANGED
                is_alias = place != address and place in self.sources
                self.changes[address] = Change(Reason.DUPLICATE if is_alias else reason, place)
            elif self._is_relinked(address):
                self.changes[address] = Change(Reason.RELINKED)
            elif self._is_within(address) or (
                self.sources[address].digest in twins and not self.listing.scopes.covers(address)
            ):
                suspects.append(address)
        for address, is_gone in zip(suspects, in_parallel(self._has_left, suspects), strict=True):
            is_within, digest = self._is_within(address), self.sources[address].digest
            if not is_gone and is_within and self.relabel:
                self.changes[address] = Change(Reason.RELABELLED)
            elif is_gone and not self.request.keep_removed and (is_within or digest in twins):
                # Outside the inputs, this is a move in two steps: copied, labelled, then deleted.
                self.changes[address] = Change(Reason.DELETED if is_within else Reason.DUPLICATE)
                twins -= set() if is_within else {digest}
        return set(unmatched) - self.changes.keys()

    def _as_extents(self) -> dict[str, Extent]:
        """Each listed file as one extent. Rows keep their keys, so no new file may take those."""
        taken = {source.key_prefix for source in self.sources.values()}
        has_moved, extents = {old for new, old in self.origins.items() if old != new}, {}
        for address, file in self.files.items():
            if address in self.origins or (address in self.sources and address not in has_moved):
                prefix = self.sources[self.origins.get(address, address)].key_prefix
            else:
                prefixes = (key_prefix(address, attempt) for attempt in count())
                prefix = next(prefix for prefix in prefixes if prefix not in taken)
            extents[address] = Extent(file, START, None, 0, prefix, self.digests.get(file))
        return extents
