"""Scenes, the small program, and its runners: one roll, samples and exact odds."""
