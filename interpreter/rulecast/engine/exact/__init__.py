"""Exact odds: the lowered program, run on every outcome at once."""
