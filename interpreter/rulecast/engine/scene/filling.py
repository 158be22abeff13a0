"""Fills in the sheets of a scene, from the values that were given for them."""

import re
from collections.abc import Callable
from functools import partial

from rulecast.base.names import shortened, suggest
from rulecast.engine.scene.effects import change_effects, read_effects, set_counters, work_out_lasts
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.paths import Path, ValuesByPath, added, parts_of
from rulecast.engine.scene.roster import Roster
from rulecast.engine.scene.sheet_formulas import bounds, evaluate, noting_reads
from rulecast.engine.scene.stored import StoredSheets
from rulecast.language.check.literals import derived_fault, range_hint
from rulecast.language.model import types as t
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import Field
from rulecast.language.model.sheets import Sheet, Subject
from rulecast.language.model.values import BROKEN, MISSING, CharacterId, Map, Value
from rulecast.language.semantics.operators import held
from rulecast.source.nodes import Scalar


def _is_one_key(field: Field, path: Path) -> bool:
    """A key may hold dots, if what is under it has no parts."""
    type = t.required(field.type)
    return isinstance(type, t.MapType) and not (
        path[1:] and isinstance(t.required(type.item), t.MapType | t.RecordType)
    )


class SheetFiller:
    def __init__(self, roster: Roster, paths: ValuesByPath) -> None:
        self._roster, self._paths, self._stored = roster, paths, roster.stored or {}
        self.program, self.scene = roster.program, roster.scene
        self.problems, self.literals = roster.problems, roster.literals
        self._later: dict[Field, list[Callable[[], None]]] = {}  # they wait until the field has started
        self._deep: dict[Given, list[tuple[Sheet, Field, Path]]] = {}  # they wait until the sheets have their defaults
        # The fields that were given, or that followed from those; each as it was, if it was added to.
        self._moved: dict[tuple[CharacterId, str], Value] = {}

    def change(self, sheet: Sheet, given: Given) -> None:
        """Its name is the character's, the field's, and perhaps a path in that."""
        _, name, *path = parts_of(given.key)
        fields, key = self.program.fields_of(sheet.who), ".".join(part.text for part in path)
        if (field := fields.find(name.text)) is None:
            known = [one.name for one in fields.values() if one.name.count(".") == bool(one.effect)]  # `effects.prone`
            hint = suggest(name.text, known, "this ruleset has no sheet")
            self.problems.error(name.place, "unknown-name", f"`{shortened(name.text)}` is not on the sheet", hint)
        elif field.lists_effects:
            if (effects := read_effects(self.literals, given, key)) is not BROKEN:
                change_effects(self.program, sheet, effects, 1 if key else given.sign, anew=bool(key))
                self._moved |= {(sheet.who, one.name): MISSING for one in self.program.counters}
        elif field.derived:
            self.problems.error(name.place, "read-only", *derived_fault(field))
        elif key and not _is_one_key(field, path):
            self._deep.setdefault(given, []).append((sheet, field, path))
        else:
            self._give(sheet, field, path[0].reworded(key) if key else None, given)

    def _give(self, sheet: Sheet, field: Field, key: Scalar | None, given: Given) -> None:
        type, at = t.required(field.type), None
        if key and isinstance(type, t.MapType):
            at, type = self.literals.read(key, type.key, "a key"), type.item
        if self._roster.stored is None or not sheet.named:  # what is stored need not be read
            self.scene.given[sheet.who, field.name] = given.key
        if given.sign:
            added(self.literals, 0, type, given)  # so that a slip in it is reported with the others
            self._later.setdefault(field, []).append(partial(self._add, sheet, field, at, type, given))
        elif key is None:
            self._set(sheet, field, None, self.literals.field_value(given.value, field, f"`{field.name}`")[0], given)
        else:
            item = self.literals.marked(given.value, type, f"`{field.name}.{key.text}`")[0]
            if field.start and field.name not in sheet.values:
                self._later.setdefault(field, []).append(partial(self._set, sheet, field, at, item, given))
            else:
                self._set(sheet, field, at, item, given)

    def _add(self, sheet: Sheet, field: Field, key: Value, type: t.Type, given: Given) -> None:
        old = sheet.values[field.name]
        if key is None:
            sheet.values[field.name] = held(
                added(self.literals, old, type, given), *bounds(self.scene, sheet.who, field)
            )
        else:
            items = old.values if old else {}
            sheet.values[field.name] = Map({**items, key: added(self.literals, items.get(key, 0), type, given)})
        if self._moved.get((sheet.who, field.name), MISSING) is MISSING:
            self._moved[sheet.who, field.name] = old

    def _set(self, sheet: Sheet, field: Field, key: Value, value: Value, given: Given) -> None:
        if key is not None:
            old = sheet.values.get(field.name, field.default)
            value = Map({**(old.values if isinstance(old, Map) else {}), key: value})
        self._put(sheet, field, value, given)
        sheet.marks[field.name] = ()
        if sheet.who in self.program.characters:
            self.scene.homes[given.key] = ("characters", sheet.who, field.name), source_parts(value)
        signed = isinstance(given.value, Scalar) and re.fullmatch(r"\+(\d+)", given.value.text)
        if signed and self._roster.stored is not None:
            hint = f"to add to it, write `{given.name}+={signed[1]}`"
            self.problems.note(given.value.place, "bad-value", f"this sets `{given.name}` to {signed[1]}", hint)

    def _put(self, sheet: Sheet, field: Field, value: Value, given: Given) -> None:
        sheet.values[field.name] = value
        self._roster.given[sheet.who, field.name] = given.value.place
        self._moved.setdefault((sheet.who, field.name), MISSING)

    def fill(self) -> None:
        """Defaults, then what starts from the other fields, then what is added to them; all within bounds."""
        scene = self.scene
        untimed: dict[CharacterId, dict[str, Value]] = {}
        while waiting := [sheet for sheet in scene.cast.values() if sheet.who not in untimed]:
            for sheet in waiting:
                untimed[sheet.who] = set_counters(self.program, sheet)
                self._roster.add_defaults(sheet)
        for given in self._deep:
            self._change_deep(given)
        scene.rules = self.literals.rules
        if self.literals.formulas:
            from rulecast.language.check.formulas import Formulas

            with t.flows_kept_apart() as scene.flows:
                for formula in self.literals.formulas:
                    Formulas(self.program, self.problems).finish(formula)
        self.problems.raise_errors()
        for field in self.program.start_order:
            for sheet in scene.cast.values() if field.start or (field.low, field.high) != (None, None) else ():
                if self.program.fields_of(sheet.who).get(field.name) is field and not field.derived:
                    self._settle(sheet, field)
            for change in self._later.get(field, ()):
                change()
                self.problems.raise_errors()
        self.problems.raise_errors()
        for who, effects in untimed.items():
            work_out_lasts(scene, scene.cast[who], effects)
        self._note_adjustments()

    def _change_deep(self, given: Given) -> None:
        done: dict[Value, Value] = {}  # copies of one fighter hold the same entry, which must change only once
        for sheet, field, path in self._deep[given]:
            if (old := sheet.values.get(field.name, MISSING)) is MISSING:
                message = f"`{field.name}` starts from a formula, so no part of it can be given"
                raise given.key.place.error("read-only", message, "give it whole, or start the path at its catalog")
            if old not in done:
                home = ("characters", sheet.who, field.name) if sheet.who in self.program.characters else ()
                done[old] = self._paths.change(old, field, path, given, home)
            if done[old] != old:
                self._put(sheet, field, done[old], given)

    def _any_moved(self, read: set[Subject]) -> bool:
        return any(who is None or (who, name) in self._moved for who, name in read)

    def _settle(self, sheet: Sheet, field: Field) -> None:
        """Start it. A value that the character came with goes along with a bound that has moved."""
        scene, who, name = self.scene, sheet.who, field.name
        if name not in sheet.values and field.start:
            with noting_reads(scene) as read:
                sheet.values[name], sheet.marks[name] = evaluate(scene, field.start, who)
            if self._any_moved(read):
                self._moved[who, name] = MISSING
        with noting_reads(scene) as read:
            low, high = bounds(scene, who, field)
        value, place = sheet.values[name], self._roster.given.get((who, name))
        if (within := held(value, low, high)) == value:
            return
        # A hand may have changed the file, or the rules. If it changed what play can, this follows as it would in play.
        is_stored = place is None and who in self._stored and name in self._stored[who].values
        is_edited = is_stored and any(one in self.program.changing for _, one in read)
        if (who, name) not in self._moved and (is_edited or self._any_moved(read)):
            self._moved[who, name] = MISSING
        elif is_stored and isinstance(self._stored, StoredSheets):
            self._stored.warn_of_bounds(who, field, range_hint(low, high))
            return
        elif place:
            self.problems.error(place, "out-of-range", f"`{name}` of `{who}` cannot be {value}", range_hint(low, high))
        sheet.values[name] = within

    def _note_adjustments(self) -> None:
        """What is stored is told as changed however it was given. Any other is only if it was added to."""
        stored = {who: self._stored[who].copy() for who in {who for who, _ in self._moved} if who in self._stored}
        for sheet in stored.values():
            set_counters(self.program, sheet)
        for (who, name), old in self._moved.items():
            if who in stored:
                field = self.program.fields_of(who)[name]
                old = stored[who].values.get(name, field.default if field.effect else old)
            if old is not MISSING and old != self.scene.cast[who].values[name]:
                self.scene.adjusted[who, name] = old
