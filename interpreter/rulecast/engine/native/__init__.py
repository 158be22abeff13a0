"""Compiles routines to WebAssembly, and runs them many times."""
