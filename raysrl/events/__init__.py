"""Who did what to whom, and whether it happened: a pure function of frames and the lexicon."""

from raysrl.events.event import Event, events_by_sentence, events_in, has_ratings

__all__ = ["Event", "events_by_sentence", "events_in", "has_ratings"]
