"""Entries and characters as flat rows, and back. A column is a dotted path, such as `attacks.swing.damage`."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rulecast.base.names import NOTE_KEYS, Names, fold, spelled_in
from rulecast.base.problems import Problems
from rulecast.exchange.cell_text import ListCell
from rulecast.language.check.literals import read_number
from rulecast.language.model import types as t
from rulecast.language.model.program import Program
from rulecast.source.merge import resolve_likes
from rulecast.source.nodes import NONE_WORDS, Quoted, as_written

Path = tuple[str, ...]
ESCAPED_SEMICOLON = "\\59\\"  # as some tools write it between the items of a list
_LIST_SEPARATOR = re.compile(re.escape(ESCAPED_SEMICOLON) + r"|[,;|\n](?![^()]{0,100}\))")


def section_of(record: t.RecordType) -> Path:
    """Where its entries stand in a ruleset. Those of the sheet are the characters."""
    return ("catalogs", record.name, "entries") if isinstance(record, t.Catalog) else ("characters",)


def members_in(program: Program, record: t.RecordType) -> Names[Any]:
    return record.members if isinstance(record, t.Catalog) else program.characters


def written_entries(program: Program, record: t.RecordType) -> dict[str, dict[str, Any]]:
    """Each entry's values as its designer wrote them, with what it is `like` filled in."""
    entries = program.tree
    for key in section_of(record):
        entries = entries.mapping(fold(key))
    written = {key.text: as_written(node) for key, node in resolve_likes(entries, Problems())}
    return {name: {key: value for key, value in entry.items() if key != "like"} for name, entry in written.items()}


def step(type: t.Type | None, key: str) -> tuple[str, t.Type] | None:
    """The declared name and the type of what a key leads to inside a value of `type`."""
    inner = type and t.required(type)
    if isinstance(inner, t.MapType):
        members = inner.key.members if isinstance(inner.key, t.Choice | t.Catalog) else None
        name = members.declared(key) if members is not None else key
        return (name, inner.item) if name else None
    if isinstance(inner, t.RecordType) and (field := inner.fields.find(key)) and field.can_be_given:
        return field.name, field.type
    return (fold(key), t.TEXT) if fold(key) in NOTE_KEYS else None


def has_parts(type: t.Type) -> bool:
    inner = t.required(type)
    return isinstance(inner, t.MapType | t.RecordType) and not isinstance(inner, t.Catalog)


def paths_in(type: t.Type, above: Path = ()) -> dict[Path, t.Type]:
    """Each value that can be given inside one of this type."""
    inner, found = t.required(type), dict[Path, t.Type]()
    keys: Iterable[str] = inner.fields if isinstance(inner, t.RecordType) else ()
    if isinstance(inner, t.MapType) and isinstance(inner.key, t.Choice | t.Catalog):
        keys = list(inner.key.members)[:50]
    for name, below in filter(None, (step(inner, key) for key in keys)):
        path = (*above, name)
        found |= paths_in(below, path) if has_parts(below) and len(above) < 3 else {path: below}
    return found


def follow(record: t.RecordType, dotted: str) -> tuple[Path, t.Type] | None:
    path: list[str] = []
    type: t.Type = record
    for key in dotted.split("."):
        found = step(type, key) if not path or has_parts(type) or fold(key) in NOTE_KEYS else None
        if found is None:
            return None
        path.append(found[0])
        type = found[1]
    return tuple(path), type


def flatten(data: dict[str, Any], type: t.Type, above: Path = ()) -> Iterator[tuple[Path, str]]:
    for key, value in data.items():
        name, inner = step(type, key) or (key, t.TEXT)
        path = (*above, name)
        wrapped = isinstance(value, dict) and "value" in value and value.keys() - NOTE_KEYS == {"value"}
        if wrapped and not has_parts(inner):
            yield path, _cell(value["value"], inner)
            yield from (((*path, note), _cell(value[note], t.TEXT)) for note in value if note != "value")
        elif isinstance(value, dict) and value and not wrapped and not any("." in one for one in value):
            yield from flatten(value, inner, path)
        else:
            yield path, _cell(value, inner)


def _needs_quotes(text: str) -> bool:
    """Whether a cell would otherwise lose this text, or take it for none."""
    return not text or text != text.strip() or _unquoted(text) is not None


def _unquoted(cell: str) -> str | None:
    try:
        text = json.loads(cell) if cell[:1] == '"' == cell[-1:] else None
    except ValueError:
        return None
    return text if isinstance(text, str) and (text.lower() in NONE_WORDS or _needs_quotes(text)) else None


def _cell(value: Any, type: t.Type) -> str:
    if isinstance(value, str):
        if t.required(type) in (t.INT, t.NUMBER) and isinstance(number := read_number(value), int):
            return str(number)
        return json.dumps(value, ensure_ascii=False) if isinstance(value, Quoted) or _needs_quotes(value) else value
    words = [one for one in value if isinstance(one, str)] if isinstance(value, list) else []
    is_plain = not any(_needs_quotes(one) or one[0] == "[" or one.lower() in NONE_WORDS for one in words)
    if words and is_plain and _items(", ".join(words)) == value:
        return ", ".join(words)
    return json.dumps(value, ensure_ascii=False)


def _items(cell: str) -> list[str]:
    return [item.strip() for item in _LIST_SEPARATOR.split(cell) if item.strip()]


def from_cell(cell: str, type: t.Type) -> Any:
    """What to write in YAML for a cell that is not blank."""
    inner = t.required(type)
    if (text := _unquoted(cell)) is not None:
        return Quoted(text)
    if cell[0] in "[{" and (isinstance(inner, t.ListType) or has_parts(inner) or inner is t.POOL):
        try:
            return json.loads(cell, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            cell = cell.strip("[]")
    if (isinstance(inner, t.ListType) or inner is t.POOL) and cell.lower() not in NONE_WORDS:
        return list(map(str, cell.items)) if isinstance(cell, ListCell) else _items(cell)
    return cell.lower() if inner is t.BOOL else str(cell)


def with_values(entry: dict[str, Any], values: dict[Path, Any]) -> dict[str, Any]:
    for path, value in values.items():
        if value is not None:
            _put(entry, path, value)
    return entry


def clear_blanks(entry: dict[str, Any], values: dict[Path, Any]) -> bool:
    """Take out what the blank cells stand for, unless others give parts of it. Says whether anything was there."""
    given = {path[:end] for path, value in values.items() if value is not None for end in range(1, len(path) + 1)}
    cleared = [path for path in values if path not in given and _clear(entry, path)]
    return bool(cleared)


def _put(data: dict[str, Any], path: Path, value: Any) -> None:
    key = spelled_in(data, path[0]) or path[0]
    old = data.get(key)
    if len(path) > 1:
        if not isinstance(old, dict):
            data[key] = {"value": old} if old is not None and path[1] in NOTE_KEYS else {}
        _put(data[key], path[1:], value)
    elif isinstance(old, dict) and old and old.keys() <= NOTE_KEYS | {"value"} and not isinstance(value, dict):
        old["value"] = value
    else:
        data[key] = value


def _clear(data: dict[str, Any], path: Path) -> bool:
    key = spelled_in(data, path[0]) or path[0]
    if key not in data or (len(path) > 1 and not (isinstance(data[key], dict) and _clear(data[key], path[1:]))):
        return False
    if len(path) == 1 or not data[key]:
        del data[key]
    return True
