"""raysrl in the shape that other tools expect. The names that its modules export are public."""
