"""Fitting a model to the user's own text: choosing sentences to correct, and judging the result."""
