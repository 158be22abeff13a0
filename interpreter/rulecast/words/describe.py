"""What a ruleset holds, as plain data: all that a user needs to know what to type."""

from collections.abc import Iterable, Sequence
from typing import Any, assert_never

from rulecast.base.names import Names, fold, shortened, suggest
from rulecast.base.problems import argument_place
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_data
from rulecast.language.model.program import (
    Action,
    Character,
    Constant,
    Field,
    FightRules,
    Formula,
    Program,
    SymbolDie,
    Table,
)
from rulecast.language.model.typed import Code
from rulecast.language.model.values import MISSING, Record, Value
from rulecast.source.nodes import as_written
from rulecast.words import procedures

Data = dict[str, Any]
Thing = Field | Action | t.Catalog | Table | Formula | Constant | Character | SymbolDie | t.Choice | t.RecordType


def _sentences(sentences: Sequence[procedures.Sentence]) -> list[Data]:
    parts = ({"name": one.name, **one.notes.as_written(), "steps": _sentences(one.inside)} for one in sentences)
    return [
        {"text": one.text} | {key: part for key, part in more.items() if part}
        for one, more in zip(sentences, parts, strict=True)
    ]


class Describer:
    """A ruleset's parts as data. `diff` has its own way to give values and steps."""

    def value(self, value: Value) -> Any:
        return as_data(value)

    def text(self, code: Code) -> str:
        return code.text

    def steps(self, action: Action) -> Data:
        return {"steps": _sentences(procedures.procedure(action))}

    def values(self, record: Record) -> Data:
        return {"values": {name: self.value(one) for name, one in record.values.items()}} | record.notes.as_written()

    def fields(self, fields: Iterable[Field]) -> Data:
        return {field.name: self.thing(field) for field in fields}

    def field(self, field: Field) -> Data:
        data: Data = {"type": str(field.type)}
        if field.default is not MISSING and not field.start and not field.derived:
            data["default"] = self.value(field.default)
        parts = {"min": field.low, "max": field.high, "start": field.start, "is": field.derived}
        data |= {key: self.value(part) for key, part in parts.items() if part is not None}
        if isinstance(inner := t.innermost(field.type), t.Choice | t.Catalog):
            data["choices"] = list(inner.members)
        return data | ({"expected": True} if field.expected else {}) | field.notes.as_written()

    def rows(self, table: Table) -> Any:
        return [{"range": row.name, "cells": list(map(self.values, row.cells))} for row in table.rows]

    def thing(self, thing: Thing) -> Any:
        match thing:
            case Field():
                return self.field(thing)
            case Action():
                fields = {"inputs": self.fields(thing.inputs.values()), "results": self.fields(thing.results.values())}
                return thing.notes.as_written() | fields | self.steps(thing)
            case t.Catalog():
                entries = {name: self.values(one) for name, one in thing.members.items()}
                return thing.notes.as_written() | {"fields": self.fields(thing.fields.values()), "entries": entries}
            case Table():
                head = {"roll": thing.roll and self.value(thing.roll), "across": thing.headings}
                head |= {"by": thing.by.name} if thing.by else {}
                columns = self.fields(thing.columns.fields.values())
                return thing.notes.as_written() | head | {"columns": columns, "rows": self.rows(thing)}
            case Formula():
                body = {"takes": self.fields(thing.takes), "returns": str(thing.returns), "is": self.value(thing)}
                return thing.notes.as_written() | body | ({"reads": self.text(thing.reads)} if thing.reads else {})
            case Constant():
                return {"type": str(thing.type), "value": self.value(thing.value)} | thing.notes.as_written()
            case Character():
                return self.values(thing.given)
            case SymbolDie():
                return {"faces": list(map(list, thing.die.symbols))} | thing.notes.as_written()
            case t.Choice():
                return {"choices": list(thing.members)}
            case t.RecordType():
                return {"fields": self.fields(thing.fields.values())}
            case _:
                assert_never(thing)

    def fight(self, fight: FightRules) -> Data:
        order: Data = {
            "initiative": fight.initiative and self.value(fight.initiative),
            "round": [one.name for one in fight.round],
        }
        if fight.rolled_once or fight.by_side:
            rolled, by = "once" if fight.rolled_once else "each_round", "side" if fight.by_side else "fighter"
            order["initiative"] = {"is": order["initiative"], "rolled": rolled, "by": by}
        lists = {key: getattr(fight, key) for key in ("start", "before_round", "before_turn", "after_turn", "together")}
        order |= {key: [one.name for one in actions] for key, actions in lists.items() if actions}
        order |= {key: self.value(one) for key, one in (("target", fight.target), ("down", fight.down)) if one}
        by_hand = {key: [one.name for one in getattr(fight, f"by_hand_{key}")] for key in ("before", "after")}
        order |= {"by_hand": by_hand} if any(by_hand.values()) else {}
        return order | {"out": self.value(fight.out), "limit": fight.limit} | fight.notes.as_written()

    def whole(self, program: Program) -> Data:
        data: Data = {"name": program.name, "about": program.about, "rounding": program.rounding}
        data |= {"fight": self.fight(program.fight)} if program.fight else {}
        return data | {key: self.section(things) for key, things in _sections(program).items()}

    def section(self, things: Names[Any]) -> Data:
        return {name: self.thing(one) for name, one in things.items()}


def _sections(program: Program) -> dict[str, Names[Any]]:
    people = {"actions": program.actions, "sheet": program.sheet.fields, "characters": program.characters}
    data = {"catalogs": program.catalogs, "tables": program.tables, "constants": program.constants}
    people |= {"shared": program.shared.fields} if program.shared.fields else {}
    data |= {"dice": program.dice} if program.dice else {}
    return {**people, **data, "formulas": program.formulas, "types": program.types}  # type: ignore[dict-item]


def without_hidden(data: Data, asked_for: str | None) -> Data:
    """What is asked for by name is shown, hidden or not."""

    def declared(things: Data, keep: str | None = None) -> Data:
        return {name: one for name, one in things.items() if not one.get("hidden") or fold(name) == fold(keep or "")}

    def steps(listed: list[Data]) -> list[Data]:
        return [one | {"steps": steps(one.get("steps", []))} for one in listed if not one.get("hidden")]

    shown = data | {key: declared(data[key], asked_for) for key in ("actions", "sheet", "shared") if key in data}
    for name, action in shown.get("actions", {}).items():
        fields = {key: declared(action[key]) for key in ("inputs", "results")}
        shown["actions"][name] = action | fields | {"steps": steps(action["steps"])}
    return shown


def describe(program: Program, name: str | None = None) -> Data:
    """By section, everything; or only what is called `name`, which may be a section."""
    describer, sections = Describer(), _sections(program)
    bounds = {"balance": as_written(program.tree.get("balance"))} if "balance" in program.tree else {}
    if name is None:
        return describer.whole(program) | bounds
    found: Data = bounds if name.lower() == "balance" else {}
    for key, things in sections.items():
        if key == name.lower():
            found[key] = describer.section(things)
        elif title := things.declared(name):
            found[key] = {title: describer.thing(things[title])}
    for catalog in program.catalogs.values():
        if entry := catalog.members.find(name):
            found.setdefault("entries", {})[entry.name] = describer.values(entry) | {"catalog": catalog.name}
    if name.lower() == "fight" and program.fight:
        found["fight"] = describer.fight(program.fight)
    if not found:
        known = [*(title for things in sections.values() for title in things), *sections]
        known += [title for catalog in program.catalogs.values() for title in catalog.members]
        raise argument_place(name).error(
            "unknown-name", f"`{program.name}` has nothing named `{shortened(name)}`", suggest(name, known)
        )
    return found
