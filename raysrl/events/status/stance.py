"""The statuses, how one context nests in another, and the factuality that agrees with each."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

Status = Literal[
    "asserted", "denied", "reported", "uncertain", "conditional", "planned", "required", "permitted"
]
STATUSES: tuple[Status, ...] = get_args(Status)

LEAST_IF_ASSERTED, MOST_IF_DENIED, MOST_OTHERWISE = 0.5, -0.2, 0.25
_UNRATED_FACT = 0.9
# A presupposition is less sure when it has to survive a question or a condition.
_PROJECTED = 0.7
# "It is not true that he must go" permits him not to, and the reverse.
_DUALS: dict[Status, Status] = {"required": "permitted", "permitted": "required"}


class Effect(NamedTuple):
    """What an embedding word makes of its complement. `asserted` passes it on as true or false."""

    status: Status
    negated: bool = False
    weight: float = 1.0
    # The statuses of the embedding word that leave the complement asserted all the same.
    survives: frozenset[Status] = frozenset()
    subject_speaks: bool = False


@dataclass(slots=True, eq=False)
class Stance:
    """The context that a clause stands in, and its polarity there.

    Here `asserted` means only that no context has intervened. `status_of` gives the event's status.
    Clauses share stances, so none is ever changed. Freezing them would be too slow.
    """

    status: Status = "asserted"
    negated: bool = False
    weight: float = 1.0
    cue: str | None = None
    speaker: str | None = None
    condition: str | None = None
    # Its condition is known to be false, so it is denied where it would be conditional.
    is_settled: bool = False


FACT = Stance()


def embedded(outer: Stance, effect: Effect, cue: str | None, speaker: str | None = None) -> Stance:
    """The stance of a complement, given that of the word which embeds it."""
    status, weight = outer.status, outer.weight * effect.weight
    if status == "asserted":
        condition = None if "conditional" in effect.survives else outer.condition
        is_settled = outer.is_settled
        return Stance(effect.status, effect.negated, weight, cue, speaker, condition, is_settled)
    if status in effect.survives:
        return Stance(weight=effect.weight * _PROJECTED)
    return Stance(status, effect.negated, weight, outer.cue, outer.speaker, outer.condition)


def modified(outer: Stance, effect: Effect, cue: str | None, speaker: str | None = None) -> Stance:
    """The stance of a clause under its own modal or adverb, which keeps a negation from outside."""
    if outer.negated:
        status = _DUALS.get(effect.status, effect.status)
        effect = Effect(status, not effect.negated, effect.weight)
    return embedded(outer, effect, cue, speaker)


def background(outer: Stance) -> Stance:
    """The stance of what a clause takes for granted. Only a report or a condition holds that in."""
    if outer.status == "reported" or outer.status == "conditional":
        return affirmed(outer)
    return FACT


def affirmed(stance: Stance) -> Stance:
    return flipped(stance, stance.cue) if stance.negated else stance


def flipped(old: Stance, cue: str | None) -> Stance:
    """The same stance with the opposite polarity."""
    negated = not old.negated
    return Stance(old.status, negated, old.weight, cue, old.speaker, old.condition, old.is_settled)


def status_of(stance: Stance) -> Status:
    if stance.status != "asserted":
        return stance.status
    if stance.condition and not stance.is_settled:
        return "conditional"
    return "denied" if stance.negated else "asserted"


def factuality_of(status: Status, stance: Stance, rating: float | None) -> float:
    """A number in the status's range. The model's rating grades plain assertions only."""
    weight = stance.weight
    if status == "asserted":
        if weight == 1:
            if rating is None:
                return _UNRATED_FACT
            return rating if rating > LEAST_IF_ASSERTED else LEAST_IF_ASSERTED
        return LEAST_IF_ASSERTED + 0.45 * weight
    if status == "denied":
        return -0.3 - 0.65 * weight
    if stance.negated:
        return -0.1 - 0.7 * weight
    # What is only to come, or only supposed, has not happened, so it stays below 0.
    return (0.5 if status in ("reported", "uncertain") else 0.24) * weight - 0.25


def moved_into_range(rating: float, status: Status) -> float:
    if status == "asserted":
        return max(rating, LEAST_IF_ASSERTED)
    return min(rating, MOST_IF_DENIED if status == "denied" else MOST_OTHERWISE)
