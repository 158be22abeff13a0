"""The workbench: a local page that follows a ruleset as it is edited."""
