"""What an output holds, set against the inputs as they are now. Deleting needs proof."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from raysrl.core.wording import counted, some
from raysrl.files.readers.rows import ReadOptions
from raysrl.files.storage.addresses import store_of
from raysrl.files.storage.store import StoredFile, in_parallel
from raysrl.labelling.inputs import Listing
from raysrl.labelling.scopes import covers
from raysrl.labelling.shards import pending_pieces
from raysrl.silver.manifest import Input, Scope
from raysrl.silver.records import Piece, Record


class Reason(StrEnum):
    CHANGED = "their input has changed"
    DELETED = "their input has been deleted"
    RELINKED = "a link now leads elsewhere"
    DUPLICATE = "their input is labelled under another name"
    DROPPED = "--drop names their input"
    UNDEFINED = "they lack the definitions that the others have"
    RELABELLED = "--relabel replaces them"


@dataclass(frozen=True)
class Request:
    """What the user has said about earlier inputs. `moved` maps old places to new ones."""

    keep_removed: bool = False
    drop_missing: bool = False
    drop: tuple[str, ...] = ()
    moved: Mapping[str, str] = field(default_factory=dict)

    def scopes_to_drop(self, sources: Iterable[str]) -> list[Scope]:
        """A name is a glob only if no source has it."""
        scopes = [Scope(address=address) for address in self.drop]
        return [
            each
            if any(covers(each, source, hidden_too=True) for source in sources)
            else Scope(address=each.address, is_glob=True)
            for each in scopes
        ]


class Survey:
    """Gives each file that has served rows one fate.

    Its rows go for a reason (`removals`), perhaps once its `replacement` is labelled; or they take
    a new address (`moves`); or they stay. Of those that stay, `vanished` went missing with too many
    others, by input; `elsewhere` are not among this run's inputs; and `withheld` maps those that
    seem to have moved to their new address, which is not labelled, as that would double their rows.
    """

    def __init__(
        self,
        served: Mapping[str, Record],
        listing: Listing,
        others: Iterable[Input],
        options: ReadOptions,
        request: Request,
        relabel: bool = False,
    ) -> None:
        self._served, self._listing, self._options = served, listing, options
        self._request, self.relabel = request, relabel
        self.files = dict(listing.files)
        self.rows: Counter[str] = Counter()
        self._versions: dict[str, set[StoredFile]] = defaultdict(set)
        for record in served.values():
            for piece, counts in record.items():
                self._versions[piece.file.address].add(piece.file)
                self.rows[piece.file.address] += counts["sentences"]
        self.dropped = request.scopes_to_drop(self._versions)
        self.removals: dict[str, Reason] = {}
        self.replacement: dict[str, str] = {}
        self.moves: dict[str, StoredFile] = {}
        self.vanished: dict[str, set[str]] = {}
        self.withheld: dict[str, str] = {}
        self._taken: set[str] = set()

        unlisted = sorted(self._versions.keys() - self.files.keys())
        unlisted = self._follow_links(self._obey(unlisted))
        unlisted = self._drop_relinked(unlisted, [each.scope for each in others])
        self.elsewhere = self._drop_deleted(unlisted)
        for address, file in self.files.items():
            if address in self._versions and (relabel or self._versions[address] != {file}):
                self._replace(address, address)

    def redo(self, addresses: Iterable[str], reason: Reason) -> None:
        """Replace these files' rows too, although they have not changed."""
        for address in addresses:
            if address in self.files and address not in self.removals:
                self.removals[address], self.replacement[address] = reason, address

    def staying(self, record: Record, removed: Container[str]) -> Record:
        """A served shard's record, as it is once those files' rows have gone and moves are made."""
        return {
            piece._replace(file=self.moves.get(piece.file.address, piece.file)): counts
            for piece, counts in record.items()
            if piece.file.address not in removed
        }

    def pending(self, staged: Mapping[str, Record]) -> tuple[list[Piece], dict[str, Record]]:
        """What is left to label, and which of an earlier run's staged shards are still of use."""
        done: dict[str, list[Piece]] = defaultdict(list)
        for record in self._served.values():
            for piece in self.staying(record, self.removals):
                done[piece.file.address].append(piece)
        usable = {
            name: record
            for name, record in staged.items()
            if all(self.files.get(piece.file.address) == piece.file for piece in record)
            and not any(p.overlaps(other) for p in record for other in done[p.file.address])
        }
        for piece in (piece for record in usable.values() for piece in record):
            done[piece.file.address].append(piece)
        return pending_pieces(self.files.values(), done, self._options), usable

    def notices(self) -> Iterator[str]:
        for reason in Reason:
            if files := [address for address, why in self.removals.items() if why == reason]:
                rows = counted(sum(self.rows[address] for address in files), "row")
                yield f"To remove: {rows}, because {reason}: {some(files)}"
        if not self.removals:
            yield "To remove: 0 rows"
        if self._request.drop and Reason.DROPPED not in self.removals.values():
            yield f"--drop: no rows come from {some(self._request.drop)}"
        if self._request.moved and all(self._moved_to(each) == each for each in self._versions):
            yield f"--moved: no rows come from {some(self._request.moved)}"
        if self.moves:
            yield f"Moved, so the rows get a new source: {some(self.moves)}"
        if self.elsewhere:
            yield f"Not among these inputs, so the rows stay: {some(self.elsewhere)}"

    def _obey(self, unlisted: list[str]) -> list[str]:
        left, moved = [], {}
        for address in unlisted:
            new = self._moved_to(address)
            if any(covers(scope, address, hidden_too=True) for scope in self.dropped):
                self.removals[address] = Reason.DROPPED
            elif new in self.files:
                moved[address] = self.files[new]
            else:
                left.append(address)
        unchanged = in_parallel(lambda old: self._is_same(old, moved[old]), list(moved))
        for (old, file), is_unchanged in zip(moved.items(), unchanged, strict=True):
            self._move(old, file.address, is_unchanged)
        return left

    def _is_same(self, old: str, new: StoredFile) -> bool:
        """A copy may have another time or ETag, but so has an edit that keeps the size."""
        first, *others = self._versions[old]
        if others or first.size != new.size:
            return False
        if first.version == new.version:
            return True
        return store_of(old).find(old) == first and _digest(first) == _digest(new)

    def _moved_to(self, address: str) -> str:
        for old, new in self._request.moved.items():
            if f"{address}/".startswith(f"{old}/"):
                return new + address[len(old) :]
        return address

    def _follow_links(self, unlisted: list[str]) -> list[str]:
        left, names = [], dict(self._listing.names)
        for address in unlisted:
            identity = store_of(address).identity(address)
            listed = names.get(identity, "")
            is_ours = self._listing.reaches(address) or self._listing.reached(address)
            if listed not in self.files:
                left.append(address)
            elif is_ours or listed in self._versions or listed in self._taken:
                versions = {file.version for file in self._versions[address]}
                self._move(address, listed, is_unchanged=versions == {self.files[listed].version})
            else:
                # Another command knows the file by this name, and would only move it back.
                self.files[address] = self.files.pop(listed)._replace(address=address)
                names[identity] = address
        return left

    def _move(self, old: str, new: str, is_unchanged: bool) -> None:
        # A kept column may come from a folder's name.
        same_partitions = re.findall("[^/]+=[^/]*/", old) == re.findall("[^/]+=[^/]*/", new)
        if new in self._versions or new in self._taken:
            self.removals[old], self.replacement[old] = Reason.DUPLICATE, new
        elif (
            is_unchanged
            and not self.relabel
            and (same_partitions or not self._options.keep_columns)
        ):
            self.moves[old], self.replacement[old] = self.files[new], new
        else:
            self._replace(old, new)
        self._taken.add(new)

    def _replace(self, old: str, new: str) -> None:
        self.removals[old] = Reason.RELABELLED if self.relabel else Reason.CHANGED
        self.replacement[old] = new

    def _drop_relinked(self, unlisted: list[str], others: list[Scope]) -> list[str]:
        for address in unlisted if not self._request.keep_removed else ():
            if self._listing.reached(address) and not any(
                covers(scope, address) for scope in others
            ):
                self.removals[address] = Reason.RELINKED
        return [address for address in unlisted if address not in self.removals]

    def _drop_deleted(self, unlisted: list[str]) -> set[str]:
        """Returns the files that are not among the inputs, and whose rows stay."""
        request, taken = self._request, self._taken
        new: dict[str, list[str]] = defaultdict(list)
        for address, file in self.files.items():
            if file.size and address not in self._versions and address not in taken:
                new[file.version].append(address)

        def copies(address: str) -> list[str]:
            return new.get(min(self._versions[address]).version, [])

        within = {each for each in unlisted if self._listing.reaches(self._moved_to(each))}
        # The listing was made before the lease was taken, so it is no proof by itself.
        suspects = [each for each in unlisted if each in within or copies(each)]
        found = in_parallel(lambda address: store_of(address).find(address), suspects)
        missing: set[str] = set()
        for address, is_there in zip(suspects, found, strict=True):
            if is_there:
                if self.relabel and address in within:
                    self.removals[address] = Reason.RELABELLED
            elif address not in within or request.keep_removed:
                name = "/" + address.rpartition("/")[2]
                if copy := next((each for each in copies(address) if each.endswith(name)), None):
                    copies(address).remove(copy)
                    self.withheld[address] = self.files.pop(copy).address
            elif copies(address):
                self.removals[address] = Reason.DELETED
                self.replacement[address] = copies(address).pop()
            else:
                missing.add(address)
        emptied = {each for each, file in self.files.items() if not file.size and self.rows[each]}
        for name, each in self._listing.inputs.items() if not request.drop_missing else ():
            if lost := self._too_many(each, missing | emptied):
                self.vanished[name] = lost
        spared = set().union(*self.vanished.values())
        for address in spared & emptied:
            del self.files[address]
        self.removals |= dict.fromkeys(sorted(missing - spared), Reason.DELETED)
        return set(unlisted) - self.removals.keys() - spared

    def _too_many(self, within: Input, lost: set[str]) -> set[str]:
        """So many at once look like a disk that is half mounted, or a copy that is under way."""
        if not lost:
            return set()
        had_rows = [a for a in +self.rows if covers(within.scope, self._moved_to(a))]
        lost = lost.intersection(had_rows)
        lost_rows, rows = (sum(self.rows[each] for each in files) for files in (lost, had_rows))
        is_many = (
            len(lost) >= 100
            or (len(lost) >= 3 and len(lost) > len(had_rows) / 10)
            or (len(lost) == 2 and lost_rows > rows / 2)
        )
        # Once in doubt they stay so, or new files would thin them out until they were deleted.
        return lost if is_many or within.vanished_files else set()


def _digest(file: StoredFile) -> bytes:
    with store_of(file.address).open(file) as stream:
        return hashlib.file_digest(stream, "sha256").digest()
