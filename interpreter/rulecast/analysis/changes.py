"""What differs between two rulesets, in a designer's terms. Spelling, order and layout are no difference."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from rulecast.base.names import fold
from rulecast.language.model import typed
from rulecast.language.model.printers import as_source, face_in_words, in_words
from rulecast.language.model.program import (
    ActionRule,
    CharacterGroup,
    Constant,
    Effect,
    Field,
    FightRules,
    FormulaRule,
    Program,
    SymbolDie,
    Table,
)
from rulecast.language.model.typed import Code
from rulecast.language.model.types import Catalog, Choice, ListType, RecordType, RuleType, innermost
from rulecast.language.model.values import MISSING, Entry, Map, Notes, Record, Value, Word
from rulecast.source.nodes import as_written
from rulecast.words.describe import Describer, Thing
from rulecast.words.formulas import flattened
from rulecast.words.outline import Item

Outline = dict[str, Any]  # nested by name, down to text; steps are a list of lines
_SINGULAR = {"types": "type", "dice": "die", "constants": "constant", "sheet": "sheet field", "characters": "character"}
_SINGULAR |= {"catalogs": "catalog", "tables": "table", "formulas": "formula", "actions": "action"}
_SINGULAR |= {"shared": "shared field", "effects": "effect", "groups": "group"}


class Change(NamedTuple):
    kind: Literal["added", "removed", "changed"]
    path: tuple[str, ...]
    old: str | None
    new: str | None

    @property
    def what(self) -> str:
        section, *rest = self.path
        if section == "catalogs" and rest[1:2] == ["entries"]:
            return f"{rest[0]} entry {'.'.join(rest[2:])}"
        if section == "tables" and rest[1:2] == ["rows"]:
            return " ".join([f"table {rest[0]}, row", *rest[2:]])
        if section in ("actions", "effects") and rest[1:2] == ["steps"]:
            return " ".join([f"{_SINGULAR[section]} {rest[0]}, step", *rest[2:]])
        return f"{_SINGULAR.get(section, section)} {'.'.join(rest)}".strip()


class _Text(str):
    """Text that holds formulas. It means what their trees and its `other` parts say, however they are spelled."""

    codes: Sequence[Code | FormulaRule] = ()
    other: object = None


def _written(text: str, *codes: Code | FormulaRule, other: object = None) -> _Text:
    written = _Text(text)
    written.codes, written.other = codes, other
    return written


def _tree(part: object) -> object:
    match part:
        case typed.Literal(value=FormulaRule() | ActionRule() | Table() | Entry() as named):
            return "name", fold(named.name)
        case typed.Literal(type=ListType(item=Catalog() as catalog)):
            return "name", fold(catalog.name)
        case typed.Literal(value=value):
            return type(value), fold(value) if isinstance(value, Word) else in_words(value)
        case typed.Local(key=key):
            return "local", re.sub(r"#\d+", "", key)
        case typed.Fold():
            return part.kind, *map(_tree, (part.over, part.item, part.only, part.by)), part.key.partition("#")[0]
        case _ if isinstance(part, typed.Expr):
            return type(part), *(_tree(one) for name, one in vars(part).items() if name not in ("start", "end", "type"))
        case Field() | Constant():
            return fold(part.name)
        case tuple():
            return tuple(map(_tree, part))
    return part


def _meaning(text: object) -> object:
    if not isinstance(text, _Text):
        return text
    return text.other, *(_tree((code.body if isinstance(code, FormulaRule) else code).root) for code in text.codes)


def _lines(items: Sequence[Item], depth: int = 0, name: str = "") -> Iterator[tuple[str, str]]:
    """Each step's name, and its line of the outline."""
    for item in items:
        name = item.name or (name if item is items[0] else "")
        noted: dict[str, object] = {}
        for notes in (item.notes, *(step.notes for step in item.steps)):
            noted |= {key: one for key, one in notes.as_written().items() if key in ("assumed", "label", "hidden")}
        noted |= [("by", step.wording.by.text) for step in item.steps if step.wording.by]
        remarks = "".join(f" ({key})" if one is True else f" ({key}: {one})" for key, one in noted.items())
        text = str(flattened(item.rule))
        codes = [code for step in item.steps for code in _codes(step)]
        shape = [(type(step), step.once, *_names(step)) for step in item.steps] or text
        if text or remarks:
            yield name, _written("› " * depth + (text + remarks).strip(), *codes, other=(depth, str(shape), remarks))
        yield from _lines(item.inside, depth + 1) if text else _lines(item.inside, depth, name)


def _codes(step: typed.Step) -> list[Code]:
    codes = (step.which, step.who, step.lasts) if isinstance(step, typed.Give | typed.Lift) else step.codes
    return list(filter(None, (*codes, step.wording.reads)))


def _names(step: typed.Step) -> list[str]:
    if isinstance(step, typed.Let | typed.ForEach | typed.Choose):
        return [step.key.partition("#")[0]]
    return list(step.given) if isinstance(step, typed.Do) else []


class _Comparable(Describer):
    """Everything is nested by name, down to text."""

    def notes(self, notes: Notes) -> Outline:
        return notes.as_written()

    def value(self, value: Value) -> Any:
        if isinstance(value, FormulaRule):
            return _written(value.text, value)
        if isinstance(value, Map) and not isinstance(value, Entry):
            return {key if type(key) is str else in_words(key): self.value(item) for key, item in value.values.items()}
        return as_source(value) if isinstance(value, bool) else in_words(value)

    def text(self, code: Code) -> str:
        return _written(code.text, code)

    def steps(self, items: Sequence[Item]) -> list[Any]:
        return list(_lines(items))

    def action(self, action: ActionRule) -> Outline:
        title = {"title": self.text(action.title)} if action.title else {}
        return super().action(action) | title | ({"main_result": action.main_result} if action.main_result else {})

    def effect(self, effect: Effect) -> Outline:
        return {key: part for key, part in super().effect(effect).items() if key != "text"}

    def values(self, record: Record) -> Outline:
        return {name: self.value(one) for name, one in record.values.items()} | record.notes.as_written()

    def field(self, field: Field) -> Outline:
        outline = {key: part for key, part in super().field(field).items() if key != "choices"}
        if isinstance(rule := innermost(field.type), RuleType) and rule.kind == "formula":
            outline |= {"takes": ", ".join(str(one.type) for one in rule.takes), "returns": str(rule.returns)}
        return outline

    def rows(self, table: Table) -> Outline:
        cells = {row.name: list(map(self.values, row.cells)) for row in table.rows}
        return {
            key: dict(zip(table.headings, row, strict=True)) if table.across else row[0] for key, row in cells.items()
        }

    def thing(self, thing: Thing) -> Any:
        outline = super().thing(thing)
        if isinstance(thing, CharacterGroup):
            return ", ".join(outline["members"])
        if isinstance(thing, SymbolDie):
            return outline | {"faces": ", ".join(map(face_in_words, thing.die.symbols))}
        if isinstance(thing, Choice | RecordType) and not isinstance(thing, Catalog):
            return ", ".join(outline["choices"]) if isinstance(thing, Choice) else outline["fields"]
        unsaid = {"across"} if isinstance(thing, Table) else {"type"} if isinstance(thing, Constant) else set()
        return {key: part for key, part in outline.items() if key not in unsaid and part is not None}

    def fight(self, fight: FightRules) -> Outline:
        outline = super().fight(fight)
        outline |= {f"by_hand.{key}": part for key, part in outline.pop("by_hand", {}).items()}
        if isinstance(how := outline["initiative"], dict):
            outline |= {"initiative": how["is"], "initiative.rolled": how["rolled"], "initiative.by": how["by"]}
        return {
            key: ", ".join(part) if type(part) is list else part for key, part in outline.items() if part is not None
        }

    def whole(self) -> Outline:
        outline: Outline = {key: {} for key in _SINGULAR} | super().whole()
        rules = {key: outline[key] for key in ("rounding", *_SINGULAR, "fight") if key in outline}
        return rules | {"balance": _as_outline(as_written(self.program.tree.mapping("balance")))}


def _as_outline(written: Any) -> Any:
    return (
        {key: _as_outline(item) for key, item in written.items()} if isinstance(written, dict) else as_source(written)
    )


def _summary(part: Any) -> str:
    if isinstance(part, dict):
        inner = {
            key: _summary(item) for key, item in part.items() if item and key not in ("about", "source", "assumed")
        }
        return ", ".join(
            f"{key}: {{{text}}}" if isinstance(part[key], dict) else f"{key}: {text}" for key, text in inner.items()
        )
    return " ".join(text for _, text in part) if isinstance(part, list) else "true" if part is True else str(part)


def _differences(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        before, after = ({fold(key): key for key in side} for side in (old, new))
        for folded in before | after:
            if folded not in after:
                yield Change("removed", (*path, before[folded]), _summary(old[before[folded]]), None)
            elif folded not in before:
                yield Change("added", (*path, after[folded]), None, _summary(new[after[folded]]))
            else:
                yield from _differences(old[before[folded]], new[after[folded]], (*path, after[folded]))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _step_differences(old, new, path)
    elif _summary(old) != _summary(new) and _meaning(old) != _meaning(new):
        yield Change("changed", path, _summary(old), _summary(new))


def _step_differences(
    old: list[tuple[str, str]], new: list[tuple[str, str]], path: tuple[str, ...]
) -> Iterator[Change]:
    matcher = SequenceMatcher(
        None, [_meaning(text) for _, text in old], [_meaning(text) for _, text in new], autojunk=False
    )
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone, come = (old[old_start:old_end], new[new_start:new_end]) if tag != "equal" else ([], [])
        while gone and come and (len(gone) == len(come) or gone[0][0] == come[0][0]):
            (_, before), (name, after) = gone.pop(0), come.pop(0)
            yield Change("changed", (*path, *filter(None, [name])), before, after)
        yield from (Change("removed", (*path, *filter(None, [name])), text, None) for name, text in gone)
        yield from (Change("added", (*path, *filter(None, [name])), None, text) for name, text in come)


def find_changes(old: Program, new: Program) -> list[Change]:
    before, after = _Comparable(old).whole(), _Comparable(new).whole()
    changes = list(_differences(before, after, ()))
    # A catalog's new or dropped field is one change, not one for every entry that just has the default.
    defaults = {}
    for kind, path, _, _ in changes:
        if path[0] == "catalogs" and path[2:3] == ("fields",) and len(path) == 4:
            catalogs = {fold(name): one for name, one in (after if kind == "added" else before)["catalogs"].items()}
            field = catalogs[fold(path[1])]["fields"][path[3]]
            defaults[path[1], fold(path[3])] = _summary(field["default"]) if "default" in field else None
    return [
        change
        for change in changes
        if change.path[0] != "catalogs"
        or len(change.path) != 5
        or defaults.get((change.path[1], fold(change.path[4])), MISSING) != (change.new or change.old or "")
    ]
