"""Characters as they are written, such as `me.yaml` or the side `heroes,3xboss:wolf`, and whom that stands for."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from rulecast.base import limits
from rulecast.base.names import canonical, fold
from rulecast.language.model.program import Program
from rulecast.source.commas import counted
from rulecast.source.nodes import Scalar

_TOO_MANY = limits.FIGHTERS + 1
_FILE_ENDINGS = (".yaml", ".yml", ".json")


class CharacterMention(NamedTuple):
    name: str
    base: Scalar  # what it starts from; empty for a blank sheet
    is_file: bool


def mention(node: Scalar, role: str, program: Program) -> CharacterMention:
    """`raider`, `me.yaml`, or `bob:raider` for a copy under another name."""
    name, base = node.text.strip(), node
    if ":" in name and not program.characters.find(name) and not Path(name).drive:
        name, _, rest = name.partition(":")
        base = Scalar(node.source, node.line, node.column + len(name) + 1, rest)
    is_file = base.text.lower().endswith(_FILE_ENDINGS)
    if base is node:
        name = Path(name.replace("\\", "/")).stem if is_file else program.characters.declared(name) or name
    return CharacterMention(canonical(name) or role, base, is_file)


class SideMember(NamedTuple):
    node: Scalar  # one character: a name, a file, or `name:base`
    groups: tuple[str, ...] = ()  # the folded names of those by which it came


def split_count(part: Scalar, program: Program) -> tuple[int, Scalar]:
    is_a_name = program.characters.find(part.text) or program.groups.find(part.text)
    return (1, part) if is_a_name or (re.match(r"\s*\d", part.text) and Path(part.text).is_file()) else counted(part)


def name_of(part: Scalar, program: Program) -> str:
    """What a part of a side is called: `3xboss:wolf` is `boss`."""
    return mention(split_count(part, program)[1], "fighter", program).name


class Casting:
    """Who stands in for a name, and how many of it there are, where given values say so. Both go by folded name."""

    def __init__(
        self, program: Program, stand_ins: Mapping[str, Scalar] | None = None, copies: Mapping[str, int] | None = None
    ) -> None:
        self.program, self.stand_ins, self.copies = program, stand_ins or {}, copies or {}
        self.met: dict[str, None] = {}  # every name so far

    def members(self, parts: Iterable[Scalar]) -> list[SideMember]:
        """Of one side. It stops at one more than a fight may have."""
        return self._members(parts, (), set())

    def _members(self, parts: Iterable[Scalar], groups: tuple[str, ...], seen: set[str]) -> list[SideMember]:
        found: list[SideMember] = []
        for part in parts:
            count, node = split_count(part, self.program)
            name, base, _ = mention(node, "fighter", self.program)
            key = fold(name)
            self.met[key] = None
            if key in self.stand_ins and key not in groups:
                times, base = split_count(self.stand_ins[key], self.program)
                count *= times
                node = Scalar(base.source, base.line, base.column - len(name) - 1, f"{name}:{base.text}")
            if key in self.copies:
                count = 0 if key in seen else self.copies[key]  # `wolf,wolf` has that many in all
                seen.add(key)
            group = self.program.groups.find(base.text)
            each = self._members(group.members, (*groups, key, fold(group.name)), seen) if group else None
            found += ([SideMember(node, groups)] if each is None else each) * min(count, _TOO_MANY)
            if len(found) >= _TOO_MANY:
                return found[:_TOO_MANY]
        return found


def characters_of(program: Program, name: str) -> list[str]:
    """The ready-made characters in a group, once each and in order. Any other name stands for itself."""
    found: dict[str, None] = {}
    seen, waiting = set[str](), [name]
    while waiting:
        text = waiting.pop()
        if (group := program.groups.find(text)) is None:
            found[program.characters.declared(text) or text] = None
        elif group.name not in seen:
            seen.add(group.name)
            parts = (split_count(part, program)[1] for part in reversed(group.members))
            waiting += [mention(part, "fighter", program).base.text for part in parts]
    return list(found)
