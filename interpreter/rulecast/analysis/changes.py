"""What differs between two rulesets, in a designer's terms. Spelling, order and layout are no difference."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple, Self

from rulecast.base.names import NOTE_KEYS, fold
from rulecast.language.model import typed, types as t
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
from rulecast.language.model.values import MISSING, Entry, Map, Notes, Record, Value, Word
from rulecast.phrasing.formulas import flattened
from rulecast.source.nodes import as_written
from rulecast.words.describe import Describer
from rulecast.words.outline import Item

Outline = dict[str, Any]  # nested by name, down to text; steps are a list of lines
_SINGULAR = {"types": "type", "dice": "die", "constants": "constant", "sheet": "sheet field", "characters": "character"}
_SINGULAR |= {"catalogs": "catalog", "tables": "table", "formulas": "formula", "actions": "action"}
_SINGULAR |= {"shared": "shared field", "effects": "effect", "groups": "group"}
_BRACKETS: dict[type, str] = {dict: "{{{}}}", list: "[{}]"}
_SAID_ELSEWHERE = {Effect: "text", Field: "choices", Table: "across", Constant: "type"}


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
    """Text that holds formulas or steps. It means what the trees of its `parts` say, however they are spelled."""

    parts: tuple[object, ...] = ()

    @classmethod
    def of(cls, text: str, *parts: object) -> Self:
        written = cls(text)
        written.parts = parts
        return written


class _Steps(list[tuple[str, str]]):
    """Each step's name, and its line of the outline."""


def _tree(part: object) -> object:
    match part:
        case typed.Literal(value=FormulaRule() | ActionRule() | Table() | Entry() as named):
            return "name", fold(named.name)
        case typed.Literal(type=t.ListType(item=t.Catalog() as catalog)):
            return "name", fold(catalog.name)
        case typed.Literal(value=value):
            return type(value), fold(value) if isinstance(value, Word) else in_words(value)
        case typed.Local(key=key):
            return "local", re.sub(r"#\d+", "", key)
        case typed.Fold():
            return part.kind, *map(_tree, (part.over, part.item, part.only, part.by)), part.key.partition("#")[0]
        case _ if isinstance(part, typed.Expr):
            return type(part), *(_tree(one) for name, one in vars(part).items() if name not in ("start", "end", "type"))
        case typed.Give() | typed.Lift():
            return type(part), part.once, _tree((part.which, part.who, part.lasts, part.wording.reads))
        case _ if isinstance(part, typed.Step):
            name, given = getattr(part, "key", "").partition("#")[0], getattr(part, "given", ())
            return type(part), part.once, name, *given, _tree((*part.codes, part.wording.reads))
        case Field() | Constant():
            return fold(part.name)
        case FormulaRule(body=Code(root=root)) | Code(root=root):
            return _tree(root)
        case tuple():
            return tuple(map(_tree, part))
    return part


def _meaning(text: object) -> object:
    return _tree(text.parts) if isinstance(text, _Text) else text


def _lines(items: Sequence[Item], depth: int = 0, name: str = "") -> Iterator[tuple[str, str]]:
    for item in items:
        name = item.name or (name if item is items[0] else "")
        noted: dict[str, object] = {}
        for notes in (item.notes, *(step.notes for step in item.steps)):
            noted |= {key: one for key, one in notes.as_written().items() if key in ("assumed", "label", "hidden")}
        noted |= [("by", step.wording.by.text) for step in item.steps if step.wording.by]
        remarks = "".join(f" ({key})" if one is True else f" ({key}: {one})" for key, one in noted.items())
        text = str(flattened(item.rule))
        if text or remarks:
            yield name, _Text.of("› " * depth + (text + remarks).strip(), depth, item.steps or text, remarks)
        yield from _lines(item.inside, depth + 1) if text else _lines(item.inside, depth, name)


class _Comparable(Describer):
    """Everything is nested by name, down to text."""

    def notes(self, notes: Notes) -> Outline:
        return notes.as_written()

    def value(self, value: Value) -> Any:
        if isinstance(value, FormulaRule):
            return _Text.of(value.text, value)
        if isinstance(value, Map) and not isinstance(value, Entry):
            return {key if type(key) is str else in_words(key): self.value(item) for key, item in value.values.items()}
        return as_source(value) if isinstance(value, bool) else in_words(value)

    def text(self, code: Code) -> str:
        return _Text.of(code.text, code)

    def steps(self, items: Sequence[Item]) -> list[Any]:
        return _Steps(_lines(items))

    def values(self, record: Record) -> Outline:
        return {name: self.value(one) for name, one in record.values.items()} | record.notes.as_written()

    def rows(self, table: Table) -> Outline:
        cells = {row.name: list(map(self.values, row.cells)) for row in table.rows}
        return {
            key: dict(zip(table.headings, row, strict=True)) if table.across else row[0] for key, row in cells.items()
        }

    def thing(self, thing: object) -> Any:
        outline = super().thing(thing)
        outline.pop(_SAID_ELSEWHERE.get(type(thing)), None)
        match thing:
            case ActionRule():
                outline |= {"title": thing.title and self.text(thing.title), "main_result": thing.main_result}
            case Field() if isinstance(rule := t.innermost(thing.type), t.RuleType) and rule.kind == "formula":
                outline |= {"takes": [str(one.type) for one in rule.takes], "returns": str(rule.returns)}
            case SymbolDie():
                outline["faces"] = list(map(face_in_words, thing.die.symbols))
            case CharacterGroup() | t.Choice() | t.RecordType() if not isinstance(thing, t.Catalog):
                (outline,) = outline.values()
        return outline

    def fight(self, fight: FightRules) -> Outline:
        """A key has one path, whichever of the others are written."""
        outline = super().fight(fight)
        outline |= {f"by_hand.{key}": actions for key, actions in outline.pop("by_hand", {}).items() if actions}
        if isinstance(how := outline["initiative"], dict):
            outline |= {"initiative": how["is"], "initiative.rolled": how["rolled"], "initiative.by": how["by"]}
        return outline

    def whole(self) -> Outline:
        outline: Outline = {key: {} for key in _SINGULAR} | super().whole()
        rules = {key: outline.get(key) for key in ("rounding", *_SINGULAR, "fight")}
        return rules | {"balance": as_written(self.program.tree.mapping("balance"))}


def _summary(part: Any) -> str:
    if isinstance(part, dict):
        told = ((key, item) for key, item in part.items() if item and key not in NOTE_KEYS)
        return ", ".join(f"{key}: " + _BRACKETS.get(type(item), "{}").format(_summary(item)) for key, item in told)
    if isinstance(part, _Steps):
        return " ".join(text for _, text in part)
    return as_source(part, brackets=False)


def _differences(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        before, after = ({fold(key): key for key in side if side[key] is not None} for side in (old, new))
        for folded in before | after:
            if folded not in after:
                yield Change("removed", (*path, before[folded]), _summary(old[before[folded]]), None)
            elif folded not in before:
                yield Change("added", (*path, after[folded]), None, _summary(new[after[folded]]))
            else:
                yield from _differences(old[before[folded]], new[after[folded]], (*path, after[folded]))
    elif isinstance(old, _Steps) and isinstance(new, _Steps):
        yield from _step_differences(old, new, path)
    elif _summary(old) != _summary(new) and _meaning(old) != _meaning(new):
        yield Change("changed", path, _summary(old), _summary(new))


def _step_differences(old: _Steps, new: _Steps, path: tuple[str, ...]) -> Iterator[Change]:
    meanings = ([_meaning(text) for _, text in side] for side in (old, new))
    matcher = SequenceMatcher(None, next(meanings), next(meanings), autojunk=False)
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
