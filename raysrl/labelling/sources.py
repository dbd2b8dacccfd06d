"""The input files as the served rows know them, and what a run is to do with each one's rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from raysrl.annotations.metrics.counts import summed
from raysrl.files.storage.store import StoredFile
from raysrl.silver.records import Extent, Record


class Reason(StrEnum):
    """Why rows go."""

    CHANGED = "their input has changed"
    DELETED = "their input has been deleted"
    RELINKED = "a link now leads elsewhere"
    DUPLICATE = "their input is labelled under another name"
    DROPPED = "--drop names their input"
    UNDEFINED = "they lack the definitions that the others have"
    RELABELLED = "--relabel replaces them"


@dataclass
class Source:
    """A file that has served extents. If it has grown, `file` and `digest` are the latest."""

    extents: Record
    file: StoredFile
    key_prefix: str
    digest: str | None

    @cached_property
    def counts(self) -> Counter[str]:
        return summed(self.extents.values())

    @property
    def rows(self) -> int:
        return self.counts["sentences"]


class Change(NamedTuple):
    """What becomes of a source. The `carried` extents keep their rows, and the others' rows go.

    `successor` is the listed file that takes its place, if any. `keeps_text` says that this file
    has the source's content, or starts with it.
    """

    reason: Reason
    successor: str | None = None
    carried: Mapping[Extent, Extent] = {}
    keeps_text: bool = False

    def rows_that_go(self, source: Source) -> int:
        return source.rows - sum(source.extents[extent]["sentences"] for extent in self.carried)


def sources_in(records: Iterable[Record]) -> dict[str, Source]:
    by_address: dict[str, Record] = defaultdict(dict)
    for record in records:
        for extent, counts in record.items():
            by_address[extent.file.address][extent] = counts
    sources = {}
    for address, extents in by_address.items():
        latest = max(extents, key=lambda extent: (extent.file.size, bool(extent.digest)))
        sources[address] = Source(extents, latest.file, latest.key_prefix, latest.digest)
    return sources
