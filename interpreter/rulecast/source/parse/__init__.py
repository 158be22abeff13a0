"""The text of a formula to frozen syntax nodes."""
