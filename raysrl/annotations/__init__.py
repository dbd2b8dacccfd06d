"""Annotated sentences: their file formats, the gold corpora, and the metrics that compare them."""
