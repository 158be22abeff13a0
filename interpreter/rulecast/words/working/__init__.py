"""A formula as it was worked out, in words: each name with its value, each roll with its dice."""
