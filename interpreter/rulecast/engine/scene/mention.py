"""How a character is named: `raider`, `me.yaml`, or `bob:raider` for a copy under another name."""

from pathlib import Path
from typing import NamedTuple

from rulecast.base.names import canonical
from rulecast.language.model.program import Program
from rulecast.source.nodes import Scalar

_FILE_ENDINGS = (".yaml", ".yml", ".json")


class CharacterMention(NamedTuple):
    name: str
    base: Scalar  # what it starts from; empty for a blank sheet
    is_file: bool


def mention(node: Scalar, role: str, program: Program) -> CharacterMention:
    name, base = node.text.strip(), node
    if ":" in name and not program.characters.find(name) and not Path(name).drive:
        name, _, rest = name.partition(":")
        base = Scalar(node.source, node.line, node.column + len(name) + 1, rest)
    is_file = base.text.lower().endswith(_FILE_ENDINGS)
    if base is node:
        name = Path(name.replace("\\", "/")).stem if is_file else program.characters.declared(name) or name
    return CharacterMention(canonical(name) or role, base, is_file)
