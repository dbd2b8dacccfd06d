"""Says how a night's text and labels differ from a healthy profile, beyond what chance explains."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from raysrl.silver.history import RARE_LABELS, Profile

# A difference must pass its limit by this many standard errors.
_STANDARD_ERRORS = 3
# With fewer labels than this, a distribution says what one document is about, and little more.
_FEWEST_LABELS, _COMPARED_LABELS = 500, 30
# The share of the mass that must move. Senses follow the topic, so they move more by nature.
_DRIFT_LIMITS = {"roles": 0.15, "senses": 0.3}


class _Share(NamedTuple):
    """A share of the text that is unusable. It may `rise` by so much, up to the `ceiling`."""

    words: str
    part: str
    whole: str
    rise: float
    ceiling: float


class _Mean(NamedTuple):
    """A mean that may fall or rise by a `factor`, and that no English prose takes below `floor`.

    `spread` is one observation's standard deviation, as a share of the mean.
    """

    words: str
    sum_and_count: Callable[[Profile], tuple[float, int]]
    factor: float
    floor: float
    spread: float


def _frames(profile: Profile) -> int:
    return profile.distribution("senses").total()


def _confidence(profile: Profile) -> tuple[float, int]:
    tenths = profile.distribution("confidence")
    return sum((float(tenth) + 0.05) * count for tenth, count in tenths.items()), tenths.total()


_SHARES = (
    _Share("records are empty", "empty", "records", 0.2, 0.75),
    _Share("records were rejected", "rejected", "records", 0.05, 0.25),
    _Share("sentences are not English", "not_english", "sentences", 0.15, 0.5),
)
_MEANS = (
    _Mean("frames a sentence", lambda p: (_frames(p), p.labelled), 1.8, 0.2, 1.0),
    _Mean(
        "arguments a frame", lambda p: (p.distribution("roles").total(), _frames(p)), 1.3, 1.1, 0.6
    ),
    _Mean("mean confidence", _confidence, 1.1, 0.69, 0.25),
)


def nearest_profile(night: Profile, profiles: Sequence[Profile]) -> Profile:
    """The healthy profile to judge the night against, or an empty one."""

    def unlikeness(healthy: Profile) -> tuple[bool, bool, int, float]:
        # A profile with no labels has nothing to object to, which does not make it a good match.
        text_differs = any(_unusable_text(night, healthy))
        faults, distances = differences(night, healthy), drift(night, healthy)
        return text_differs, not healthy.labelled, len(faults), sum(distances.values())

    candidates = [healthy for healthy in profiles if not _is_an_exception(healthy, night)]
    return min(candidates, key=unlikeness, default=Profile())


def _is_an_exception(healthy: Profile, night: Profile) -> bool:
    """Whether it was accepted despite a fault that this night lacks, so it is no standard for it.

    Otherwise an accepted night of garbage would make good prose suspect.
    """
    if not healthy.is_accepted:
        return False
    has_worse_text = any(_unusable_text(healthy, night.model_copy(update={"is_accepted": True})))
    is_no_prose = any(_odd_means(healthy, Profile()))
    return has_worse_text or (is_no_prose and any(_odd_means(night, healthy)))


def differences(night: Profile, healthy: Profile) -> list[str]:
    """A line for each thing that is wrong with the night. `healthy` may be an empty profile."""
    return [*_unusable_text(night, healthy), *_odd_means(night, healthy), *_drifts(night, healthy)]


def drift(night: Profile, healthy: Profile) -> dict[str, float]:
    """The total variation distance of each distribution that both have."""
    return {
        name: _distance(night.distribution(name), healthy.distribution(name))[0]
        for name in night.labels
        if night.labels[name] and healthy.labels.get(name)
    }


def _unusable_text(night: Profile, healthy: Profile) -> Iterator[str]:
    for words, part, whole, rise, ceiling in _SHARES:
        bad, count, known = getattr(night, part), getattr(night, whole), getattr(healthy, whole)
        if not count:
            continue
        usual = getattr(healthy, part) / known if known else None
        limit = ceiling
        if usual is not None:
            limit = usual + rise + _share_error(usual + rise, known)
            limit = limit if healthy.is_accepted else min(limit, ceiling)
        # However small the night, it is no accident if nothing in it can be used.
        if bad / count > limit + (0 if bad == count else _share_error(limit, count)):
            before = "" if usual is None else f", against {usual:.0%} on healthy nights"
            yield f"{bad:,} of {count:,} {words} ({bad / count:.0%}){before}"


def _share_error(share: float, count: int) -> float:
    return _STANDARD_ERRORS * math.sqrt(max(0, share * (1 - share)) / count)


def _odd_means(night: Profile, healthy: Profile) -> Iterator[str]:
    for words, sum_and_count, factor, floor, spread in _MEANS:
        (summed, count), (usual_sum, known) = sum_and_count(night), sum_and_count(healthy)
        if not count:
            continue
        mean, usual = summed / count, usual_sum / max(1, known)
        error = _STANDARD_ERRORS * spread
        if known:
            widest = factor * math.exp(error * math.sqrt(1 / count + 1 / known))
            # One more in each sum keeps a few sentences with no frames from looking infinitely odd.
            if mean > (usual_sum + 1) / known * widest or (summed + 1) / count < usual / widest:
                yield f"{words}: {mean:.2f}, against {usual:.2f} on healthy nights"
                continue
        is_waived = healthy.is_accepted and known and usual < floor * factor
        if not is_waived and mean < floor * (1 - error / math.sqrt(count)):
            yield f"{words}: {mean:.2f}, where English prose has over {floor:g}"


def _drifts(night: Profile, healthy: Profile) -> Iterator[str]:
    for name, limit in _DRIFT_LIMITS.items():
        now, usual = night.distribution(name), healthy.distribution(name)
        if min(now.total(), usual.total()) >= _FEWEST_LABELS:
            distance, noise = _distance(now, usual)
            if distance > limit + noise:
                yield f"the distribution of {name} is {distance:.0%} away from healthy nights'"


def _distance(now: Counter[str], usual: Counter[str]) -> tuple[float, float]:
    """The total variation distance over the commonest labels, and how much chance could give."""
    count, known = now.total(), usual.total()
    labels = sorted((now.keys() | usual.keys()) - {RARE_LABELS})
    shares = [(now[label] / count, usual[label] / known) for label in labels]
    shares = sorted(shares, key=sum, reverse=True)[:_COMPARED_LABELS]
    shares.append((1 - sum(new for new, _ in shares), 1 - sum(old for _, old in shares)))
    distance = sum(abs(new - old) for new, old in shares) / 2
    spread = sum(math.sqrt(max(0, new + old) / 2) for new, old in shares)
    return distance, spread * math.sqrt(1 / count + 1 / known) / 2
