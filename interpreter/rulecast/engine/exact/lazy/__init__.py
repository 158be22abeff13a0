"""Pools that have been rolled but not looked at, and the counting of their ways."""
