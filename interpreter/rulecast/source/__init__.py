"""YAML files to one merged tree of nodes, each with its position."""
