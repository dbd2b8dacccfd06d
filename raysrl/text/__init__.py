"""Documents from files; sentences and tokens with offsets."""
