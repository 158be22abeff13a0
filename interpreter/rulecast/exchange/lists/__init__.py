"""A grid of named things, as the entries of a catalog or as characters."""
