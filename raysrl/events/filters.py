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
from raysrl.core.lexicon import Lexicon
from raysrl.events import Event, events_in


class Marks(TypedDict, total=False):
    marks_every_predicate: bool
    marks_every_argument: bool
    marks_spans: bool


@dataclass(frozen=True)
class Selection:
    """An empty collection keeps everything. A sense with no number stands for all of its word's."""

    kinds: Collection[str] = ()
    senses: Collection[str] = ()
    roles: Collection[str] = ()
    min_score: float = 0
    min_factuality: float | None = None

    def __bool__(self) -> bool:
        filters = (self.kinds, self.senses, self.roles, self.min_score)
        return any(filters) or self.min_factuality is not None

    def apply(self, sentence: Sentence) -> Sentence:
        frames = (
            replace(f, arguments=self._arguments(f)) for f in sentence.frames if self._wants(f)
        )
        return with_frames(sentence, (f for f in frames if f.arguments or not self.roles))

    def missing_marks(self, has_spans: bool) -> Marks:
        """The flags of a GoldSentence that keep a model from learning a dropped label's absence."""
        marks = Marks()
        if self:
            marks["marks_every_predicate"] = False
        if self.roles or self.min_score:
            marks["marks_every_argument"] = False
        if not has_spans:
            marks["marks_spans"] = False
        return marks

    def check_rated(self, sentences: Iterable[Sentence]) -> None:
        """Without any ratings, `min_factuality` would keep nothing, as if nothing had happened."""
        has_verb = False
        for sentence in sentences if self.min_factuality is not None else ():
            for frame in sentence.frames:
                if frame.factuality is not None:
                    return
                has_verb = has_verb or (frame.kind == "verb" and frame.lemma != "be")
        if has_verb:
            raise RaysrlError(
                "--min-factuality: these labels are from a model that gives no factuality; "
                "label with one that does, such as the starter, or go by events' `negated`"
            )

    def events(self, sentence: Sentence, index: int, lexicon: Lexicon | None) -> list[Event]:
        """Worked out from every frame, so that no filter changes what an event means."""
        events = events_in(sentence, index, lexicon, self.min_score)
        return list(filter(self._wants_event, events)) if self else events

    def _wants_event(self, event: Event) -> bool:
        frame = replace(event.frame, factuality=event.factuality)
        has_light_verb = any(each.role == "ARGM-LVB" for each in frame.arguments)
        if has_light_verb and "verb" in self.kinds:
            frame = replace(frame, kind="verb")
        has_agent = event.agent is not None and "ARG0" in self.roles
        return self._wants(frame) and bool(not self.roles or has_agent or self._arguments(frame))

    def _wants(self, frame: Frame) -> bool:
        sense, least = (frame.sense or frame.lemma).lower(), self.min_factuality
        return (
            frame.score >= self.min_score
            and (least is None or (frame.factuality is not None and frame.factuality >= least))
            and (not self.kinds or corrected_kind(frame.kind, frame.sense) in self.kinds)
            and (not self.senses or sense in self.senses or sense.rpartition(".")[0] in self.senses)
        )

    def _arguments(self, frame: Frame) -> tuple[Argument, ...]:
        kept: list[Argument] = []
        for each in frame.arguments:
            is_wanted = (
                not self.roles or each.role in self.roles or base_role(each.role) in self.roles
            )
            # Without its base, a `C-` piece would be read as the whole argument.
            has_base = not each.role.startswith("C-") or each.role[2:] in (a.role for a in kept)
            if is_wanted and each.score >= self.min_score and (has_base or each.role in self.roles):
                kept.append(each)
        return tuple(kept)
