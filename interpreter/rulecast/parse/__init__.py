"""Stage 2: the text of a formula to frozen syntax nodes."""
