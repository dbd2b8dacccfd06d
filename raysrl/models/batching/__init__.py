"""The inputs and targets that the models share, as arrays."""
