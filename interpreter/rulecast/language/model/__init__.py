"""The checked program, its types and values, and how they are printed. It is frozen, and free of checking."""
