"""A new house-rule file, with an entry ready to edit."""

from __future__ import annotations

import shlex
import textwrap
from pathlib import Path
from urllib.parse import quote

from rulecast.base.names import NOTE_KEYS, canonical, shortened, titled
from rulecast.base.problems import inert
from rulecast.check import types as t
from rulecast.check.program import Program
from rulecast.exchange.cells import written_entries
from rulecast.exchange.importing import extends_from, main_catalog
from rulecast.read.write import to_yaml


def _comment(text: str) -> str:
    return f"# {inert(shortened(text, 300))}\n"


def _entry(catalog: t.Catalog, name: str, values: dict[str, object]) -> str:
    lines = []
    for key, value in values.items():
        if key not in NOTE_KEYS and (field := catalog.fields.find(key)):
            lines += [_comment(field.notes.about)] if field.notes.about else []
            lines.append(to_yaml({key: value}))
    if others := [one for one in catalog.fields if not any(catalog.fields.declared(key) == one for key in values)]:
        lines.append(_comment(f"It can also have: {', '.join(others)}."))
    head = to_yaml({"catalogs": {catalog.name: {"entries": {name: {}}}}})
    return (head.removesuffix(" {}\n") + "\n" if values else head) + textwrap.indent("".join(lines), " " * 8)


def _way_to_try(program: Program, catalog: t.Catalog, name: str, file: Path) -> str | None:
    for action in program.actions.values():
        people = [key for key, field in action.inputs.items() if field.type is t.CHARACTER]
        places = [key for key, field in action.inputs.items() if t.innermost(field.type) is catalog]
        places += [
            f"{who}.{key}"
            for who in people[:1]
            for key, field in program.sheet.fields.items()
            if t.innermost(field.type) is catalog
        ]
        if places:
            return shlex.join(["rulecast", "resolve", str(file), action.name, f"{places[0]}={canonical(name)}"])
    return None


def starter(program: Program, game: str, file: Path, schema: Path) -> tuple[str, str | None]:
    """The file's text, and a command that tries its entry."""
    text = f"# yaml-language-server: $schema=./{quote(schema.name)}\n"
    text += to_yaml({"format": 1, "extends": extends_from(file, game), "name": titled(canonical(file.stem))})
    catalog = main_catalog(program)
    entries = written_entries(program, catalog) if catalog else {}
    if catalog is None or not entries:
        return text, None
    model, values = next(iter(entries.items()))
    name = next(one for count in range(1, len(entries) + 2) if not catalog.members.find(one := "my " * count + model))
    text += "\n" + _comment(f"A copy of {model}. Rename it, and change what you like.") + _entry(catalog, name, values)
    return text, _way_to_try(program, catalog, name, file)
