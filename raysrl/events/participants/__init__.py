"""Who takes part in an event: arguments split into conjuncts, each with a name."""
