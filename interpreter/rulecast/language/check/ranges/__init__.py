"""Which numbers each formula can come to, and so which look-ups can miss."""
