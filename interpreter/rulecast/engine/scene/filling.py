"""Fills in the sheets of a scene, from the values that were given for them."""

import re

from rulecast.base.names import shortened, suggest
from rulecast.base.problems import Problems
from rulecast.engine.scene.effects import change_effects, read_effects, set_counters, work_out_lasts
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.paths import Paths, parts_of
from rulecast.engine.scene.roster import Roster
from rulecast.engine.scene.sheet_formulas import bounds, evaluate, read_by_bounds
from rulecast.language.check.literals import Literals, derived_fault, range_hint
from rulecast.language.model import types as t
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import Field, FormulaRule
from rulecast.language.model.sheets import Sheet, Subject
from rulecast.language.model.values import BROKEN, MISSING, CharacterId, Map, Value
from rulecast.language.semantics import operators as ops
from rulecast.source.nodes import Scalar

Adjustment = tuple[Value, Value, Given]  # a map's key or None, the amount, and where it was given


def amount_of(literals: Literals, given: Given, type: t.Type) -> Value:
    """What a `+=` or a `-=` adds."""
    if t.required(type) not in (t.INT, t.NUMBER):
        message = f"`{given.name}` is {t.described(type)}, and only a number can be added to"
        return literals.error(given.key, "type", message, f"give it whole: `{given.name}=...`")
    amount = literals.read(given.value, t.required(type), "the amount")
    return amount if amount is BROKEN else given.sign * amount


def plus(problems: Problems, old: Value, amount: Value, given: Given) -> Value:
    if amount is not BROKEN and (old is None or old is MISSING):
        message = f"`{given.name}` has no value to add to"
        problems.error(given.key.place, "none-value", message, f"give it whole: `{given.name}=...`")
    return None if amount is BROKEN or old is None or old is MISSING else old + amount


class SheetFiller:
    def __init__(self, roster: Roster, paths: Paths) -> None:
        self._roster, self._paths = roster, paths
        self.program, self.scene = roster.program, roster.scene
        self.problems, self.literals = roster.problems, roster.literals
        self.outside_bounds: list[tuple[CharacterId, Field]] = []  # among the stored values
        self._adjustments: dict[tuple[CharacterId, str], list[Adjustment]] = {}
        self._moved: set[Subject] = set()  # the fields that were given, or that followed their bounds
        self._deep: list[tuple[Sheet, Field, list[Scalar], Given]] = []  # they wait until the sheets are filled

    def change(self, sheet: Sheet, given: Given, path: str) -> None:
        name, _, key = path.partition(".")
        start = len(given.name) - len(path)
        field, key_place = self.program.fields_of(sheet.who).find(name), given.key.place
        place = key_place._replace(column=key_place.column + given.key.quoted + start, width=len(name))
        if field is None:
            fields = self.program.fields_of(sheet.who).values()
            known = [one.name for one in fields if one.name.count(".") == bool(one.effect)]  # such as `effects.prone`
            hint = suggest(name, known, "this ruleset has no sheet")
            return self.problems.error(place, "unknown-name", f"`{shortened(name)}` is not on the sheet", hint)
        if field.lists_effects:
            if (effects := read_effects(self.literals, given, key)) is not BROKEN:
                change_effects(self.program, sheet, effects, 1 if key else given.sign, anew=bool(key))
                self._roster.given[sheet.who, field.name] = given.value.place
                self._moved |= {(sheet.who, one.name) for one in self.program.counters}
            return None
        if field.derived:
            return self.problems.error(place, "read-only", *derived_fault(field))
        type, at = t.required(field.type), None
        is_flat = isinstance(type, t.MapType) and not isinstance(t.required(type.item), t.MapType | t.RecordType)
        if key and not is_flat and (not isinstance(type, t.MapType) or "." in key):
            return self._deep.append((sheet, field, parts_of(given.key)[2:], given))
        if key and isinstance(type, t.MapType):
            written = Scalar(place.source, place.line, place.column + len(name) + 1, key)
            at, type = self.literals.read(written, type.key, "a key"), type.item
        if not (self._roster.stored is not None and sheet.named):  # what is stored need not be read
            self.scene.given[sheet.who, field.name] = given.key
        if given.sign:
            self._adjustments.setdefault((sheet.who, field.name), []).append(
                (at, amount_of(self.literals, given, type), given)
            )
            return None
        if key:
            old = sheet.values.get(field.name, field.default)
            item = self.literals.marked(given.value, type, f"`{path}`")[0]
            value = Map({**(old.values if isinstance(old, Map) else {}), at: item})
        else:
            value = self.literals.field_value(given.value, field, f"`{field.name}`")[0]
        signed = isinstance(given.value, Scalar) and re.fullmatch(r"\+(\d+)", given.value.text)
        if signed and self._roster.stored is not None:
            amount = signed[1]
            message = f"this sets `{given.name}` to {amount}"
            self.problems.note(given.value.place, "bad-value", message, f"to add to it, write `{given.name}+={amount}`")
        sheet.values[field.name], sheet.marks[field.name] = value, ()
        self._roster.given[sheet.who, field.name] = given.value.place
        self._moved.add((sheet.who, field.name))
        if sheet.who in self.program.characters:
            self.scene.homes[given.key] = ("characters", sheet.who, field.name), source_parts(value)
        return None

    def fill(self) -> None:
        """Defaults, then what starts from the other fields, then what is added to them; all within bounds."""
        scene = self.scene
        done: dict[CharacterId, dict[str, Value]] = {}
        while waiting := [sheet for sheet in scene.cast.values() if sheet.who not in done]:
            for sheet in waiting:
                done[sheet.who] = set_counters(self.program, sheet)
                self._roster.add_defaults(sheet)
        for given in dict.fromkeys(given for *_, given in self._deep):
            self._change_deep(given)
        scene.rules = self.literals.rules
        if self.literals.formulas:
            from rulecast.language.check.formulas import Formulas

            with t.flows_kept_apart() as scene.flows:
                for formula in self.literals.formulas:
                    Formulas(self.program, self.problems).finish(formula)
        self.problems.raise_errors()
        for field in self.program.start_order:
            has_bounds = field.low is not None or field.high is not None
            if (
                field.start
                or (has_bounds and self._roster.stored)
                or FormulaRule in (type(field.low), type(field.high))
            ):
                for sheet in scene.cast.values():
                    if self.program.fields_of(sheet.who).get(field.name) is field:
                        self._settle(sheet, field)
            for who, name in self._adjustments:
                if self.program.fields_of(who)[name] is field:
                    self._adjust(scene.cast[who], field)
        self.problems.raise_errors()
        for who, untimed in done.items():
            work_out_lasts(scene, scene.cast[who], untimed)
        for who, name in self._roster.given:
            if self.program.fields_of(who)[name].lists_effects:
                self._note_effects_given(scene.cast[who])
                continue
            old = self._stored_values(who).get(name, MISSING)
            if old is not MISSING and old != scene.cast[who].values[name]:
                scene.adjusted[who, name] = old

    def _stored_values(self, who: CharacterId) -> dict[str, Value]:
        stored = self._roster.stored or {}
        return stored[who].values if who in stored else {}

    def _note_effects_given(self, sheet: Sheet) -> None:
        if self._roster.stored and sheet.who in self._roster.stored:
            set_counters(self.program, before := self._roster.stored[sheet.who].copy())
            for one in self.program.counters:
                if (old := before.values.get(one.name, one.default)) != sheet.values[one.name]:
                    self.scene.adjusted[sheet.who, one.name] = old

    def _change_deep(self, given: Given) -> None:
        self.problems.raise_errors()
        done: dict[Value, Value] = {}  # copies of one fighter hold the same entry, which must change only once
        for sheet, field, path, _ in (one for one in self._deep if one[3] is given):
            if (old := sheet.values.get(field.name, MISSING)) is MISSING:
                message = f"`{field.name}` starts from a formula, so no part of it can be given"
                raise given.key.place.error("read-only", message, "give it whole, or start the path at its catalog")
            if old not in done:
                home = ("characters", sheet.who, field.name) if sheet.who in self.program.characters else ()
                done[old] = self._paths.change(old, field, path, given, home)
            if done[old] != old:
                sheet.values[field.name], self._roster.given[sheet.who, field.name] = done[old], given.value.place
                self._moved.add((sheet.who, field.name))

    def _adjust(self, sheet: Sheet, field: Field) -> None:
        old = value = sheet.values[field.name]
        for key, amount, given in self._adjustments[sheet.who, field.name]:
            if key is None:
                value = ops.held(plus(self.problems, value, amount, given), *bounds(self.scene, sheet.who, field))
            else:
                items = value.values if value else {}
                value = Map({**items, key: plus(self.problems, items.get(key, 0), amount, given)})
        self.problems.raise_errors()
        sheet.values[field.name] = value
        if value != old:
            self.scene.adjusted.setdefault((sheet.who, field.name), old)
            self._moved.add((sheet.who, field.name))

    def _follow(self, sheet: Sheet, field: Field) -> None:
        """A value that the character came with goes along with a bound that a given value has moved."""
        subject, old = (sheet.who, field.name), sheet.values[field.name]
        if subject in self._moved or (new := ops.held(old, *bounds(self.scene, sheet.who, field))) == old:
            return
        if any(one in self._moved or one[0] is None for one in read_by_bounds(self.scene, sheet.who, field)):
            sheet.values[field.name] = new
            self._moved.add(subject)
            if self._roster.stored and sheet.who in self._roster.stored:
                self.scene.adjusted[subject] = old

    def _settle(self, sheet: Sheet, field: Field) -> None:
        name = field.name
        place = self._roster.given.get((sheet.who, name))
        if name in sheet.values:
            self._follow(sheet, field)
        if place is None and name in self._stored_values(sheet.who):
            # A hand may have changed the file, or the rules.
            if ops.held(sheet.values[name], *bounds(self.scene, sheet.who, field)) != sheet.values[name]:
                self.outside_bounds.append((sheet.who, field))
            return
        if name not in sheet.values and field.start:
            sheet.values[name], sheet.marks[name] = evaluate(self.scene, field.start, sheet.who)
        value, (low, high) = sheet.values[name], bounds(self.scene, sheet.who, field)
        sheet.values[name] = ops.held(value, low, high)
        if place and value is not BROKEN and sheet.values[name] != value:
            self.problems.error(
                place, "out-of-range", f"`{name}` of `{sheet.who}` cannot be {value}", range_hint(low, high)
            )
