"""Checked rules and given values to a small program in which only a draw of dice is impure."""
