"""Gives each night its verdict, and keeps the healthy history that the next is judged against."""

import time
from collections import Counter
from collections.abc import Iterable

from raysrl.core.wording import counted
from raysrl.labelling.comparing import differences, drift, nearest_profile
from raysrl.labelling.worker import Outcome
from raysrl.silver.history import History, Profile
from raysrl.silver.manifest import Settings

# Each accepted change adds a profile. Past this many, the one that has gone unmatched longest goes.
_MOST_PROFILES = 8
_DAY_SECONDS = 86_400


def note_labelled(history: History, settings: Settings, outcomes: Iterable[Outcome]) -> None:
    """Count shards as they are stored, so that a night that is killed is still judged whole."""
    labelled_by = f"{settings.model} {settings.split}"
    if history.labelled_by != labelled_by:
        # Another model's labels say nothing about this one's. What is known of the text holds.
        history.labelled_by = labelled_by
        for profile in filter(None, [*history.healthy, history.unjudged, history.suspect]):
            profile.labelled, profile.labels = 0, {}
    for outcome in outcomes:
        if outcome.staged:
            counts = Counter(outcome.staged.shard.counts)
            history.unjudged.add(Profile.of(counts, outcome.distributions))


def judge(history: History, accept_drift: bool, removed_rows: int) -> dict[str, float]:
    """Set the history's `reasons`, and return the night's drift from the nearest healthy profile.

    A run with no new text keeps the last night's verdict, so that a retry cannot hide it.
    """
    night, history.unjudged = history.unjudged, Profile()
    if night.records or history.last_text_time is None:
        history.last_text_time = time.time()
    history.quiet_runs = 0 if night.records else history.quiet_runs + 1
    if not night.records:
        was_taken_out = history.suspect and 0 < history.suspect.sentences <= removed_rows
        night = history.suspect if history.suspect and not was_taken_out else night
    history.suspect, history.reasons, distances = None, [], {}
    if night.records:
        distances = _judge_text(history, night, accept_drift)
    _judge_quiet(history, accept_drift)
    return distances


def _judge_text(history: History, night: Profile, accept_drift: bool) -> dict[str, float]:
    nearest = nearest_profile(night, history.healthy)
    reasons, distances = differences(night, nearest), drift(night, nearest)
    if reasons and not accept_drift:
        history.suspect, history.reasons = night, reasons
        return distances
    # An accepted night stands alone. Added to a long history, it would change nothing.
    joined = Profile(is_accepted=True) if reasons else nearest
    joined.add(night)
    others = [profile for profile in history.healthy if profile is not joined]
    history.healthy = [*others, joined][-_MOST_PROFILES:]
    return distances


def _judge_quiet(history: History, accept_drift: bool) -> None:
    """A quiet spell is as many nights long as it has runs, or days if those are more."""
    days = round((time.time() - (history.last_text_time or 0)) / _DAY_SECONDS)
    nights = max(history.quiet_runs, days)
    if nights >= history.quiet_limit and accept_drift:
        history.quiet_limit = 2 * nights + 1
    elif nights >= history.quiet_limit:
        spell = counted(days, "day") if days == nights else f"{nights} runs in a row"
        history.reasons.append(f"no new text for {spell}")
