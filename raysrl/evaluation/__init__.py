"""Runs a model on gold data, and scores it."""
