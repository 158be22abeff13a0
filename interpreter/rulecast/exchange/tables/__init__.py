"""A grid that is keyed by rolls or weights, as tables."""
