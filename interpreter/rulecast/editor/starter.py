"""A new house-rule file, with an entry ready to edit."""

import shlex
import textwrap
from math import ceil
from pathlib import Path
from urllib.parse import quote

from rulecast.analysis.compare import CompareRequest, compare
from rulecast.base.names import NOTE_KEYS, canonical, fold, shortened, titled
from rulecast.base.problems import RulesError, inert
from rulecast.engine.method import Method
from rulecast.engine.requests import ActionRequest
from rulecast.exchange.cells import written_entries
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Program
from rulecast.language.model.uses import fields_read
from rulecast.source.locate import name_from_file
from rulecast.source.write import to_yaml

_MOST_MEASURED = 200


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


def _use_of(program: Program, catalog: t.Catalog) -> tuple[ActionRule, str] | None:
    """An action, and the name under which it is given an entry."""
    for action in sorted(program.actions.values(), key=lambda action: not action.results):
        people = [key for key, field in action.inputs.items() if field.type is t.CHARACTER]
        places = [key for key, field in action.inputs.items() if t.innermost(field.type) is catalog]
        held = [key for key, field in program.sheet.fields.items() if t.innermost(field.type) is catalog]
        # What only bears on the other character, as armour does, is given to that one.
        readers = [who for who in people if any(one.name in held for one in fields_read(action)[fold(who)])]
        places += [f"{who}.{key}" for who in readers[:1] for key in held]
        if places:
            return action, places[0]
    return None


def _bound(program: Program, action: ActionRule, holder: str) -> str:
    """In a comment, one that the game keeps with room to spare."""
    if not action.main_result:
        return ""
    request = CompareRequest(ActionRequest(action.name, of=[action.main_result], folder=None), [holder])
    try:
        found = compare(program, request, Method(exact=True, effort=0.02))
    except RulesError:
        return ""
    most = max((row.means[found.first] for row in found.rows if row.means), default=0)
    keep = {action.main_result: f"at most {ceil(15 * most) / 10:g}"}
    bound = to_yaml({"balance": {"not_too_strong": {"do": action.name, "vary": [holder], "keep": keep}}})
    advice = _comment(
        "Take away each `# ` below, and `rulecast check` stops any entry that is far better than the game's own."
    )
    return "\n" + advice + textwrap.indent(bound, "# ") if most > 0 and not found.measures[found.first] else ""


def starter(program: Program, game: str, catalog: t.Catalog | None, file: Path, schema: Path) -> tuple[str, str | None]:
    """The file's text, and a command that tries its entry."""
    text = f"# yaml-language-server: $schema=./{quote(schema.name)}\n"
    text += to_yaml({"format": 1, "extends": name_from_file(file, game), "name": titled(canonical(file.stem))})
    entries = written_entries(program, catalog) if catalog else {}
    if catalog is None or not entries:
        return text, None
    model, values = next(iter(entries.items()))
    name = next(one for count in range(1, len(entries) + 2) if not catalog.members.find(one := "my " * count + model))
    text += "\n" + _comment(f"A copy of {model}. Rename it, and change what you like.") + _entry(catalog, name, values)
    if (use := _use_of(program, catalog)) is None:
        return text, None
    text += _bound(program, *use) if len(entries) <= _MOST_MEASURED and "balance" not in program.tree else ""
    return text, shlex.join(["rulecast", "resolve", str(file), use[0].name, f"{use[1]}={canonical(name)}"])
