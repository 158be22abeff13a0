"""The text of a state file, as blocks: each top-level key, each character, and each entry of the log.

A block is parsed only when it is needed, and written only when it has changed. So comments stay where they stand,
and neither a long log nor many characters make a command slow.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, pairwise
from typing import Any

from rulecast.base.names import fold
from rulecast.base.problems import Problems, RulesError, Source, whole_file
from rulecast.source import schema
from rulecast.source.kinds import kind_of_file
from rulecast.source.layers import FORMAT, check_format
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence, as_written
from rulecast.source.write import to_yaml
from rulecast.source.yaml_tree import read_tree

Data = dict[str, Any]
_HEADER = "# Kept by `rulecast play` and `resolve --state`. You may edit the characters by hand.\n"
_EMPTY = f'format: {FORMAT}\nruleset: ""\n\ncharacters: {{}}\n\nlog: []\n'
_QUOTED = re.compile(r'(?<=[ \[{])"(?:[^"\\\n]|\\.)*"')
_ESCAPE = re.compile(r"\\(?:(uD[89A-F][0-9A-F]{2})|.)")


class _UnusualLayout(Exception):
    """The text cannot be cut by its indentation: it is JSON, say, or has anchors."""


@dataclass
class _Block:
    name: str
    lines: list[str]
    above: list[str] = field(default_factory=list)  # comments and blank lines
    start: int = 0  # how many lines of the file come before `lines`
    pair: tuple[Scalar, Node] | None = None  # once it is parsed


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))]


def _is_aside(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _comments(lines: list[str], indent: str = "") -> list[str]:
    if not any("#" in line for line in lines):
        return []
    from rulecast.source.round_trip import comments_in  # ruamel.yaml is slow to import

    return [indent + comment for comment in comments_in("\n".join(lines))]


def _blocks(lines: list[str], indent: str, start: int) -> dict[str, _Block]:
    """The keys of a mapping, each with its value, by folded name."""
    depth = len(indent)
    firsts = [at for at, line in enumerate(lines) if line[depth : depth + 1] not in " #-" and not _is_aside(line)]
    blocks, taken = {}, 0
    for first, end in pairwise([*firsts, len(lines)]):
        while _is_aside(lines[end - 1]) and len(_indent(lines[end - 1])) <= depth:
            end -= 1
        key, colon, _ = lines[first].removeprefix(indent).partition(":")
        name, above = key.strip("'\""), lines[taken:first]
        is_plain = colon and f"_{fold(name)}".isidentifier() and _indent(lines[first]) == indent
        if not is_plain or fold(name) in blocks or not all(_is_aside(line) or line == "---" for line in above):
            raise _UnusualLayout
        blocks[fold(name)], taken = _Block(name, lines[first:end], above, start + first), end
    blocks[""] = _Block("", [], lines[taken:])
    if not all(map(_is_aside, lines[taken:])):
        raise _UnusualLayout
    return blocks


def _opening(block: _Block, empty: str, *, is_empty: bool) -> str:
    """The line of a collection's key, with its comment."""
    after_key = block.lines[0].partition(":")[2]
    note = after_key.lstrip().removeprefix(empty) if after_key.lstrip().startswith(empty) else after_key
    if not _is_aside(note):
        raise _UnusualLayout
    return f"{block.name}:{f' {empty}' if is_empty else ''}{note}".rstrip()


def _first_indent(lines: list[str]) -> str:
    return next((_indent(line) for line in lines if not _is_aside(line)), "  ")


def _parsed(source: Source, text: str) -> Node:
    problems = Problems()
    tree = read_tree(Source(source.name, text, source.path), problems, exact_keys=True)
    problems.raise_errors()
    return tree


@cache
def _empty_tree() -> Mapping:
    tree = _parsed(Source(""), _EMPTY)
    assert isinstance(tree, Mapping)
    return tree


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
    """An empty `source` gives a new one."""

    def __init__(self, source: Source) -> None:
        self.source, self.place = source, whole_file(source.name)
        text = source.text if source.text.strip() else _HEADER + _EMPTY
        self._as_read = _QUOTED.sub(_without_surrogates, text) if "\\uD" in text else text
        try:
            self._cut(self._as_read, may_be_unusual=True)
        except _UnusualLayout:
            self._lay_out_anew(self.whole())
        self.section("format")

    def _cut(self, text: str, *, may_be_unusual: bool) -> None:
        self._top = top = _blocks(text.rstrip("\n").split("\n"), "", 0)
        if not {"format", "ruleset", "characters", "log"} <= top.keys():
            raise _UnusualLayout
        people, log = top["characters"], top["log"]
        _opening(people, "{}", is_empty=True), _opening(log, "[]", is_empty=True)
        self._indent, self._dash = _first_indent(people.lines[1:]), _first_indent(log.lines[1:]) + "- "
        self._characters = _blocks(people.lines[1:], self._indent, people.start + 1)
        self._log = log.lines[1:]
        has_anchors = any(mark in text for mark in (": &", "- &"))
        is_list = next((line for line in self._log if not _is_aside(line)), self._dash).startswith(self._dash)
        if may_be_unusual and (has_anchors or not is_list):
            raise _UnusualLayout

    def _lay_out_anew(self, tree: Mapping) -> None:
        """Its comments go to the top. Problems are still placed in the text that was read."""
        data = as_written(tree)
        comments = _comments(self._as_read.split("\n"))
        self._cut("\n".join([*comments, _EMPTY]), may_be_unusual=False)
        for key, (name, node) in tree.pairs.items():
            if key not in ("characters", "log"):
                self.put_section(name.text, data[name.text]).pair = name, node
        for name, node in tree.mapping("characters"):
            self.put_character(name.text, as_written(node)).pair = name, node
        for entry in data["log"]:
            self.append(entry)

    def whole(self) -> Mapping:
        """All of the file as it was read, checked."""
        tree = _parsed(self.source, self._as_read) if kind_of_file(self._as_read) == "state" else None
        if not isinstance(tree, Mapping):
            hint = "give a file that `play` or `resolve --state` wrote, or a new name"
            raise self.place.error("state", f"{self.source.name} is not a state file", hint)
        return _checked(tree)

    def _read(self, lines: list[str], start: int, within: str | None) -> Node:
        """Some lines, checked as the whole of the section `within`, or else as sections."""
        try:
            node = _parsed(self.source, "\n" * start + "\n".join(lines))
        except RulesError:
            self.whole()  # it can tell better what is wrong
            raise
        tree = _empty_tree().replacing(within, node) if within else _empty_tree().copy()
        if not within and isinstance(node, Mapping):
            tree.pairs |= node.pairs
        _checked(tree)
        return node

    def _pair(self, block: _Block, within: str | None = None) -> tuple[Scalar, Node]:
        if block.pair is None:
            node = self._read(block.lines, block.start, within)
            if not isinstance(node, Mapping):
                raise self.place._replace(line=block.start + 1).error("state", "this is no key", "write `key: value`")
            block.pair = next(iter(node))
        return block.pair

    def _put(self, blocks: dict[str, _Block], name: str, data: Any, within: str | None) -> _Block:
        """With None, only its comments are left, and they go to the next block."""
        indent, block = self._indent if within else "", blocks.get(fold(name)) or _Block(name, [])
        if data is None:
            if block.lines:
                following = [*blocks.values()][[*blocks].index(fold(name)) + 1]
                following.above[:0] = [*filter(str.strip, block.above), *_comments(block.lines, indent)]
                del blocks[fold(name)]
            return block
        if _comments(block.lines):
            from rulecast.source.round_trip import rewritten

            was = "\n".join(line.removeprefix(indent) for line in block.lines) + "\n"
            text = rewritten(was, {block.name: as_written(self._pair(block, within)[1])}, {block.name: data})
        else:
            text = to_yaml({block.name: data})
        block.lines, block.pair = [indent + line if line else "" for line in text.rstrip("\n").split("\n")], None
        if fold(name) not in blocks:
            block.above = [""] if block.lines[1:] and not within else []
            last = [key for key in blocks if not key or (key == "log" and not within)]
            blocks[fold(name)] = block
            blocks.update({key: blocks.pop(key) for key in last})
        return block

    def section(self, key: str) -> Node | None:
        """Any but `characters` and `log`."""
        return self._pair(self._top[key])[1] if key in self._top else None

    def put_section(self, key: str, data: Any) -> _Block:
        return self._put(self._top, key, data, None)

    @property
    def names(self) -> list[str]:
        return [block.name for block in self._characters.values() if block.lines]

    def character(self, name: str) -> Mapping | None:
        block = self._characters.get(fold(name))
        node = self._pair(block, "characters")[1] if block and block.lines else None
        return node if isinstance(node, Mapping) else None

    def put_character(self, name: str, fields: Data | None) -> _Block:
        block = self._put(self._characters, name, fields, "characters")
        if fields is not None and repr(as_written(self.character(name))) != repr(fields):
            hint = f"nothing was changed; take the comments out of `{name}`, and try again"
            raise self.place.error("state", f"{self.source.name} would not read back as it was written", hint)
        return block

    def _entry_starts(self) -> Iterator[int]:
        """The last first."""
        return (at for at in reversed(range(len(self._log))) if self._log[at].startswith(self._dash))

    @property
    def log_length(self) -> int:
        return sum(1 for _ in self._entry_starts())

    def last_entries(self, count: int) -> list[Data]:
        start = min(islice(self._entry_starts(), count), default=None)
        if start is None:
            return []
        node = self._read(self._log[start:], self._top["log"].start + 1 + start, "log")
        return [as_written(entry) for entry in node.items] if isinstance(node, Sequence) else []

    def append(self, entry: Data) -> None:
        self._log += [self._dash[:-2] + line for line in to_yaml([entry]).rstrip("\n").split("\n")]

    def pop(self) -> Data | None:
        """Take the last entry off the log. Its comments stay."""
        for entry in self.last_entries(1):
            start = next(self._entry_starts())
            self._log[start:] = _comments(self._log[start:], self._dash[:-2])
            return entry
        return None

    def text(self) -> str:
        people, log = self._top["characters"], self._top["log"]
        people.lines[:] = [_opening(people, "{}", is_empty=not self.names), *_lines(self._characters)]
        log.lines[:] = [_opening(log, "[]", is_empty=next(self._entry_starts(), None) is None), *self._log]
        return "\n".join(_lines(self._top)) + "\n"


def _lines(blocks: dict[str, _Block]) -> list[str]:
    lines: list[str] = []
    for block in blocks.values():
        lines += block.above + block.lines
    return lines
