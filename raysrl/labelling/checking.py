"""The check on a run's result: the rows that would go, against the rows that replace them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from raysrl.core.wording import counted, some
from raysrl.files.readers.rows import START
from raysrl.files.storage.store import StoredFile
from raysrl.labelling.rejects import excess_losses, rejected_share
from raysrl.labelling.sources import Reason
from raysrl.labelling.survey import Survey
from raysrl.silver.records import Extent, Record

_FEW_ROWS, _MANY_ROWS, _SEVERAL_FILES = 10, 100, 3


@dataclass
class _Balance:
    """The `rows` that some sources have, and how many are `lost` net of new ones."""

    rows: int = 0
    lost: int = 0
    shrinking: dict[str, Reason] = field(default_factory=dict)

    def is_large_loss(self) -> bool:
        # The files behind a repointed link count as one, since they went by one act.
        files = len({"" if why == Reason.RELINKED else old for old, why in self.shrinking.items()})
        if self.lost > self.rows / 2:
            return self.lost > _FEW_ROWS or files > 1 or self.lost == self.rows
        return self.lost > self.rows / 10 and (self.lost > _MANY_ROWS or files >= _SEVERAL_FILES)


class Check:
    """`waiting` are the sources that stay as they are, and `blocked` the files that wait for them.

    Of the first, `unreadable` would be replaced by a file that was read badly, and `vanished`
    would be a large loss. `staged` has the new rows, and `unfinished` the files that lack some.
    """

    def __init__(
        self, survey: Survey, staged: Iterable[Record], unfinished: Collection[str] = ()
    ) -> None:
        self._survey, self._changes, self._sources = survey, survey.changes, survey.sources
        self._new: dict[str | None, Counter[str]] = defaultdict(Counter)
        for record in staged:
            for extent, counts in record.items():
                self._new[extent.file.address].update(counts)
        self._going = {old: c.rows_that_go(self._sources[old]) for old, c in self._changes.items()}
        self._replaced_by: dict[str | None, list[str]] = defaultdict(list)
        for old, change in self._changes.items():
            self._replaced_by[change.successor].append(old)
        self.waiting: set[str] = set()
        self.blocked: set[str] = set()

        losing = [old for old, rows in self._going.items() if rows]
        self._hold(old for old in losing if self._changes[old].successor in unfinished)
        self.unreadable = {o for o in losing if o not in self.waiting and self._is_read_badly(o)}
        self._hold(self.unreadable)
        self.vanished = set() if survey.request.drop_missing else self._large_loss()
        self._hold(self.vanished)
        # One output never mixes two models, nor the two targets of a link.
        relinked = {old for old, c in self._changes.items() if c.reason == Reason.RELINKED}
        self.holds_everything = bool(
            (survey.relabel and self.waiting)
            or (relinked and (unfinished or relinked & self.waiting))
        )
        if self.holds_everything:
            self.waiting, self.blocked = set(self._changes), set(survey.files)

    def removals(self) -> dict[Reason, dict[str, int]]:
        """How many rows go, by the reason and the source."""
        found: dict[Reason, dict[str, int]] = defaultdict(dict)
        for old, change in self._changes.items():
            if old not in self.waiting and (self._going[old] or not change.keeps_text):
                found[change.reason][old] = self._going[old]
        return found

    def shortfalls(self) -> dict[str, str]:
        """A message for each kind of refusal, keyed by one of the sources that it is about."""
        messages = {}
        if self.unreadable:
            messages[min(self.unreadable)] = (
                f"{counted(len(self.unreadable), 'input')} can no longer be read well, so "
                f"{self._rows_of(self.unreadable)} stay: {some(self.unreadable)}. Mend the files, "
                "or raise --max-reject-rate"
            )
        if self.vanished:
            messages[min(self.vanished)] = (
                f"{counted(len(self.vanished), 'input')} went missing or empty at once, or lost "
                f"much of their text, so {self._rows_of(self.vanished)} stay: "
                f"{some(self.vanished)}. If they are meant to go, add --drop-missing"
            )
        return messages

    def _rows_of(self, sources: Iterable[str]) -> str:
        return counted(sum(self._sources[old].rows for old in sources), "row")

    def _hold(self, sources: Iterable[str]) -> None:
        """A source that stays keeps its address and its text, so neither can go to another file."""
        queue = list(sources)
        while queue:
            if (old := queue.pop()) not in self.waiting:
                self.waiting.add(old)
                for address in {old, self._changes[old].successor or old} - self.blocked:
                    self.blocked.add(address)
                    queue += self._replaced_by.get(address, ())

    def _counts_at(self, address: str | None) -> Counter[str]:
        """What a listed file would have in the output: its new rows, and those carried to it."""
        counts = Counter(self._new[address])
        if (old := self._survey.origins.get(address or "")) is not None:
            extents = self._sources[old].extents
            for extent in self._changes[old].carried if old in self._changes else extents:
                counts.update(extents[extent])
        return counts

    def _is_read_badly(self, old: str) -> bool:
        change, limit = self._changes[old], self._survey.request.max_reject_rate
        before, now = self._sources[old].counts, self._counts_at(change.successor)
        is_bad = bool(excess_losses(now, "", limit))
        if is_bad and not change.carried and not excess_losses(before, "", limit):
            return True
        # The few rejects that a run forgives are not forgiven where they take the place of text.
        is_worse = rejected_share(now) > max(rejected_share(before), limit or 0.5)
        is_cut = limit is None and now["ends_mid_record"] > 0
        return now["bytes_read"] < before["bytes_read"] and (is_bad or is_worse or is_cut)

    def _large_loss(self) -> set[str]:
        """The shrinking sources whose loss is large: all together, in one input, or alone."""
        survey, changes = self._survey, self._changes
        unchanged = {
            new: old
            for new, old in survey.origins.items()
            if survey.files[new].size == self._sources[old].file.size
        }
        excused = (Reason.DROPPED, Reason.DUPLICATE)
        asked_for = {old for old, change in changes.items() if change.reason in excused}
        judged = changes.keys() - asked_for - self.waiting - set(unchanged.values())
        shrinking = {
            old
            for old in judged
            if not changes[old].keeps_text and self._going[old] > self._rows_written_over(old)
        }
        if not shrinking:
            return set()

        whole, by_input = _Balance(), defaultdict[str, _Balance](_Balance)
        for old in self._sources.keys() - asked_for - survey.elsewhere:
            for balance in whole, by_input[survey.listing.input_of(old)]:
                balance.rows += self._sources[old].rows
                balance.lost += self._going[old] if old in judged else 0
                if old in shrinking:
                    balance.shrinking[old] = changes[old].reason
        for address in survey.files.keys() - self.blocked - unchanged.keys():
            for balance in whole, by_input[survey.listing.input_of(address)]:
                balance.lost -= self._new[address]["sentences"]
        # A file that is named alone is judged as it would be in a folder.
        balances = [whole, *(b for b in by_input.values() if len(b.shrinking) > 1)]
        held = {old for balance in balances if balance.is_large_loss() for old in balance.shrinking}
        return held | {old for old in shrinking if self._was_emptied(old) or self._was_waiting(old)}

    def _rows_written_over(self, old: str) -> int:
        return self._new[self._changes[old].successor]["sentences"]

    def _was_emptied(self, old: str) -> bool:
        """Whether a file that is still there has under a tenth of its rows."""
        successor, rows = self._changes[old].successor, self._going[old]
        left = self._counts_at(successor)["sentences"]
        return successor is not None and rows > _FEW_ROWS and left < rows / 10

    def _was_waiting(self, old: str) -> bool:
        """A loss that has been held stays held, or later nights' new rows would dilute it."""
        return self._survey.listing.had_vanished.covers(self._survey.request.moved_to(old))


def forecast(survey: Survey, staged: Mapping[str, Record], pending: Iterable[StoredFile]) -> Check:
    """The likely result, if the `pending` files read well and give rows at the usual rate."""
    sources = survey.sources.values()
    rate = sum(s.rows for s in sources) / max(1, sum(s.file.size for s in sources))
    expected = {
        Extent(file, START, None, 0): Counter(sentences=round(rate * file.size))
        for file in (pending if survey.changes else ())
    }
    return Check(survey, [*staged.values(), expected])
