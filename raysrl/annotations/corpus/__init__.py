"""Fetching, joining and storing gold data."""
