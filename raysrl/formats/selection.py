"""Filters on frames and their arguments."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from raysrl.annotation import Argument, Frame, Sentence, base_role, with_frames


@dataclass(frozen=True)
class Selection:
    """An empty collection keeps everything. A sense with no number stands for all of its word's."""

    kinds: Collection[str] = ()
    senses: Collection[str] = ()
    roles: Collection[str] = ()
    min_score: float = 0

    def __bool__(self) -> bool:
        return bool(self.kinds or self.senses or self.roles or self.min_score)

    def apply(self, sentence: Sentence) -> Sentence:
        frames = (
            replace(f, arguments=self._arguments(f)) for f in sentence.frames if self._wants(f)
        )
        return with_frames(sentence, (f for f in frames if f.arguments or not self.roles))

    def _wants(self, frame: Frame) -> bool:
        sense = (frame.sense or frame.lemma).lower()
        return (
            frame.score >= self.min_score
            and (not self.kinds or frame.kind in self.kinds)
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
