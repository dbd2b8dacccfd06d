"""From scores to well-formed frames, in NumPy."""
