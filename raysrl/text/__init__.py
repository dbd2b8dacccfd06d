"""Text to sentences and tokens, and the forms of its words."""
