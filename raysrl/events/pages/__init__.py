"""HTML pages of frames. Each is one file, with no script and nothing to fetch."""
