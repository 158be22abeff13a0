"""A character kept in a file of its own."""

import os
from pathlib import Path

from rulecast.base.files import read_source
from rulecast.base.names import listed
from rulecast.base.problems import Place, Problems
from rulecast.language.model.program import Program
from rulecast.source.kinds import top_level_keys
from rulecast.source.nodes import Mapping
from rulecast.source.yaml_tree import read_tree


def read_character(path: Path, place: Place, program: Program, problems: Problems) -> Mapping:
    source = read_source(path, os.path.normpath(path), place)
    fields = program.sheet.fields
    # Nothing is quoted from a file that does not look like a character.
    keys = top_level_keys(source.text)
    tree = read_tree(source, problems) if any(key == "like" or fields.declared(key) for key in keys) else None
    if not isinstance(tree, Mapping) or not any(name == "like" or fields.declared(name) for name in tree.pairs):
        hint = f"write one `field: value` on each line; the fields are {listed(fields)}"
        raise place.error("file", f"{source.name} is not a character of this game", hint)
    for label in ("format", "name"):
        if not fields.declared(label):
            tree.pairs.pop(label, None)
    return tree
