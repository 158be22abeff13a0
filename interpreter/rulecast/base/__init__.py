"""What every stage shares: problems, names, limits and files."""
