"""Settles clashes between spans that were decoded apart."""

from collections.abc import Iterable, Sequence

from raysrl.core.annotation import NUMBERED_ROLES
from raysrl.models.decoding.spans import Span


def first_come(spans: Iterable[Span]) -> list[Span]:
    """Keeps each span that overlaps none already kept, and sorts them by position."""
    kept, taken = [], set[int]()
    for span in spans:
        if taken.isdisjoint(words := range(span.start, span.end)):
            taken.update(words)
            kept.append(span)
    return sorted(kept, key=lambda span: span.start)


def well_formed(spans: Sequence[Span]) -> list[Span]:
    """Keep a numbered role's best span only, and a `C-` span only after its base."""
    best = {span.role: span for span in sorted(spans, key=lambda span: span.score)}
    kept, seen = [], set[str]()
    for span in spans:
        is_repeat = span.role in NUMBERED_ROLES and span is not best[span.role]
        is_orphan = span.role.startswith("C-") and span.role[2:] not in seen
        if not is_repeat and not is_orphan:
            seen.add(span.role)
            kept.append(span)
    return kept
