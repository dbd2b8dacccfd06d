"""Which senses a word may have."""
