"""Chooses the labelled sentences that a person should correct, or a teacher should label."""
