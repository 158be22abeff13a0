"""Which key or value of the YAML stands at an offset, and what the schema says of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import yaml

from rulecast.base import limits
from rulecast.base.names import fold
from rulecast.editor.game_schema import Schema
from rulecast.source.mend import Parser
from rulecast.source.nodes import Mapping, Node, Sequence

Route = tuple[str | int, ...]


class Spot(NamedTuple):
    route: Route  # to the value; that of a key ends with the key
    is_key: bool
    text: str
    start: int
    end: int


def spot_at(text: str, offset: int) -> Spot | None:
    """Faults further down the file do not matter."""
    routes: list[list[Any]] = []  # for each open collection: its key or position, and whether a key is due
    try:
        for event in yaml.parse(text, Parser):
            if isinstance(event, yaml.CollectionEndEvent):
                routes.pop()
            elif isinstance(event, yaml.NodeEvent) and event.start_mark and event.end_mark:
                start, end = event.start_mark.index, event.end_mark.index
                if start > offset or len(routes) > limits.NESTING:
                    return None
                word, is_key = getattr(event, "value", ""), bool(routes) and routes[-1][1] is True
                if routes:
                    step, is_due = routes[-1]
                    routes[-1] = [step + 1, None] if is_due is None else [word if is_key else step, not is_due]
                if isinstance(event, yaml.CollectionStartEvent):
                    routes.append(["", True] if isinstance(event, yaml.MappingStartEvent) else [-1, None])
                elif offset < end:
                    return Spot(tuple(step for step, _ in routes), is_key, word, start, end)
    except (yaml.YAMLError, UnicodeError):
        pass
    return None


def node_at(node: Node | None, route: Route) -> Node | None:
    for step in route:
        if isinstance(node, Sequence) and isinstance(step, int):
            node = node.items[step] if step < len(node.items) else None
        else:
            node = node.get(fold(step)) if isinstance(node, Mapping) and isinstance(step, str) else None
    return node


def _alternatives(root: Schema, schema: Schema, node: Node | None) -> Iterator[Schema]:
    if not isinstance(schema, dict) or schema.get("doNotSuggest"):
        return
    yield schema
    others = list(schema.get("anyOf", ()))
    if "$ref" in schema:
        others.append(reduce(getitem, schema["$ref"].split("/")[1:], root))
    if "if" in schema:
        holds = all(isinstance(node, Mapping) and key in node for key in schema["if"].get("required", ()))
        others.append(schema.get("then" if holds else "else", {}))
    for other in others:
        yield from _alternatives(root, other, node)


def schemas_at(root: Schema, tree: Node | None, route: Route) -> list[Schema]:
    found = list(_alternatives(root, root, tree))
    for step in route:
        tree, inner = node_at(tree, (step,)), []
        for schema in found:
            if isinstance(step, int):
                inner.append(schema.get("items"))
            else:
                named = (one for name, one in schema.get("properties", {}).items() if fold(name) == fold(step))
                inner.append(next(named, schema.get("additionalProperties")))
        found = [one for schema in inner if schema for one in _alternatives(root, schema, tree)]
    return found


def description_in(schemas: list[Schema]) -> str:
    return next((str(one["description"]) for one in schemas if "description" in one), "")


def closers(text: str) -> str:
    """What would close the quotes and brackets that are open at the end of this text."""
    waiting: list[str] = []
    for found in re.finditer(r"""[][(){}"]|(?<!\w)'|'(?!\w)""", text):
        if waiting and waiting[-1] == found[0]:
            waiting.pop()
        elif found[0] in "([{\"'":
            waiting.append({"(": ")", "[": "]", "{": "}"}.get(found[0], found[0]))
    return "".join(reversed(waiting))
