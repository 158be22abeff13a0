"""The tree of a YAML file. Every scalar keeps its text and its position."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rulecast.base.names import NOTE_KEYS, fold
from rulecast.base.problems import Place, Source

_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
NONE_WORDS = ("none", "null", "~")
BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}


@dataclass(eq=False, slots=True)
class Node:
    source: Source
    line: int
    column: int

    @property
    def place(self) -> Place:
        return Place(self.source, self.line, self.column)


class Broken(Node):
    """Stands where a problem was reported, so that later stages pass over it in silence."""

    __slots__ = ()


@dataclass(eq=False, slots=True)
class Scalar(Node):
    text: str
    style: str = ""

    @staticmethod
    def at(where: Node | Place, text: str) -> Scalar:
        return Scalar(where.source, where.line, where.column, text)

    @property
    def quoted(self) -> bool:
        return self.style in ("'", '"')

    @property
    def place(self) -> Place:
        return Place(self.source, self.line, self.column, len(self.text) + 2 * self.quoted)

    def reworded(self, text: str) -> Scalar:
        return Scalar(self.source, self.line, self.column, text, self.style)

    def place_of(self, start: int, end: int) -> Place:
        """Where `text[start:end]` stands in the file, through quotes, escapes and folded lines."""
        spots = list(islice(self.letter_places(), max(end, start + 1)))
        if len(spots) < min(start + 1, len(self.text)) or not spots:
            return self.place
        if start >= len(spots):
            return Place(self.source, spots[-1][0], spots[-1][1] + 1)
        line, column = spots[start]
        return Place(self.source, line, column, max(one for at, one in spots if at == line) - column + 1)

    def letter_places(self) -> Iterator[tuple[int, int]]:
        """The line and column of each letter, as far as they can be found. A space has those of the letter before."""
        line, column = (self.line + 1, 0) if self.style in ("|", ">") else (self.line, self.column - 1 + self.quoted)
        written = self._unescaped(line)
        for letter in self.text:
            if not letter.isspace():
                while (found := written.find(letter, column)) < 0:
                    if written[column:].strip(" \\") or line >= len(self.source.lines):
                        return
                    line, column, written = line + 1, 0, self._unescaped(line + 1)
                column = found + 1
            yield line, max(1, column)

    def _unescaped(self, line: int) -> str:
        """With each escape as its letter, in the same width."""

        def letter(escape: re.Match[str]) -> str:
            code = int(escape[0][2:] or "20", 16)
            return (escape[0][1] if escape[0][1] in '"\\/' else chr(min(code, 0x10FFFF))).ljust(len(escape[0]))

        return _ESCAPE.sub(letter, self.source.line(line)) if self.style == '"' else self.source.line(line)


class Sequence(Node):
    __slots__ = ("items", "written")

    def __init__(self, source: Source, line: int, column: int, items: Iterable[Node] = ()) -> None:
        super().__init__(source, line, column)
        self.items = list(items)
        self.written: str | None = None  # the text of `[a, b]` on one line, which may be a formula


class Mapping(Node):
    __slots__ = ("changed", "incomplete", "pairs")

    def __init__(self, source: Source, line: int, column: int, pairs: Iterable[tuple[Scalar, Node]] = ()) -> None:
        super().__init__(source, line, column)
        self.pairs = {fold(key.text): (key, value) for key, value in pairs}
        self.incomplete = False  # a key was dropped with a problem, so what is missing is no news
        self.changed: frozenset[str] = frozenset()  # keys that the mapping's own `assumed` no longer covers

    def __iter__(self) -> Iterator[tuple[Scalar, Node]]:
        return iter(self.pairs.values())

    def __contains__(self, key: str) -> bool:
        return key in self.pairs

    def get(self, key: str) -> Node | None:
        pair = self.pairs.get(key)
        return pair[1] if pair else None

    def key(self, key: str) -> Scalar:
        return self.pairs[key][0]

    def text(self, key: str) -> str | None:
        node = unwrapped(self.get(key))
        return node.text if isinstance(node, Scalar) else None

    def mapping(self, key: str) -> Mapping:
        node = self.get(key)
        return node if isinstance(node, Mapping) else Mapping(self.source, self.line, self.column)

    def items(self, key: str) -> list[Node]:
        """The list under `key`. One value is a list of one."""
        node = self.get(key)
        return node.items if isinstance(node, Sequence) else [] if node is None else [node]

    def copy(self) -> Mapping:
        twin = Mapping(self.source, self.line, self.column)
        twin.pairs, twin.incomplete, twin.changed = dict(self.pairs), self.incomplete, self.changed
        return twin

    def put(self, key: str, value: Node) -> None:
        old = self.pairs.get(fold(key))
        self.pairs[fold(key)] = (old[0] if old else Scalar.at(value, key), value)

    def replacing(self, key: str, value: Node) -> Mapping:
        twin = self.copy()
        twin.put(key, value)
        return twin


def under_key(key: str, value: Node) -> Mapping:
    """A mapping of one key, at the place of its value."""
    return Mapping(value.source, value.line, value.column).replacing(key, value)


def is_wrapped(node: Node | None) -> bool:
    """Whether this is a value with notes: `{value: 12, assumed: ...}`."""
    return isinstance(node, Mapping) and "value" in node.pairs and node.pairs.keys() - NOTE_KEYS == {"value"}


def unwrapped(node: Node | None) -> Node | None:
    return node.get("value") if isinstance(node, Mapping) and is_wrapped(node) else node


def formula_scalar(node: Node | None) -> Scalar | None:
    """The text of a formula. YAML reads `[a, b]` as a list, and a formula means the same by it."""
    node = unwrapped(node)
    if isinstance(node, Sequence) and node.written is not None:
        return Scalar.at(node, node.written)
    return node if isinstance(node, Scalar) else None


class Quoted(str):
    """Text that would mean something else without its quotes, such as `none`."""

    __slots__ = ()


def as_written(node: Node | None) -> Any:
    """Dicts, lists and text, without positions. `to_yaml` writes them back with the same meaning."""
    if isinstance(node, Scalar):
        return Quoted(node.text) if node.quoted and node.text.lower() in NONE_WORDS else node.text
    if isinstance(node, Mapping):
        return {key.text: as_written(value) for key, value in node.pairs.values()}
    return [as_written(item) for item in node.items] if isinstance(node, Sequence) else None
