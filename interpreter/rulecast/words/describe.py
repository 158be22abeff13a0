"""What a ruleset holds, as plain data: all that a user needs to know what to type."""

from collections.abc import Mapping, Sequence
from typing import Any

from rulecast.base.names import Names, shortened, suggest
from rulecast.base.problems import RulesError, argument_place
from rulecast.engine.scene.builder import whole_sheet
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_data
from rulecast.language.model.program import (
    ActionRule,
    Character,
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
from rulecast.language.model.values import MISSING, BorneEffect, Notes, Record, Value
from rulecast.phrasing.formulas import flattened
from rulecast.source.nodes import as_written
from rulecast.words.notes import filled_in
from rulecast.words.outline import Item, Outliner
from rulecast.words.terms import effect_outline

_ONLY_IF_ANY = ("groups", "shared", "effects", "dice")
Data = dict[str, Any]


class Describer:
    """A ruleset's parts as data. `diff` has its own way to give values and steps."""

    def __init__(self, program: Program, *, hidden: bool = True) -> None:
        self.program = program
        self.outliner = Outliner(program, hidden=hidden)

    def value(self, value: Value) -> Any:
        if type(value) is tuple:  # nobody bears an effect that a house rule has removed
            value = tuple(one for one in value if not isinstance(one, BorneEffect) or one in self.program.effects)
        return as_data(value)

    def text(self, code: Code) -> str:
        return code.text

    def notes(self, notes: Notes) -> Data:
        return notes.as_written() | ({"about": str(filled_in(self.program, notes.about))} if notes.about else {})

    def steps(self, items: Sequence[Item]) -> list[Any]:
        """Words that a house rule has outdated are left out."""
        steps = []
        for one in items:
            notes = {"name": one.name, **one.notes.as_written(), "about": str(one.words)}
            steps.append({"text": str(flattened(one.rule))} | _if_any(notes | {"steps": self.steps(one.inside)}))
        return steps

    def values(self, record: Record) -> Data:
        return {"values": {name: self.value(one) for name, one in record.values.items()}} | self.notes(record.notes)

    def action(self, action: ActionRule) -> Data:
        data = self.notes(action.notes)
        data |= {"inputs": self.section(action.inputs), "results": self.section(action.results)}
        data |= _if_any({"card": {heading: self.text(one) for heading, one in action.card.items()}})
        return data | {"steps": self.steps(self.outliner.action(action))}

    def effect(self, effect: Effect) -> Data:
        formulas = {"lasts": effect.lasts, "while": effect.holds, "when": effect.when}
        formulas |= {"starts": effect.starts, "ends": effect.ends}
        data = self.notes(effect.notes) | {key: self.value(one) for key, one in formulas.items() if one}
        data |= {"ticks": effect.ticks, "ticks_on": effect.ticks_on} if effect.lasts else {}
        data |= _if_any({"adds": {name: self.value(one) for name, one in effect.adds.items()}})
        item = effect_outline(self.outliner, effect)
        return data | {"text": str(flattened(item.rule)), "steps": self.steps(item.inside)}

    def field(self, field: Field) -> Data:
        data: Data = {"type": str(field.type)}
        if field.default is not MISSING and not field.start and field.can_be_given:
            data["default"] = self.value(field.default)
        parts = {"min": field.low, "max": field.high, "start": field.start, "is": field.derived}
        parts |= {"is": None} if field.lists_effects else {}
        data |= {key: self.value(part) for key, part in parts.items() if part is not None}
        if isinstance(inner := t.innermost(field.type), t.Choice | t.Catalog):
            data["choices"] = list(inner.members)
        return data | ({"expected": True} if field.expected else {}) | self.notes(field.notes)

    def rows(self, table: Table) -> Any:
        return [{"range": row.name, "cells": list(map(self.values, row.cells))} for row in table.rows]

    def thing(self, thing: object) -> Any:
        match thing:
            case Field():
                return self.field(thing)
            case ActionRule():
                return self.action(thing)
            case Effect():
                return self.effect(thing)
            case CharacterGroup():
                return {"members": [one.text for one in thing.members]}
            case t.Catalog():
                entries = {name: self.values(one) for name, one in thing.members.items()}
                return self.notes(thing.notes) | {"fields": self.section(thing.fields), "entries": entries}
            case Table():
                head = {"roll": thing.roll and self.value(thing.roll), "across": thing.headings}
                head |= {"by": thing.by.name} if thing.by else {}
                columns = self.section(thing.columns.fields)
                return self.notes(thing.notes) | head | {"columns": columns, "rows": self.rows(thing)}
            case FormulaRule():
                takes = self.section({one.name: one for one in thing.takes})
                body = {"takes": takes, "returns": str(thing.returns), "is": self.value(thing)}
                return self.notes(thing.notes) | body | ({"reads": self.text(thing.reads)} if thing.reads else {})
            case Constant():
                return {"type": str(thing.type), "value": self.value(thing.value)} | self.notes(thing.notes)
            case Character():
                return self.values(thing.given)
            case SymbolDie():
                return {"faces": list(map(list, thing.die.symbols))} | self.notes(thing.notes)
            case t.Choice():
                return {"choices": list(thing.members)}
            case t.RecordType():
                return {"fields": self.section(thing.fields)}
        raise TypeError(thing)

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
        return order | {"out": self.value(fight.out), "limit": fight.limit} | self.notes(fight.notes)

    def whole(self) -> Data:
        program = self.program
        about = program.about and str(filled_in(program, program.about))
        data: Data = {"name": program.name, "about": about, "rounding": program.rounding}
        data |= {"fight": self.fight(program.fight)} if program.fight else {}
        return data | {key: self.section(things) for key, things in _sections(program).items()}

    def section(self, things: Mapping[str, object]) -> Data:
        shown = (
            (name, one)
            for name, one in things.items()
            if not isinstance(one, Field | ActionRule | Effect) or self.outliner.shows(one)
        )
        return {name: self.thing(one) for name, one in shown}


def _if_any(data: Data) -> Data:
    return {key: part for key, part in data.items() if part}


def _sections(program: Program) -> dict[str, Names[Any]]:
    sections: dict[str, Names[Any]] = {
        "actions": program.actions,
        "sheet": program.sheet.fields,
        "characters": program.characters,
        "groups": program.groups,
        "shared": program.shared.fields,
        "effects": program.effects,
        "catalogs": program.catalogs,
        "tables": program.tables,
        "constants": program.constants,
        "dice": program.dice,
        "formulas": program.formulas,
        "types": program.types,
    }
    return {key: things for key, things in sections.items() if things or key not in _ONLY_IF_ANY}


def _whole_sheet(describer: Describer, name: str) -> Data:
    try:
        values = whole_sheet(describer.program, name)[0]
    except RulesError:  # it lacks a field that has no default
        return {}
    return {field.name: as_data(value) for field, value in values.items() if describer.outliner.shows(field)}


def describe(program: Program, name: str | None = None, *, hidden: bool = True) -> Data:
    """By section, everything; or only what is called `name`, which may be a section, and is shown even if hidden."""
    describer, sections = Describer(program, hidden=hidden), _sections(program)
    bounds = {"balance": as_written(program.tree.get("balance"))} if "balance" in program.tree else {}
    if name is None:
        return describer.whole() | bounds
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
    if len(found.get("characters", ())) == 1 and not hidden:
        found["whole_sheet"] = _whole_sheet(describer, *found["characters"])
    if not found:
        known = [*(title for things in sections.values() for title in things), *sections]
        known += [title for catalog in program.catalogs.values() for title in catalog.members]
        message = f"`{program.name}` has nothing named `{shortened(name)}`"
        raise argument_place(name).error("unknown-name", message, suggest(name, known))
    return found
