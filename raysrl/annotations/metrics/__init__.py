"""Scores, as counts that add across workers."""
