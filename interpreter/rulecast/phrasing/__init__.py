"""Formulas in words, as a rulebook says them."""
