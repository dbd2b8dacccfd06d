"""Who did what to whom, and whether it happened: a pure function of sentences and the lexicon."""

from raysrl.events.event import Event, Participant, events_by_sentence, events_in, has_ratings
from raysrl.events.triples.triple import Triple, views_by_sentence

__all__ = [
    "Event",
    "Participant",
    "Triple",
    "events_by_sentence",
    "events_in",
    "has_ratings",
    "views_by_sentence",
]
