"""Stage 3: names, types and ranges. Gives the checked program."""
