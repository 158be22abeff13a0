"""Lists that are written on one line, with commas."""

import re

from rulecast.base.problems import Problems
from rulecast.source.nodes import Node, Scalar, Sequence
from rulecast.source.quoting import with_quoted, write_this


def split_at_commas(node: Scalar) -> list[Scalar]:
    inside = re.sub(r"^\[(.*)\]$", r" \1", node.text)
    return [
        Scalar(node.source, node.line, node.column + node.quoted + match.start(), match[0].rstrip())
        for match in re.finditer(r"[^,\s][^,]*", inside)
    ]


def counted(part: Scalar) -> tuple[int, Scalar]:
    """`3*goblin`, or `3xgoblin`, which no shell takes for a pattern of files. Anything else is one of itself."""
    if found := re.fullmatch(r"\s*([0-9]{1,9})\s*[*x×]\s*(\S.*)", part.text):
        return int(found[1]), Scalar(part.source, part.line, part.column + found.start(2), found[2])
    return 1, part


def rejoined(items: list[Node], problems: Problems) -> list[Node]:
    """A list's items, with a formula that YAML cut at a comma put back together and reported."""
    joined: list[Node] = []
    for item in items:
        first = joined[-1] if joined else None
        if not (isinstance(first, Scalar) and isinstance(item, Scalar) and _is_cut(first, item)):
            joined.append(item)
            continue
        text = first.source.line(first.line)[first.column - 1 : item.column - 1] + item.text
        joined[-1] = first.reworded(text)
        if text.count("(") <= text.count(")"):
            message = "inside `[]`, YAML reads `,` as its own punctuation"
            problems.error(first.place, "yaml-punctuation", message, write_this(with_quoted(first, item)))
    return joined


def _is_cut(first: Scalar, second: Scalar) -> bool:
    unquoted = not first.style and not second.style
    return unquoted and first.line == second.line and first.text.count("(") > first.text.count(")")


def items_in(node: Node) -> list[Node]:
    """Of a list, however it is written. Anything else is a list of one."""
    if isinstance(node, Scalar):
        return [*split_at_commas(node)]
    return node.items if isinstance(node, Sequence) else [node]
