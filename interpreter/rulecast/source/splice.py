"""Changing one value of a YAML text in place, so that every other letter stays where its author put it."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import yaml

from rulecast.base.names import NOTE_KEYS, fold, spelled_in
from rulecast.base.problems import Problems, RulesError, Source, whole_file
from rulecast.source.mend import Parser
from rulecast.source.nodes import Quoted, as_written
from rulecast.source.write import to_yaml
from rulecast.source.yaml_tree import read_tree

KeyPath = tuple[str, ...]
_PLAIN_IN_BRACES = re.compile(r"-?[\w(][\w+*/(). <>=-]*(?<! )")


@dataclass
class _Extent:
    """Where a node stands. A mapping's children are its keys and values, in turn."""

    start: int
    end: int
    key: str = ""
    is_mapping: bool = False
    is_flow: bool = False
    children: list["_Extent"] = field(default_factory=list)

    def pairs(self) -> list[tuple["_Extent", "_Extent"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.is_mapping else []

    def pair(self, key: str) -> tuple["_Extent", "_Extent"] | None:
        return next((pair for pair in self.pairs() if fold(pair[0].key) == fold(key)), None)

    def leaves(self) -> Iterator["_Extent"]:
        yield from (leaf for child in self.children for leaf in child.leaves()) if self.children else [self]


def _extents(source: Source) -> _Extent:
    starts = [0, *accumulate(len(line) + 1 for line in source.lines)]
    stack = [_Extent(0, 0)]
    events: Iterator[Any] = yaml.parse(source.text, Parser)
    for event in events:
        start, end = (starts[mark.line] + mark.column for mark in (event.start_mark, event.end_mark))
        if isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            done.end = end if done.is_flow else done.children[-1].end
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Extent(start, end, "", isinstance(event, yaml.MappingStartEvent), bool(event.flow_style)))
            stack[-2].children.append(stack[-1])
        elif isinstance(event, yaml.NodeEvent):
            end = start + len(source.text[start:end].rstrip())
            stack[-1].children.append(_Extent(start, end, getattr(event, "value", "")))
    return stack[0].children[0]


def data_of(source: Source) -> Any:
    tree = read_tree(source, problems := Problems())
    problems.raise_errors()
    return as_written(tree)


def _key_in(data: Any, key: str) -> str | None:
    return spelled_in(data, key) if isinstance(data, dict) else None


def _changed(data: Any, path: Sequence[str], value: Any) -> Any:
    """A copy, with the value set, or left out if it is None."""
    if not path:
        return value
    copy, key = dict(data) if isinstance(data, dict) else {}, _key_in(data, path[0]) or path[0]
    copy[key] = _changed(copy.get(key), path[1:], value)
    return {name: item for name, item in copy.items() if item is not None}


def value_at(data: Any, path: Sequence[str]) -> Any:
    for key in path:
        data = data[found] if (found := _key_in(data, key)) is not None else None
    return data


def has_notes(data: Any) -> bool:
    """Whether this is a plain value in its long form: `{value: 12, assumed: ...}`."""
    return isinstance(data, dict) and data.keys() - NOTE_KEYS - {"type", "label", "hidden"} == {"value"}


def _inline(value: Any, *, in_braces: bool = True) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if not in_braces:
        return to_yaml({"k": value})[3:-1]
    is_plain = _PLAIN_IN_BRACES.fullmatch(value) and not isinstance(value, Quoted)
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    return (text + "\n").find("\n", at)


def _comments(text: str, start: int, end: int, nodes: Sequence[_Extent]) -> str:
    """Those of a stretch that is about to go, as lines to stand above it."""
    edges = [start, *(at for node in nodes for leaf in node.leaves() for at in (leaf.start, leaf.end)), end]
    gaps = (text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True))
    indent = " " * (nodes[0].start - _line_start(text, nodes[0].start))
    return "".join(f"{indent}{comment}\n" for gap in gaps for comment in re.findall("#.*", gap))


def _replaced(text: str, mapping: _Extent, key: _Extent, old: _Extent, value: Any) -> str:
    line, new = _line_start(text, key.start), _inline(value, in_braces=mapping.is_flow)
    comments = _comments(text, key.start, old.end, [key, old])
    colon = between if re.fullmatch(" *: +", between := text[key.end : old.start]) else ": "
    return f"{text[:line]}{comments}{text[line : key.end]}{colon}{new}{text[old.end :]}"


def _removed(text: str, mapping: _Extent, key: _Extent, old: _Extent) -> str:
    if not mapping.is_flow:
        end = _line_end(text, old.end)
        return text[: _line_start(text, key.start)] + _comments(text, key.start, end, [key, old]) + text[end + 1 :]
    after = re.sub(r"\A\s*, *", "", text[old.end :])
    return (text[: key.start] if after != text[old.end :] else text[: key.start].rstrip(", ")) + after


def _added(text: str, mapping: _Extent, key: str, value: Any) -> str:
    if mapping.is_flow:
        at = mapping.children[-1].end if mapping.children else mapping.end - 1
        return f"{text[:at]}{', ' * bool(mapping.children)}{_inline(key)}: {_inline(value)}{text[at:]}"
    first = mapping.children[0].start
    indent, at = first - _line_start(text, first), _line_end(text, mapping.end)
    if inner_comments := re.match(rf"(\n {{{indent + 1},}}#.*)+", text[at:]):
        at += inner_comments.end()
    lines = textwrap.indent(to_yaml({key: value}), " " * indent).rstrip("\n")
    gap = "\n\n" if not indent and "\n" in lines else "\n"
    return text[:at] + gap + lines + (text[at:] or "\n")


def _appended(text: str, items: _Extent, item: Any) -> str:
    if items.is_flow:
        at = items.children[-1].end
        return f"{text[:at]}, {_inline(item)}{text[at:]}"
    first, at = items.children[0].start, _line_end(text, items.end)
    return f"{text[:at]}\n{text[_line_start(text, first) : first]}{_inline(item)}{text[at:]}"


def spliced(source: Source, path: KeyPath, value: Any) -> str:
    """The text with a value (text, or lists and dicts of it) at a path of keys. None takes the key out."""
    text, data, mapping = source.text, data_of(source), _extents(source)
    if value is None and value_at(data, path) is None:
        return text
    while value is None and len(path) > 1 and len(value_at(data, path[:-1])) == 1:
        path = path[:-1]  # a key cannot be left with nothing under it
    if path[-1] == "value" and isinstance(value_at(data, path[:-1]), str):
        path = path[:-1]
    elif value is not None and has_notes(value_at(data, path)):
        path = (*path, "value")
    wanted = _changed(data, path, value)
    for depth, key in enumerate(path, 1):
        pair, new = mapping.pair(key), value_at(wanted, path[:depth])
        if pair and pair[1].is_mapping and depth < len(path):
            mapping = pair[1]
            continue
        if new is None:
            text = _removed(text, mapping, *pair) if pair else text
        elif pair and pair[1].children and isinstance(new, list) and new[:-1] == value_at(data, path[:depth]):
            text = _appended(text, pair[1], new[-1])
        else:
            text = _replaced(text, mapping, *pair, new) if pair else _added(text, mapping, key, new)
        break
    try:
        if data_of(Source(source.name, text)) == wanted:
            return text
    except RulesError:
        pass
    message = f"`{'.'.join(path)}` cannot be changed alone, as a YAML anchor shares it with something else"
    raise whole_file(source.name).error("file", message, "nothing was changed; change it in the YAML")


def path_at(source: Source, line: int, column: int) -> KeyPath:
    """The keys that lead to a place."""
    at = sum(len(one) + 1 for one in source.lines[: line - 1]) + column - 1
    node, path = _extents(source), list[str]()
    while pair := next(((key, value) for key, value in node.pairs() if key.start <= at <= value.end), None):
        path.append(pair[0].key)
        node = pair[1]
    return tuple(path)
