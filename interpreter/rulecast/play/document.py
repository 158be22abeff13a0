"""The text of a state file, as blocks: each top-level key, each character, and each entry of the log.

A block is parsed only when it is needed, and written only when it has changed. So comments stay where they stand,
and neither a long log nor many characters make a command slow.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, cast

from rulecast.base.names import fold
from rulecast.base.problems import Problems, RulesError, Source, whole_file
from rulecast.source import schema
from rulecast.source.extents import comments_in
from rulecast.source.kinds import kind_of_file
from rulecast.source.layers import FORMAT, check_format
from rulecast.source.nodes import Mapping, Node, as_written
from rulecast.source.splice import rewritten
from rulecast.source.write import to_yaml
from rulecast.source.yaml_tree import read_tree

Data = dict[str, Any]
_HEADER = "# Kept by `rulecast play` and `resolve --state`. You may edit the characters by hand.\n"
_EMPTY = f'format: {FORMAT}\nruleset: ""\n\ncharacters: {{}}\n\nlog: []\n'
_EMPTY_TREE = cast(Mapping, read_tree(Source("", _EMPTY), Problems()))
_KEY = re.compile(r"""(?P<indent> *)(["']?)(?P<name>\w[\w -]*?)\2 *:( |$)""")
_QUOTED = re.compile(r'(?<=[ \[{])"(?:[^"\\\n]|\\.)*"')
_ESCAPE = re.compile(r"\\(?:(uD[89A-F][0-9A-F]{2})|.)")


class _UnusualLayout(Exception):
    """The text cannot be cut by its indentation: it is JSON, say, or has anchors."""


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))]


def _is_aside(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _comments(lines: list[str], indent: str) -> list[str]:
    text = "\n".join(lines)
    return [indent + comment for comment in comments_in(text)] if "#" in text else []


@dataclass
class _Block:
    name: str
    lines: list[str] = field(default_factory=list)  # none, once it is taken out
    above: list[str] = field(default_factory=list)  # comments and blank lines
    start: int = 0  # how many lines of the file come before `lines`
    node: Node | None = None  # once it is parsed

    def inside(self, empty: str) -> tuple[list[str], str]:
        """The lines under the key of a collection, and their indent. `empty` is how it is written without any."""
        if not _is_aside(self._remark(empty)):
            raise _UnusualLayout
        return self.lines[1:], next((_indent(line) for line in self.lines[1:] if not _is_aside(line)), "  ")

    def _remark(self, empty: str) -> str:
        return re.sub(rf"^ *{re.escape(empty)}", "", self.lines[0].partition(":")[2])

    def fill(self, lines: list[str], empty: str) -> None:
        value = f" {empty}" if all(map(_is_aside, lines)) else ""
        self.lines = [f"{self.name}:{value}{self._remark(empty)}".rstrip(), *lines]


class _Keys:
    """A mapping that is cut into a block for each key. `read` parses and checks the lines of one."""

    def __init__(self, lines: list[str], indent: str, start: int, read: Callable[[list[str], int], Mapping]) -> None:
        self._indent, self._read = indent, read
        self.blocks: dict[str, _Block] = {}
        depth, taken = len(indent), 0
        firsts = [at for at, line in enumerate(lines) if line[depth : depth + 1] not in " #-" and not _is_aside(line)]
        for first, end in pairwise([*firsts, len(lines)]):
            while _is_aside(lines[end - 1]) and len(_indent(lines[end - 1])) <= depth:
                end -= 1
            key, above = _KEY.match(lines[first]), lines[taken:first]
            if not key or key["indent"] != indent or fold(name := key["name"]) in self.blocks:
                raise _UnusualLayout
            self.blocks[fold(name)], taken = _Block(name, lines[first:end], above, start + first), end
        self._below = lines[taken:]
        between = [line for block in self.blocks.values() for line in block.above] + self._below
        if not all(_is_aside(line) or line == "---" for line in between):
            raise _UnusualLayout

    @property
    def names(self) -> list[str]:
        return [block.name for block in self.blocks.values() if block.lines]

    def get(self, name: str) -> Node | None:
        block = self.blocks.get(fold(name))
        if block and block.lines and block.node is None:
            block.node = self._read(block.lines, block.start).get(fold(name))
        return block.node if block else None

    def put(self, name: str, data: Any, node: Node | None = None) -> None:
        """With None, only its comments are left. `node` is what stands for the data from now on."""
        block = self.blocks.setdefault(fold(name), _Block(name))
        comments = _comments(block.lines, self._indent)
        if data is None:
            block.above, lines = [*filter(str.strip, block.above), *comments], []
        elif comments:
            old, new = {block.name: as_written(self.get(name))}, {block.name: data}
            lines = rewritten("\n".join(block.lines), old, new).rstrip("\n").split("\n")
        else:
            lines = [self._indent + line for line in to_yaml({block.name: data}).rstrip("\n").split("\n")]
        if lines[1:] and not block.lines and not self._indent:  # a new section stands apart, and above the log
            block.above.append("")
            self.blocks["log"] = self.blocks.pop("log")
        block.lines, block.node = lines, node

    def lines(self) -> list[str]:
        return [line for block in self.blocks.values() for line in (*block.above, *block.lines)] + self._below


def _checked(tree: Mapping) -> Mapping:
    problems = Problems()
    check_format(tree, problems)
    schema.validate(tree, "state", problems)
    for names in (tree.mapping("characters"), *(node for _, node in tree.mapping("characters"))):
        for key in (key for folded, (key, _) in getattr(names, "pairs", {}).items() if folded.startswith(" ")):
            problems.error(key.place, "duplicate", f"`{key.text}` is here twice, in two spellings", "remove one")
    problems.raise_errors()
    return tree


def _without_surrogates(quoted: re.Match[str]) -> str:
    """An earlier version could write half a surrogate pair, which YAML cannot read."""
    return _ESCAPE.sub(lambda found: f"\\\\{found[1].lower()}" if found[1] else found[0], quoted[0])


class StateDocument:
    """An empty `source` gives a new one. `characters` and `log` are not to be reached through `sections`."""

    def __init__(self, source: Source) -> None:
        self.source, self.place = source, whole_file(source.name)
        text = source.text if source.text.strip() else _HEADER + _EMPTY
        self._as_read = _QUOTED.sub(_without_surrogates, text) if "\\uD" in text else text
        try:
            if ": &" in text or "- &" in text:
                raise _UnusualLayout
            self._cut(self._as_read)
        except _UnusualLayout:
            self._lay_out_anew(self.whole())
        self.sections.get("format")

    def _cut(self, text: str) -> None:
        self.sections = _Keys(text.rstrip("\n").split("\n"), "", 0, self._read)
        blocks = self.sections.blocks
        if not {"format", "ruleset", "characters", "log"} <= blocks.keys():
            raise _UnusualLayout
        lines, indent = blocks["characters"].inside("{}")
        self.characters = _Keys(lines, indent, blocks["characters"].start + 1, self._read_character)
        self._log, self._log_indent = blocks["log"].inside("[]")
        dash = f"{self._log_indent}- "
        self._entries = [at for at, line in enumerate(self._log) if line.startswith(dash)]  # where each starts
        if not all(map(_is_aside, self._log[: min(self._entries, default=None)])):
            raise _UnusualLayout

    def _lay_out_anew(self, tree: Mapping) -> None:
        """Its comments go to the top. Problems are still placed in the text that was read."""
        self._cut(_EMPTY)
        self.sections.blocks["format"].above = comments_in(self._as_read)
        for name, node in tree:
            if fold(name.text) not in ("characters", "log"):
                self.sections.put(name.text, as_written(node), node)
        for name, node in tree.mapping("characters"):
            self.characters.put(name.text, as_written(node), node)
        for entry in tree.items("log"):
            self.append(as_written(entry))

    def _parsed(self, text: str) -> Node:
        problems = Problems()
        tree = read_tree(Source(self.source.name, text, self.source.path), problems, exact_keys=True)
        problems.raise_errors()
        return tree

    def whole(self) -> Mapping:
        """All of the file as it was read, checked."""
        tree = self._parsed(self._as_read) if kind_of_file(self._as_read) == "state" else None
        if not isinstance(tree, Mapping):
            hint = "give a file that `play` or `resolve --state` wrote, or a new name"
            raise self.place.error("state", f"{self.source.name} is not a state file", hint)
        return _checked(tree)

    def _read(self, lines: list[str], start: int) -> Mapping:
        """A checked state file, which has these sections and is otherwise empty."""
        try:
            node = cast(Mapping, self._parsed("\n" * start + "\n".join(lines)))
        except RulesError:
            self.whole()  # it can tell better what is wrong
            raise
        node.pairs = _EMPTY_TREE.pairs | node.pairs
        return _checked(node)

    def _read_character(self, lines: list[str], start: int) -> Mapping:
        return self._read(["characters:", *lines], start - 1).mapping("characters")

    def character(self, name: str) -> Mapping | None:
        return node if isinstance(node := self.characters.get(name), Mapping) else None

    @property
    def log_length(self) -> int:
        return len(self._entries)

    def last_entries(self, count: int) -> list[Data]:
        if not count or not self._entries:
            return []
        first = self._entries[-count:][0]
        tree = self._read(["log:", *self._log[first:]], self.sections.blocks["log"].start + first)
        return [as_written(entry) for entry in tree.items("log")]

    def append(self, entry: Data) -> None:
        self._entries.append(len(self._log))
        self._log += [self._log_indent + line for line in to_yaml([entry]).rstrip("\n").split("\n")]

    def pop(self) -> Data:
        """Take the last entry off the log. Its comments stay."""
        (entry,), first = self.last_entries(1), self._entries.pop()
        self._log[first:] = _comments(self._log[first:], self._log_indent)
        return entry

    def text(self) -> str:
        self.sections.blocks["characters"].fill(self.characters.lines(), "{}")
        self.sections.blocks["log"].fill(self._log, "[]")
        return "\n".join(self.sections.lines()) + "\n"
