"""Typed requests and public results: the one way in, for the front ends and for Python."""
