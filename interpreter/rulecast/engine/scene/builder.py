"""Builds a scene: its characters, then the given values, then what starts from those."""

import re
from collections.abc import Collection, Iterable, Mapping as AnyMapping, Sequence
from pathlib import Path

from rulecast.base import limits
from rulecast.base.names import closest, fold, shortened, suggest
from rulecast.base.problems import Place, RulesError
from rulecast.engine.scene.effects import change_effects, leave_out_dormant, read_effects, set_counters, work_out_lasts
from rulecast.engine.scene.extras import left_out
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.mention import mention
from rulecast.engine.scene.paths import Paths, parts_of, path_hint, take
from rulecast.engine.scene.roster import Roster
from rulecast.engine.scene.sheet_formulas import bounds, evaluate, read_by_bounds
from rulecast.language.check.literals import derived_fault, range_hint
from rulecast.language.model import types as t
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import SHARED, Action, Field, Formula, Program
from rulecast.language.model.sheets import Scene, Sheet, Subject
from rulecast.language.model.values import BROKEN, MISSING, CharacterId, Map, Marks, Value, characters_in
from rulecast.language.semantics import operators as ops
from rulecast.source.nodes import Node, Scalar

Adjustment = tuple[Value, Value, Given]  # a map's key or None, the amount, and where it was given


class SceneBuilder(Roster):
    def __init__(
        self, program: Program, folder: Path | None, kept: AnyMapping[CharacterId, Sheet] | None = None
    ) -> None:
        super().__init__(program, folder, kept)
        self.outside_bounds: list[tuple[CharacterId, Field]] = []  # among the kept values
        self._adjustments: dict[tuple[CharacterId, str], list[Adjustment]] = {}
        self._moved: set[Subject] = set()  # the fields that were given, or that followed their bounds
        self._actions: list[Action] = []  # that will be run, if that is known
        self._extras: list[Field] = []
        self._paths = Paths(self.scene, self.literals)
        self._deep: list[tuple[Sheet, Field, list[Scalar], Given]] = []  # they wait until the sheets are filled

    def for_action(self, action: Action, given: Iterable[Given], place: Place) -> Scene:
        scene, values = self.scene, self._once_each(given)
        scene.input_marks = tuple(mark for field in action.inputs.values() for mark in field.notes.marks)
        for name, field in sorted(action.inputs.items(), key=lambda pair: pair[1].is_party):
            one = values.pop(fold(name), None)
            step = None if one else values.pop(fold(f"{name}+"), None) or values.pop(fold(f"{name}-"), None)
            if field.is_party and not one:
                defender = scene.inputs.get("defender")
                value: Value = () if field.key == "allies" else (defender or self.blank("enemy", place).who,)
            elif t.innermost(field.type) is t.CHARACTER and not isinstance(t.required(field.type), t.MapType):
                value = self.characters_for(field, one.value if one else None, place)
            elif one:
                value = self.literals.field_value(one.value, field, f"`{name}`")[0]
                scene.given[None, field.key] = one.key
            else:
                value = field.default
                scene.input_marks += field.default_marks
            if step:
                value = ops.held(self._plus(value, self._amount(step, field.type), step), field.low, field.high)
                scene.given[None, field.key] = step.key
            if value is MISSING and not any(closest(other.key.text, [name]) for other in values.values()):
                hint = f"give `{name}=...`: {t.described(field.type)}"
                self.problems.error(place, "missing", f"`{action.name}` needs the input `{name}`", hint)
            scene.inputs[field.key] = value
        for one in values.values():
            owner, _, rest = one.name.partition(".")
            field_of = action.inputs.find(owner) if rest else None
            if field_of and t.innermost(field_of.type) is not t.CHARACTER and not self._names_an_entry(one):
                old = scene.inputs[field_of.key]
                scene.inputs[field_of.key] = self._paths.change(old, field_of, self._rest(one, 1), one)
                continue
            if field_of is None or t.innermost(field_of.type) is not t.CHARACTER:
                people = [name for name, field in action.inputs.items() if t.innermost(field.type) is t.CHARACTER]
                self.constant(one, list(action.inputs), people)
                continue
            key = field_of.key
            if scene.inputs[key] is None:  # a field of an optional character brings that character in
                scene.inputs[key] = self.blank(field_of.name, place).who
                scene.roles[scene.inputs[key]] = field_of.name
            for who in characters_in(scene.inputs[key]):
                self.change(scene.cast[who], one, rest)
        self._add_spares(action, None)
        return self.finish()

    def _add_spares(self, action: Action, filled: Collection[str] | None) -> None:
        """A character whom a default brings in, and a field may keep, must be in the scene from the start."""
        self._actions.append(action)
        given = [rule for _, rule in self.literals.rules if isinstance(rule, Action)]
        for field, may_be_kept in left_out(action, filled, given):
            self._extras += [] if may_be_kept else [field]
            for base in field.default_characters:
                if may_be_kept and base not in self.scene.spares:
                    sheets = [self.blank(base, field.place) for _ in range(limits.SPARES)]
                    self.scene.spares[base] = tuple(sheet.who for sheet in sheets)
                    for sheet in sheets:
                        sheet.is_spare = True
                        if field.default is not MISSING:
                            self.start_from(sheet, Scalar(*field.place[:3], base))

    def _add_extras(self) -> None:
        taken = {fold(who) for who in self.scene.cast}
        for field in dict.fromkeys(self._extras):
            apart = SceneBuilder(self.program, None)
            if SHARED in apart.scene.cast:
                apart.scene.cast[SHARED] = self.scene.cast[SHARED].copy()
            apart.taken, apart.scene.constants, apart.scene.changed = taken, self.scene.constants, self.scene.changed
            try:
                self.scene.extras[field] = (
                    apart.characters_for(field, None, field.place),
                    [one for who, one in apart.finish().cast.items() if not self.program.is_shared(who)],
                )
            except RulesError as error:
                self.scene.extras[field] = error  # it matters only if play can get there
            taken = taken | {fold(who) for who in apart.scene.cast}

    def _once_each(self, given: Iterable[Given]) -> dict[str, Given]:
        values: dict[str, Given] = {}
        for one in given:
            if values.setdefault(fold(one.key.text), one) is not one:
                self.problems.error(one.key.place, "duplicate", f"`{one.key.text}` is given twice", "remove one")
        return values

    def for_fight(
        self,
        sides: list[list[Node]],
        given: Iterable[Given],
        *,
        groups: Sequence[Sequence[str]] = (),
        between: Sequence[Action] = (),
    ) -> tuple[Scene, list[list[CharacterId]]]:
        """`groups` has each fighter's, and `between` the actions to run between fights.

        The scene's inputs are the names that stand for several: groups, and those that copies share.
        """
        nodes = [node for side in sides for node in side]
        names = [fold(mention(one, "fighter", self.program).name) if isinstance(one, Scalar) else "" for one in nodes]
        self.taken = {name for name in names if name and names.count(name) > 1}  # so each copy gets a number
        fighters = [[self.character(node, "fighter") for node in side] for side in sides]
        called: dict[str, list[Sheet]] = {}
        for at, sheet in enumerate(sheet for side in fighters for sheet in side):
            for name in dict.fromkeys([*(groups[at] if groups else ()), names[at] or fold(sheet.who), fold(sheet.who)]):
                called.setdefault(name, []).append(sheet)
        self.problems.raise_errors()
        own = {fold(who) for who in self.scene.cast}
        self.scene.inputs = {name: tuple(one.who for one in many) for name, many in called.items() if name not in own}
        # What is given for fewer is laid over what is given for more, and for a fighter over a group.
        widest = {name: at for at, name in enumerate(sorted(called, key=lambda name: -len(called[name])))}
        for one in sorted(
            self._once_each(given).values(), key=lambda one: widest.get(fold(one.name.partition(".")[0]), len(widest))
        ):
            owner, _, rest = one.name.partition(".")
            if not rest or fold(owner) not in called:
                self.constant(one, [], sorted(called, key=lambda name: name not in names))
            for sheet in called.get(fold(owner), []) if rest else []:
                self.change(sheet, one, rest)
        for action in [*self.program.fight.actions, *between] if self.program.fight else ():
            self._add_spares(action, ("attacker", "defender"))
        for action in self.program.all_actions[len(self.program.actions) :]:
            self._add_spares(action, ("bearer", "giver"))
            self._actions.remove(action)  # it is run only if its effect comes into play
        self.scene.sides = [[sheet.who for sheet in side] for side in fighters]
        return self.finish(), self.scene.sides

    def _rest(self, given: Given, used: int) -> list[Scalar]:
        self.problems.raise_errors()  # the path may lead through what could not be read
        return parts_of(given.key)[used:]

    def _names_an_entry(self, given: Given) -> bool:
        owner, *rest = parts_of(given.key)
        catalog = self.program.catalogs.find(owner.text)
        return catalog is not None and take(rest, catalog.members.find)[0] is not None

    def constant(self, given: Given, inputs: list[str], owners: list[str]) -> None:
        name = given.name
        if constant := self.program.constants.find(name):
            if given.sign:
                old = self.scene.constants.get(constant.name, constant.value)
                value = self._plus(old, self._amount(given, constant.type), given)
            else:
                value = self.literals.marked(given.value, constant.type, f"`{constant.name}`")[0]
            self.scene.constants[constant.name] = value
            self.scene.given[None, fold(constant.name)] = given.key
            self.scene.homes[given.key] = ("constants", constant.name, "value"), source_parts(value)
            return None
        program, (owner, _, rest) = self.program, name.partition(".")
        if rest and program.is_shared(fold(owner)):
            return self.change(self.scene.cast[SHARED], given, rest)
        if rest and (catalog := program.catalogs.find(owner)):
            return self._paths.change_catalog(catalog, self._rest(given, 1), given)
        if rest and (table := program.tables.find(owner)):
            return self._paths.change_table(table, self._rest(given, 1), given)
        if constant := program.constants.find(owner):
            old, home = self.scene.constants.get(constant.name, constant.value), ("constants", constant.name, "value")
            declared = Field(constant.name, constant.type, constant.place)
            self.scene.constants[constant.name] = self._paths.change(old, declared, self._rest(given, 1), given, home)
            return None
        if rest and (who := next((one for one in self.scene.cast if fold(one) == fold(owner)), None)):
            return self.change(self.scene.cast[who], given, rest)
        if rest:
            message = f"there is no character, catalog or table `{shortened(owner)}` here"
            hint = path_hint(program, owner, rest, owners)
        elif field := self.program.shared.fields.declared(name):
            message, hint = f"`{field}` is a shared field", f"write `shared.{field}=...`"
        elif (field := self.program.sheet.fields.declared(name)) and owners:
            message, hint = f"`{field}` is a field of a character", f"say whose it is: `{owners[0]}.{field}=...`"
        else:
            message = f"there is no {'input or ' if inputs else ''}constant `{shortened(name)}`"
            hint = suggest(name, [*inputs, *self.program.constants], "remove it")
        return self.problems.error(given.key.place, "unknown-name", message, hint)

    def _amount(self, given: Given, type: t.Type) -> Value:
        """What a `+=` or a `-=` adds."""
        if t.required(type) not in (t.INT, t.NUMBER):
            message = f"`{given.name}` is {t.described(type)}, and only a number can be added to"
            return self.literals.error(given.key, "type", message, f"give it whole: `{given.name}=...`")
        amount = self.literals.read(given.value, t.required(type), "the amount")
        return amount if amount is BROKEN else given.sign * amount

    def _plus(self, old: Value, amount: Value, given: Given) -> Value:
        if amount is not BROKEN and (old is None or old is MISSING):
            message = f"`{given.name}` has no value to add to"
            self.problems.error(given.key.place, "none-value", message, f"give it whole: `{given.name}=...`")
        return None if amount is BROKEN or old is None or old is MISSING else old + amount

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
                self.given[sheet.who, field.name] = given.value.place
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
        if not (self.kept is not None and sheet.named):  # what is stored need not be read
            self.scene.given[sheet.who, field.name] = given.key
        if given.sign:
            self._adjustments.setdefault((sheet.who, field.name), []).append((at, self._amount(given, type), given))
            return None
        if key:
            old = sheet.values.get(field.name, field.default)
            item = self.literals.marked(given.value, type, f"`{path}`")[0]
            value = Map({**(old.values if isinstance(old, Map) else {}), at: item})
        else:
            value = self.literals.field_value(given.value, field, f"`{field.name}`")[0]
        if self.kept is not None and isinstance(given.value, Scalar) and re.fullmatch(r"\+\d+", given.value.text):
            amount = given.value.text[1:]
            message = f"this sets `{given.name}` to {amount}"
            self.problems.note(given.value.place, "bad-value", message, f"to add to it, write `{given.name}+={amount}`")
        sheet.values[field.name], sheet.marks[field.name] = value, ()
        self.given[sheet.who, field.name] = given.value.place
        self._moved.add((sheet.who, field.name))
        if sheet.who in self.program.characters:
            self.scene.homes[given.key] = ("characters", sheet.who, field.name), source_parts(value)
        return None

    def finish(self) -> Scene:
        scene = self.scene
        done: dict[CharacterId, dict[str, int]] = {}
        while waiting := [sheet for sheet in scene.cast.values() if sheet.who not in done]:
            for sheet in waiting:
                done[sheet.who] = set_counters(self.program, sheet)
                self.add_defaults(sheet)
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
            if field.start or (has_bounds and self.kept) or Formula in (type(field.low), type(field.high)):
                for sheet in scene.cast.values():
                    if self.program.fields_of(sheet.who).get(field.name) is field:
                        self._settle(sheet, field)
            for who, name in self._adjustments:
                if self.program.fields_of(who)[name] is field:
                    self._adjust(scene.cast[who], field)
        self.problems.raise_errors()
        for who, least in done.items():
            work_out_lasts(scene, scene.cast[who], least)
        for who, name in self.given:
            if self.program.fields_of(who)[name].lists_effects:
                self._note_effects_given(scene.cast[who])
                continue
            old = self.kept[who].values.get(name, MISSING) if self.kept and who in self.kept else MISSING
            if old is not MISSING and old != scene.cast[who].values[name]:
                scene.adjusted[who, name] = old
        self._add_extras()
        scene.notes = self.problems.sorted()
        for sheet in scene.cast.values():
            sheet.values = {
                name: sheet.values[name] for name in self.program.fields_of(sheet.who) if name in sheet.values
            }
        if self.program.effects:
            leave_out_dormant(scene, self._actions or self.program.actions.values(), steady=self.kept is not None)
        return scene

    def _note_effects_given(self, sheet: Sheet) -> None:
        if self.kept and sheet.who in self.kept:
            set_counters(self.program, before := self.kept[sheet.who].copy())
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
                sheet.values[field.name], self.given[sheet.who, field.name] = done[old], given.value.place
                self._moved.add((sheet.who, field.name))

    def _adjust(self, sheet: Sheet, field: Field) -> None:
        old = value = sheet.values[field.name]
        for key, amount, given in self._adjustments[sheet.who, field.name]:
            if key is None:
                value = ops.held(self._plus(value, amount, given), *bounds(self.scene, sheet.who, field))
            else:
                items = value.values if value else {}
                value = Map({**items, key: self._plus(items.get(key, 0), amount, given)})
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
            if self.kept and sheet.who in self.kept:
                self.scene.adjusted[subject] = old

    def _settle(self, sheet: Sheet, field: Field) -> None:
        name = field.name
        place = self.given.get((sheet.who, name))
        if name in sheet.values:
            self._follow(sheet, field)
        if place is None and self.kept and name in self.kept.get(sheet.who, Sheet(sheet.who, named=False)).values:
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


def whole_sheet(program: Program, name: str) -> tuple[dict[Field, Value], dict[str, Marks]]:
    """Of a ready-made character, with the fields that are worked out; and what each rests on."""
    builder = SceneBuilder(program, None)
    sheet = builder.character(Scalar(*program.characters[name].place[:3], name), name)
    scene, fields = builder.finish(), program.sheet.fields.values()
    values = (evaluate(scene, one.derived, sheet.who)[0] if one.derived else sheet.values[one.name] for one in fields)
    return dict(zip(fields, values, strict=True)), sheet.marks
