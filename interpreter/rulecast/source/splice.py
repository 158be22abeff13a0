"""Changing the values of a YAML text in place, so that every other letter stays where its author put it."""

import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any

from rulecast.base.names import NOTE_KEYS, encodable, spelled_in
from rulecast.base.problems import Problems, RulesError, Source, whole_file
from rulecast.source.extents import Extent, comments_around, extents
from rulecast.source.nodes import Quoted, as_written
from rulecast.source.write import to_yaml
from rulecast.source.yaml_tree import read_tree

KeyPath = tuple[str, ...]
_PLAIN_IN_BRACES = re.compile(r"-?[\w(][\w+*/(). <>=-]*(?<! )")


def data_of(source: Source) -> Any:
    tree = read_tree(source, problems := Problems())
    problems.raise_errors()
    return as_written(tree)


def _key_in(data: Any, key: str) -> str | None:
    return spelled_in(data, key) if isinstance(data, dict) else None


def value_at(data: Any, path: Sequence[str]) -> Any:
    for key in path:
        data = data[found] if (found := _key_in(data, key)) is not None else None
    return data


def _changed(data: Any, path: Sequence[str], value: Any) -> Any:
    """A copy, with the value set, or left out if it is None."""
    if not path:
        return value
    copy, key = dict(data) if isinstance(data, dict) else {}, _key_in(data, path[0]) or path[0]
    copy[key] = _changed(copy.get(key), path[1:], value)
    return {name: item for name, item in copy.items() if item is not None}


def _has_notes(data: Any) -> bool:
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
    return value if is_plain else to_yaml(Quoted(encodable(value))).rstrip("\n")


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    return (text + "\n").find("\n", at)


def _comments(text: str, nodes: list[Extent], end: int) -> str:
    """Those from some nodes that are about to go up to `end`, as lines to stand above them."""
    start, leaves = nodes[0].start, [leaf for node in nodes for leaf in node.leaves()]
    margin = text[_line_start(text, start) : start]
    indent = margin.removesuffix(margin.lstrip())
    return "".join(f"{indent}{comment}\n" for comment in comments_around(text, start, end, leaves))


def _replaced(text: str, mapping: Extent, key: Extent, old: Extent, value: Any) -> str:
    line, new = _line_start(text, key.start), _inline(value, in_braces=mapping.is_flow)
    colon = between if re.fullmatch(" *: +", between := text[key.end : old.start]) else ": "
    end = _line_end(text, old.end) if old.children and not old.is_flow else old.end  # its last comment is an item's
    return f"{text[:line]}{_comments(text, [key, old], end)}{text[line : key.end]}{colon}{new}{text[end:]}"


def _removed(text: str, holder: Extent, nodes: list[Extent]) -> str:
    """Without a key and its value, or an item."""
    start, end = nodes[0].start, nodes[-1].end
    if not holder.is_flow:
        end = _line_end(text, end)
        return text[: _line_start(text, start)] + _comments(text, nodes, end) + text[end + 1 :]
    after = re.sub(r"\A\s*, *", "", text[end:])
    return (text[:start] if after != text[end:] else text[:start].rstrip(", ")) + after


def _extended(text: str, holder: Extent, more: dict[str, Any] | list[Any]) -> str:
    """With more keys or items at the end of a mapping or a list that has some."""
    if holder.is_flow:
        at = holder.children[-1].end
        return f"{text[:at]}, {_inline(more)[1:-1]}{text[at:]}"
    first, at = holder.children[0].start, _line_end(text, holder.end)
    margin = text[_line_start(text, first) : first]
    if isinstance(more, list):
        return text[:at] + "".join(f"\n{' ' * margin.find('-')}- {_inline(item)}" for item in more) + text[at:]
    if inner_comments := re.match(rf"(\n {{{len(margin) + 1},}}#.*)+", text[at:]):
        at += inner_comments.end()
    lines = textwrap.indent(to_yaml(more), " " * len(margin)).rstrip("\n")
    gap = "\n\n" if not margin and "\n" in lines else "\n"
    return text[:at] + gap + lines + (text[at:] or "\n")


def _in_list(text: str, items: Extent, old: list[Any], new: list[Any], staying: dict[int, int]) -> str:
    """From the end backwards. `staying` gives the new place of each item that keeps its line, and so its comment."""
    if more := new[max(staying.values()) + 1 :]:
        text = _extended(text, items, more)
    for at, item in reversed([*enumerate(items.children)]):
        if (now := staying.get(at)) is None:
            text = _removed(text, items, [item])
            continue
        if old[at] != new[now]:
            text = _in_mapping(text, item, old[at], new[now])
        joint = ", " if items.is_flow else f"\n{text[_line_start(text, item.start) : item.start]}"
        first = max((one + 1 for one in staying.values() if one < now), default=0)
        text = text[: item.start] + "".join(_inline(one) + joint for one in new[first:now]) + text[item.start :]
    return text


def _in_mapping(text: str, mapping: Extent, old: dict[str, Any], new: dict[str, Any]) -> str:
    """From the end backwards, so that no edit moves the place of the next."""
    pairs = {key.text: (key, node) for key, node in zip(mapping.children[::2], mapping.children[1::2], strict=True)}
    if added := {name: value for name, value in new.items() if name not in pairs and value != old.get(name)}:
        text = _extended(text, mapping, added)
    for name, (key, node) in reversed(pairs.items()):
        was, value = old.get(name), new.get(name)
        if was is value or (value is not None and _inline(was) == _inline(value)):
            continue
        if value is None:
            text = _removed(text, mapping, [key, node])
        elif node.is_mapping and isinstance(value, dict) and _keeps_order(was, value):
            text = _in_mapping(text, node, old[name], value)
        elif node.is_list and isinstance(value, list) and (staying := _staying(old[name], value)):
            text = _in_list(text, node, old[name], value, staying)
        else:
            text = _replaced(text, mapping, key, node, value)
    return text


def _keeps_order(old: Any, new: dict[str, Any]) -> bool:
    """Whether some keys stay, and any new ones come after those."""
    staying = [key for key in old if key in new]
    return bool(staying) and staying == [*new][: len(staying)]


def _staying(old: list[Any], new: list[Any]) -> dict[int, int]:
    """The old and the new places of the items that stay. A mapping is known by its first key and value."""
    before, after = (
        [str([*one.items()][:1] if isinstance(one, dict) else one) for one in items] for items in (old, new)
    )
    runs = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    pairs = ((run.a + step, run.b + step) for run in runs for step in range(run.size))
    return {at: now for at, now in pairs if old[at] == new[now] or _keeps_order(old[at], new[now])}


def rewritten(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """The text that holds `old`, changed no more than it takes to hold `new`. No comment is lost."""
    root, *_ = extents(text)
    return _in_mapping(text, root, old, new)


def spliced(source: Source, path: KeyPath, value: Any) -> str:
    """The text with a value (text, or lists and dicts of it) at a path of keys. None takes the key out."""
    data = data_of(source)
    if value is None and value_at(data, path) is None:
        return source.text
    while value is None and len(path) > 1 and len(value_at(data, path[:-1])) == 1:
        path = path[:-1]  # a key cannot be left with nothing under it
    if path[-1] == "value" and isinstance(value_at(data, path[:-1]), str):
        path = path[:-1]
    elif value is not None and _has_notes(value_at(data, path)):
        path = (*path, "value")
    text = rewritten(source.text, data, wanted := _changed(data, path, value))
    with suppress(RulesError):
        if data_of(Source(source.name, text)) == wanted:
            return text
    message = f"`{'.'.join(path)}` cannot be changed alone, as a YAML anchor shares it with something else"
    raise whole_file(source.name).error("file", message, "nothing was changed; change it in the YAML")


def path_at(source: Source, line: int, column: int) -> KeyPath:
    """The keys that lead to a place, as far as the first list."""
    at = sum(len(one) + 1 for one in source.lines[: line - 1]) + column - 1
    around = [node.route for node in [*extents(source.text)] if node.start <= at <= node.end]
    return tuple(map(str, takewhile(lambda step: isinstance(step, str), around[-1] if around else ())))
