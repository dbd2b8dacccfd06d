"""Finds which listed file has each source's content, or has grown from it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import zip_longest

from raysrl.core.errors import RaysrlError, TryAgainError
from raysrl.files.readers.rows import MAX_DOCUMENT_BYTES, Position, ReadOptions, Reject, Row
from raysrl.files.storage.addresses import is_s3, store_of
from raysrl.files.storage.local import same_version
from raysrl.files.storage.store import FileChangedError, StoredFile, in_parallel
from raysrl.labelling.digests import HEAD_BYTES, digests_of, head_hash, head_hash_in
from raysrl.labelling.shards import known_layout, rows_of
from raysrl.labelling.sources import Source
from raysrl.silver.records import Extent


class Recogniser:
    """`places` are the listed files at which sources are expected. `digests` gains all it reads."""

    def __init__(
        self,
        sources: Mapping[str, Source],
        files: Mapping[str, StoredFile],
        places: Mapping[str, str],
        digests: dict[StoredFile, str],
        options: ReadOptions,
    ) -> None:
        self._sources, self._files, self._places = sources, files, places
        self._digests, self._options = digests, options
        self._successors: dict[str, str] = {}
        self._taken: set[str] = set()
        # For a file that was read: the digests of its starts that may be sources, longest first.
        self._starts: dict[str, list[str]] = {}

    def successors(
        self, has_left: Callable[[str], bool], judged: Container[StoredFile]
    ) -> dict[str, str]:
        """The listed file that continues each source, where one does. No file continues two.

        `has_left` tells whether a source's file is gone. `judged` are files that an earlier run
        has read, and found to have grown from no source.
        """
        self._supply_missing_digests()
        self._match_in_place()
        unmatched = _Index(self._unmatched_sources())
        unread = [
            file
            for file in self._unmatched_files()
            if file not in judged and self._digests.get(file) not in unmatched.by_digest
        ]
        in_parallel(lambda file: self._read(file, unmatched), unread)
        self._match_in_place()
        self._match_moves(has_left)
        return self._successors

    def _unmatched_sources(self) -> list[Source]:
        sources = self._sources.items()
        return [s for address, s in sources if s.digest and address not in self._successors]

    def _unmatched_files(self) -> list[StoredFile]:
        return [file for address, file in self._files.items() if address not in self._taken]

    def _candidates(self, file: StoredFile) -> list[str]:
        """The digests of the contents that this file may continue, the best first."""
        return self._starts.get(file.address) or [self._digests.get(file, "")]

    def _match(self, old: str, new: str) -> None:
        self._successors[old] = new
        self._taken.add(new)

    def _match_in_place(self) -> None:
        for old, new in sorted(self._places.items(), key=lambda pair: pair[0] != pair[1]):
            source, file = self._sources[old], self._files[new]
            is_free = old not in self._successors and new not in self._taken
            if is_free and source.digest in self._candidates(file):
                self._match(old, new)

    def _match_moves(self, has_left: Callable[[str], bool]) -> None:
        files = self._unmatched_files()
        arrived = {digest for file in files for digest in self._candidates(file)}
        found = [s.file.address for s in self._unmatched_sources() if s.digest in arrived]
        gone = [old for old, left in zip(found, in_parallel(has_left, found), strict=True) if left]
        # Of files with equal content, those that have kept their names are paired first.
        for name_of in (_name, lambda _: ""):
            waiting: dict[tuple[str | None, str], list[str]] = defaultdict(list)
            for old in sorted(set(gone) - self._successors.keys(), reverse=True):
                waiting[self._sources[old].digest, name_of(old)].append(old)
            for file in self._unmatched_files():
                queues = (waiting.get((d, name_of(file.address))) for d in self._candidates(file))
                if queue := next(filter(None, queues), None):
                    self._match(queue.pop(), file.address)

    def _read(self, file: StoredFile, sources: "_Index") -> None:
        """Take the file's digest if that could match it. Otherwise its worker will."""
        can_grow = known_layout(file, self._options).can_grow(self._options)
        # A local log may be written to while workers read it, so its content is settled here.
        is_wanted = file.size in sources.sizes or (can_grow and not is_s3(file.address))
        if not is_wanted and not (can_grow and sources.sizes):
            return
        with _unless_unreadable(), store_of(file.address).open(file, can_grow) as stream:
            sizes = sources.shorter_than(file.size, stream.read(HEAD_BYTES)) if can_grow else []
            if is_wanted or sizes:
                digests = digests_of(stream, [*sizes, file.size])
                self._digests[file] = digests[-1]
                starts = [digest for digest in digests[:-1] if digest in sources.by_digest]
                self._starts[file.address] = [digests[-1], *reversed(starts)]

    def _supply_missing_digests(self) -> None:
        """Formats 1 and 2 recorded no digest, so a file of the recorded version supplies it."""
        lacking = [s for s in self._sources.values() if not self._digests.get(s.file)]
        by_name = defaultdict(list)
        for file in self._files.values() if lacking else ():
            if file.address not in self._sources:
                by_name[_name(file.address), file.size, file.version.rpartition("-")[0]].append(
                    file
                )
                by_name[_name(file.address), file.size, file.version].append(file)

        def supply(source: Source) -> None:
            address, size, version = source.file
            with _unless_unreadable():
                files = [self._files.get(address)]
                if address not in self._files and source.file not in self._digests:
                    files.append(store_of(address).find(address))
                files += [self._files.get(self._places.get(address, ""))]
                files += by_name.get((_name(address), size, version), [])[:1]
                digest = ""
                if file := next((f for f in files if f and same_version(version, f.version)), None):
                    with store_of(file.address).open(file) as stream:
                        digest = self._digests[file] = digests_of(stream, [size])[0]
                self._digests[source.file] = digest

        in_parallel(supply, lacking)
        for source in self._sources.values():
            source.digest = self._digests.get(source.file) or None


class _Index:
    """The contents that are being looked for, by their sizes and their first bytes."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self.by_digest = {source.digest: source for source in sources if source.digest}
        self.sizes = {source.file.size for source in self.by_digest.values()}
        by_head: dict[str, set[int]] = defaultdict(set)
        for digest, source in self.by_digest.items():
            if source.rows:
                is_short = source.file.size < HEAD_BYTES
                by_head["" if is_short else head_hash_in(digest)].add(source.file.size)
        self._sizes_by_head = {head: sorted(sizes) for head, sizes in by_head.items()}

    def shorter_than(self, size: int, head: bytes) -> list[int]:
        """The sizes of those that a file with this size and head might start with, ascending."""
        lists = (self._sizes_by_head.get(key, []) for key in ("", head_hash(head)))
        return [shorter for sizes in lists for shorter in sizes[: bisect_left(sizes, size)]]


def extents_after_growth(
    source: Source, file: StoredFile, options: ReadOptions
) -> dict[Extent, Position | None]:
    """The extents whose records read the same in the grown `file`, each with its end there.

    The last record may have been half written, so the old and new readings are compared near it.
    """
    extents = sorted(source.extents, key=lambda extent: extent.start)
    reach = extents[-1].start.offset - MAX_DOCUMENT_BYTES
    start = next(extent.start for extent in extents if not extent.end or extent.end.offset > reach)
    before, now = (Extent(v, start, None, 0) for v in (file._replace(size=source.file.size), file))
    store = store_of(file.address)
    with _unless_unreadable(), store.open(before.file, True) as a, store.open(file, True) as b:
        pairs = zip_longest(rows_of(before, options, a), rows_of(now, options, b))
        old, new = next((pair for pair in pairs if not _is_same(*pair)), (None, None))
        resume = new.position if new else None
        if old is None:
            return {extent: extent.end or resume for extent in extents}
        cut = min(old.position, resume or old.position)
        return {e: e.end for e in extents if e.end and (e.end < cut or e.end == cut == resume)}
    return {}


def _is_same(old: Row | Reject | None, new: Row | Reject | None) -> bool:
    if isinstance(old, Row) and isinstance(new, Row):
        # A newline that has been added since makes no other document.
        return old._replace(size=0) == new._replace(size=0)
    return isinstance(old, Reject) and old == new and not old.ends_file


def _name(address: str) -> str:
    return address.rpartition("/")[2]


@contextmanager
def _unless_unreadable() -> Iterator[None]:
    """Pass over a fault of one file, which its worker will report. An outage ends the run."""
    try:
        yield
    except RaysrlError as error:
        if isinstance(error, TryAgainError) and not isinstance(error, FileChangedError):
            raise
