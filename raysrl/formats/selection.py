"""Filters on frames, their arguments and their events."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from raysrl.annotation import (
    Argument,
    Frame,
    GoldSentence,
    Sentence,
    base_role,
    corrected_kind,
    with_frames,
)
from raysrl.events import Event, events_in
from raysrl.lexicon import Lexicon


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

    def as_gold(self, document: str, selected: Sentence, has_spans: bool) -> GoldSentence:
        """Marked so that no model learns from it that what was dropped is not there."""
        return GoldSentence(
            document=document,
            sentence=selected,
            marks_every_predicate=not self,
            marks_every_argument=not (self.roles or self.min_score),
            marks_spans=has_spans,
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
