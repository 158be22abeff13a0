"""Where each node of a YAML text starts and ends, for what edits the text or points into it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

from rulecast.base import limits
from rulecast.source.yaml_repair import Parser

Route = tuple[str | int, ...]  # keys, and positions in lists


@dataclass
class Extent:
    """A mapping's children are its keys and values, in turn. A key has the same route as its value."""

    start: int
    end: int
    text: str = ""
    route: Route = ()
    is_key: bool = False
    is_mapping: bool = False
    is_list: bool = False
    is_flow: bool = False
    children: list[Extent] = field(default_factory=list)

    def adopt(self, child: Extent) -> None:
        if self.is_list:
            child.route = (*self.route, len(self.children))
        elif len(self.children) % 2:
            child.route = self.children[-1].route
        else:
            child.route, child.is_key = (*self.route, child.text), True
        self.children.append(child)

    def leaves(self) -> list[Extent]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


def extents(text: str) -> Iterator[Extent]:
    """In the order in which they start, up to the first fault. A collection is filled in as the reading goes on."""
    opened: list[Extent] = []
    events: Iterator[Any] = yaml.parse(text, Parser)
    with suppress(yaml.YAMLError, UnicodeError):
        for event in events:
            start, end = event.start_mark.index, event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                done = opened.pop()
                done.end = end if done.is_flow else done.children[-1].end
            elif len(opened) > limits.NESTING:
                return
            elif isinstance(event, yaml.NodeEvent):
                node = Extent(start, start + len(text[start:end].rstrip()), getattr(event, "value", ""))
                if opened:
                    opened[-1].adopt(node)
                if isinstance(event, yaml.CollectionStartEvent):
                    node.is_mapping = isinstance(event, yaml.MappingStartEvent)
                    node.is_list, node.is_flow = not node.is_mapping, bool(event.flow_style)
                    opened.append(node)
                yield node


def scalar_at(text: str, offset: int) -> Extent | None:
    """Faults further down the text do not matter."""
    for node in extents(text):
        if node.start > offset:
            break
        if offset < node.end and not (node.is_mapping or node.is_list):
            return node
    return None


def comments_in(text: str) -> list[str]:
    root, *_ = extents(text)
    return comments_around(text, 0, len(text), root.leaves())


def comments_around(text: str, start: int, end: int, leaves: list[Extent]) -> list[str]:
    """Those of a stretch that holds these leaves."""
    edges = [start, *(at for leaf in leaves for at in (leaf.start, leaf.end)), end]
    gaps = (text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True))
    return [comment for gap in gaps for comment in re.findall("#.*", gap)]
