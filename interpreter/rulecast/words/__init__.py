"""Whole explanations in a player's words, made of phrases: outlines, traces, cards' sums and stories."""
