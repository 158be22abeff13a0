"""Who is there, and the values that were given."""
