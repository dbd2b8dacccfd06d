"""Questions to a labelled corpus: searches, counts and the report, over a cache of its events."""
