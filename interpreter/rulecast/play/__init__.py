"""An evening at the table: a fight kept in a state file, and played a line at a time."""
