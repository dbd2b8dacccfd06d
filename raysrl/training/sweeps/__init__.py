"""Searches over a recipe's fields: their spaces, the binary search, and their reports."""
