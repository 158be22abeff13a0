"""Other tools' files as tables, catalogs and characters, and those as rows again."""
