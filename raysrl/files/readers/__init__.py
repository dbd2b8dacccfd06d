"""Documents from users' files: plain text, JSON and tables."""
