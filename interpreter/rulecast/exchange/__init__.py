"""Other tools' files, in and out: spreadsheets, Markdown, Foundry VTT, and schemas for editors."""
