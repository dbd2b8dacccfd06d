"""Filters on frames, their arguments and their events."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import TypedDict

from raysrl.core.annotation import (
    Argument,
    Frame,
    Sentence,
    base_role,
    corrected_kind,
    with_frames,
)
from raysrl.core.errors import RaysrlError
from raysrl.events.event import Event, events_by_predicate
from raysrl.events.triples.triple import Triple, Views


class Marks(TypedDict, total=False):
    """The flags of a GoldSentence that say which labels may be missing."""

    marks_every_predicate: bool
    marks_every_argument: bool
    marks_spans: bool


@dataclass(frozen=True)
class Selection:
    """What to keep. An empty collection keeps everything, and `break` means all its senses."""

    kinds: Collection[str] = ()
    senses: Collection[str] = ()
    roles: Collection[str] = ()
    min_score: float = 0
    min_factuality: float | None = None
    statuses: Collection[str] = ()

    def __bool__(self) -> bool:
        return any((self.kinds, self.senses, self.roles, self.min_score, self._goes_by_status))

    @property
    def _goes_by_status(self) -> bool:
        return bool(self.statuses) or self.min_factuality is not None

    def check_rated(self, is_rated: bool) -> None:
        """Refuses `min_factuality` for labels with no ratings, of which it would keep nothing."""
        if self.min_factuality is not None and not is_rated:
            raise RaysrlError(
                "--min-factuality: these labels are from a model that gives no factuality; "
                "label with one that does, such as the starter, or use --status asserted"
            )

    def missing_marks(self, has_spans: bool) -> Marks:
        """Flags that keep a model from learning that what the filters dropped is absent."""
        marks = Marks()
        if self:
            marks["marks_every_predicate"] = False
        if self.roles or self.min_score:
            marks["marks_every_argument"] = False
        if not has_spans:
            marks["marks_spans"] = False
        return marks

    def apply(self, sentence: Sentence) -> Sentence:
        """The sentence with only the frames and arguments that pass.

        A frame has the status and factuality of its event, so an auxiliary's has neither.
        """
        frames: Iterable[Frame] = filter(self._keeps_frame, sentence.frames)
        if self._goes_by_status:
            events = events_by_predicate(sentence, is_rated=True)
            frames = (f for f in frames if self._keeps_status(events.get(f.predicate)))
        frames = (replace(frame, arguments=self._kept_arguments(frame)) for frame in frames)
        return with_frames(sentence, (f for f in frames if f.arguments or not self.roles))

    def keeps(self, event: Event) -> bool:
        frame = event.frame
        if "verb" in self.kinds and any(a.role == "ARGM-LVB" for a in frame.arguments):
            frame = replace(frame, kind="verb")
        has_agent = event.agent is not None and "ARG0" in self.roles
        return (
            self._keeps_status(event)
            and self._keeps_frame(frame)
            and bool(not self.roles or has_agent or self._kept_arguments(frame))
        )

    def of_views(self, views: Views) -> Views:
        events, triples = views
        return Views(list(filter(self.keeps, events)), list(filter(self.keeps_triple, triples)))

    def keeps_triple(self, triple: Triple) -> bool:
        """Unless a status is asked for, only what is asserted passes, as in `Document.triples`."""
        if triple.score < self.min_score or not (
            self._goes_by_status or triple.status == "asserted"
        ):
            return False
        if triple.event is None:
            has_status = not self.statuses or triple.status in self.statuses
            return has_status and not (self.kinds or self.senses or self.roles)
        return self.keeps(triple.event)

    def _keeps_status(self, event: Event | None) -> bool:
        if event is None or (self.statuses and event.status not in self.statuses):
            return False
        least = self.min_factuality
        return least is None or (event.factuality is not None and event.factuality >= least)

    def _keeps_frame(self, frame: Frame) -> bool:
        sense = (frame.sense or frame.lemma).lower()
        return (
            frame.score >= self.min_score
            and (not self.kinds or corrected_kind(frame.kind, frame.sense) in self.kinds)
            and (not self.senses or sense in self.senses or sense.rpartition(".")[0] in self.senses)
        )

    def _kept_arguments(self, frame: Frame) -> tuple[Argument, ...]:
        kept: list[Argument] = []
        for argument in frame.arguments:
            role = argument.role
            is_wanted = not self.roles or role in self.roles or base_role(role) in self.roles
            # Without its base, a `C-` span would be read as the whole argument.
            has_base = not role.startswith("C-") or role[2:] in (a.role for a in kept)
            if is_wanted and argument.score >= self.min_score and (has_base or role in self.roles):
                kept.append(argument)
        return tuple(kept)
