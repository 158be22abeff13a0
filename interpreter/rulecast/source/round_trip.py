"""Changing a YAML text that a person has commented, so that each comment stays where it stood."""

import io
from collections import Counter
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.scanner import RoundTripScanner

from rulecast.base.names import encodable
from rulecast.source.nodes import Quoted


class _AllText(VersionedResolver):
    """Rulecast reads a scalar by its declared type, so YAML must not guess at any."""

    @property
    def versioned_resolver(self) -> Any:
        return {}


def _load(text: str) -> tuple[YAML, Any, list[str]]:
    """The reader, the document and its comments."""
    comments: list[str] = []

    class Scanner(RoundTripScanner):
        def scan_to_next_token(self) -> Any:
            found = super().scan_to_next_token()
            comments.extend([found[0].strip()] if found and found[0].strip() else [])
            return found

    yaml = YAML()
    yaml.Resolver, yaml.Scanner, yaml.preserve_quotes, yaml.width = _AllText, Scanner, True, 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml, yaml.load(text), comments


def comments_in(text: str) -> list[str]:
    return _load(text)[2]


def _node(data: Any) -> Any:
    if isinstance(data, dict):
        return CommentedMap((_node(key), _node(item)) for key, item in data.items())
    if isinstance(data, list):
        items = CommentedSeq(map(_node, data))
        if all(type(item) is str for item in items):
            items.fa.set_flow_style()
        return items
    text = encodable(str(data))
    is_plain = text and text.isascii() and all(letter.isalnum() or letter in "_-" for letter in text) and text != "-"
    return text if is_plain and not isinstance(data, Quoted) else DoubleQuotedScalarString(text)


def _updated(node: Any, old: Any, new: Any) -> Any:
    """The node that held `old`, changed no more than it takes to hold `new`."""
    if isinstance(node, CommentedMap) and isinstance(old, dict) and isinstance(new, dict) and new and old:
        for key in [key for key in node if key in old and key not in new]:
            del node[key]
        for key, item in new.items():
            if key not in node:
                node[_node(key)] = _node(item)
            elif (changed := _updated(node[key], old.get(key), item)) is not node[key]:
                position = list(node).index(key)
                comment = node.ca.items.get(key)
                del node[key]  # assigning would give the new text the old one's quotes
                node.insert(position, _node(key), changed)
                node.ca.items.update({key: comment} if comment else {})
        for key in new if list(node) != list(new) else ():
            node.move_to_end(key)
        return node
    if isinstance(node, CommentedSeq) and isinstance(old, list) and isinstance(new, list) and new and old:
        kept = next(
            (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if repr(a) != repr(b)), min(len(old), len(new))
        )
        while len(node) > kept:
            del node[len(node) - 1]
        node.extend(map(_node, new[kept:]))
        return node
    return node if repr(old) == repr(new) and type(old) is type(new) else _node(new)


def rewritten(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`text` holds `old`. A comment on something that is gone moves to the end."""
    yaml, document, comments = _load(text)
    yaml.dump(_updated(document, old, new), written := io.StringIO())
    lost = Counter(comments) - Counter(comments_in(written.getvalue()))
    return written.getvalue() + "".join(f"{comment}\n" for comment in lost.elements())
