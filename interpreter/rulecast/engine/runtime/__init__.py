"""Runs a routine: once with dice from anywhere, or many times as compiled code."""
