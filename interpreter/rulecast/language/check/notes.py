"""Declared names, and the notes on what is declared."""

import re

from rulecast.base.names import NOTE_KEYS, canonical, fold, is_reserved, shortened
from rulecast.base.problems import Problems
from rulecast.language.model.values import NO_NOTES, Mark, Marks, Notes
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence, is_wrapped

_NAME = re.compile(r"[^\W\d][^\s\x00-/:-@\[-^`{-¿×÷−–—≤≥≠“”’]*")


def declared_name(key: Scalar, problems: Problems, *, field: bool = False, member: bool = False) -> str:
    """The name that a key declares. A `member` of a choice or catalog may hold any punctuation."""
    name = canonical(key.text)
    if is_reserved(name) or (field and fold(name) in NOTE_KEYS | {"like"}):
        message = f"`{key.text}` is reserved, so it cannot be a name"
        problems.error(key.place, "bad-name", message, f"choose another, such as `my_{name}`")
    elif not name or not (member or _NAME.fullmatch(name)):
        hint = "start with a letter, and use only letters, digits, spaces, hyphens and underscores"
        problems.error(key.place, "bad-name", f"`{shortened(key.text)}` cannot be a name", hint)
    return name


def assumption(node: Node | None, subject: str) -> Marks:
    if isinstance(node, Mapping) and isinstance(why := node.get("assumed"), Scalar):
        return (Mark("assumed", subject, " ".join(why.text.split()), why.source.name, why.line),)
    return ()


def origin(node: Node | None, subject: str) -> Marks:
    """Says which house rule supplied a value. A group of values leaves that to each of them."""
    if isinstance(node, Mapping) and is_wrapped(node):
        node = node.get("value")
    if node is not None and node.source.is_house_rule and isinstance(node, (Scalar, Sequence)):
        text = node.text if isinstance(node, Scalar) else node.written or ""
        return (Mark("house rule", subject, text, node.source.name, node.line),)
    return ()


def notes_of(node: Node | None, subject: str, value: Node | None = None) -> Notes:
    """The notes that `node` carries. `value` is the part of it that a house rule may have supplied."""
    if not isinstance(node, Mapping) or (value is None and node.pairs.keys().isdisjoint(NOTE_KEYS)):
        return NO_NOTES
    marks = assumption(node, subject) + origin(value, subject)
    if value is not node and is_wrapped(value):
        marks += assumption(value, subject)
    return Notes(node.text("about"), node.text("source"), marks)
