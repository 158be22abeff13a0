"""A file's sections, what each declares, and its named steps."""

from typing import NamedTuple

from rulecast.editor.checked_text import CheckedText, Span
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence

_OPENED = ("steps", "entries", "fields", "before", "after", "instead")


class Heading(NamedTuple):
    name: str
    span: Span  # of the name
    end: int
    inside: list["Heading"]


def outline(checked: CheckedText) -> list[Heading]:
    def headings(node: Node | None, depth: int) -> list[Heading]:
        named: list[tuple[Scalar, list[Heading]]] = []
        found: list[Heading] = []
        if isinstance(node, Sequence):
            for item in (one for one in node.items if isinstance(one, Mapping)):
                inside = [one for _, part in item if isinstance(part, Sequence) for one in headings(part, depth)]
                if isinstance(name := item.get("name"), Scalar):
                    named.append((name, inside))
                else:
                    found += inside
        for key, value in node if isinstance(node, Mapping) else ():
            if depth == 2 and key.text in _OPENED:
                found += headings(value, 3)
            elif depth != 2 and (depth or not isinstance(value, Scalar)):
                named.append((key, headings(value, depth + 1) if depth < 2 else []))
        for key, inside in named:
            span = checked.span(key.place)
            inside = [one for one in inside if one.span[0] >= span[0]]  # an alias leads back up the file
            found.append(Heading(key.text.strip() or "?", span, max([span[1], *(one.end for one in inside)]), inside))
        return sorted(found, key=lambda one: one.span)

    return headings(checked.tree, 0)
