"""Builds a scene: its characters, then the given values, then what starts from those."""

from collections.abc import Collection, Iterable, Mapping as AnyMapping, Sequence
from pathlib import Path

from rulecast.base import limits
from rulecast.base.names import closest, fold, spelled_in
from rulecast.base.problems import Place, RulesError
from rulecast.engine.scene.effects import leave_out_dormant
from rulecast.engine.scene.extras import left_out
from rulecast.engine.scene.filling import SheetFiller
from rulecast.engine.scene.given import Given, scalar
from rulecast.engine.scene.paths import ValuesByPath, added, parts_of, take, unknown_path_error
from rulecast.engine.scene.roster import Roster
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.engine.scene.sides import mention
from rulecast.engine.scene.stored import StoredSheets
from rulecast.language.model import types as t
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import SHARED, ActionRule, Constant, Field, Program
from rulecast.language.model.sheets import Extra, Scene, Sheet
from rulecast.language.model.values import MISSING, CharacterId, Marks, Value, characters_in
from rulecast.language.semantics.operators import held
from rulecast.source.nodes import Node, Scalar


class SceneBuilder:
    def __init__(
        self, program: Program, folder: Path | None, stored: AnyMapping[CharacterId, Sheet] | None = None
    ) -> None:
        self.roster = roster = Roster(program, folder, stored)
        self.program, self.scene = roster.program, roster.scene
        self.problems, self.literals = roster.problems, roster.literals
        self.onlookers: Sequence[CharacterId] = ()  # whom the rules can see, though nothing names them
        self.is_strict = True  # or else a stored value that the rules no longer know is passed over
        self._file = stored if isinstance(stored, StoredSheets) else None
        self._paths = ValuesByPath(self.scene, self.literals)
        self.sheets = SheetFiller(roster, self._paths)
        self._actions: list[ActionRule] = []  # that will be run, if that is known
        self._extras: list[Field] = []

    def for_action(self, action: ActionRule, given: Iterable[Given], place: Place) -> Scene:
        values = self._once_each(given)
        self.scene.input_marks = tuple(mark for field in action.inputs.values() for mark in field.notes.marks)
        for field in sorted(action.inputs.values(), key=lambda one: one.is_party):
            value = self.scene.inputs[field.key] = self._input(field, values, place)
            if value is MISSING and not any(closest(other.key.text, [field.name]) for other in values.values()):
                hint = f"give `{field.name}=...`: {t.described(field.type)}"
                self.problems.error(place, "missing", f"`{action.name}` needs the input `{field.name}`", hint)
        for one in values.values():
            self._give_for_action(action, one, place)
        self._add_spares(action, self.scene.inputs)
        return self.finish()

    def _input(self, field: Field, values: dict[str, Given], place: Place) -> Value:
        """It takes what it uses out of `values`."""
        scene, whole = self.scene, values.pop(field.key, None)
        if field.is_party and not whole:
            enemy = field.key == "enemies" and (scene.inputs.get("defender") or self.roster.blank("enemy", place).who)
            value: Value = (enemy,) if enemy else ()
        elif field.holds_characters and not isinstance(t.required(field.type), t.MapType):
            value = self.roster.characters_for(field, whole.value if whole else None, place)
        elif whole:
            value = self.literals.field_value(whole.value, field, f"`{field.name}`")[0]
            scene.given[None, field.key] = whole.key
        else:
            value = field.default
            scene.input_marks += field.default_marks
        if not whole and (step := values.pop(fold(f"{field.name}+"), None) or values.pop(fold(f"{field.name}-"), None)):
            scene.given[None, field.key] = step.key
            return held(added(self.literals, value, field.type, step), field.low, field.high)
        return value

    def _give_for_action(self, action: ActionRule, given: Given, place: Place) -> None:
        scene, (owner, *path) = self.scene, parts_of(given.key)
        field, catalog = action.inputs.find(owner.text) if path else None, self.program.catalogs.find(owner.text)
        if field and field.holds_characters:
            if scene.inputs[field.key] is None:  # a field of an optional character brings that character in
                who = scene.inputs[field.key] = self.roster.blank(field.name, place).who
                scene.roles[who] = field.name
            for who in characters_in(scene.inputs[field.key]):
                self.sheets.change(scene.cast[who], given)
        elif field and not (catalog and take(path, catalog.members.find)[0]):
            scene.inputs[field.key] = self._paths.change(scene.inputs[field.key], field, path, given)
        else:
            people = [name for name, one in action.inputs.items() if one.holds_characters]
            self._give_by_name(given, list(action.inputs), people)

    def _add_spares(self, action: ActionRule, filled: Collection[str]) -> None:
        """A character whom a default brings in, and a field may keep, must be in the scene from the start."""
        self._actions.append(action)
        given = [rule for _, rule in self.literals.rules if isinstance(rule, ActionRule)]
        for field, may_last in left_out(action, filled, given):
            self._extras += [] if may_last else [field]
            for base in field.default_characters:
                if may_last and base not in self.scene.spares:
                    sheets = [self.roster.blank(base, field.place) for _ in range(limits.SPARES)]
                    self.scene.spares[base] = tuple(sheet.who for sheet in sheets)
                    for sheet in sheets:
                        sheet.is_spare = True
                        if field.default is not MISSING:
                            self.roster.start_from(sheet, Scalar.at(field.place, base))

    def _add_extras(self) -> None:
        taken = {fold(who) for who in self.scene.cast}
        for field in dict.fromkeys(self._extras):
            apart = SceneBuilder(self.program, None)
            if SHARED in apart.scene.cast:
                apart.scene.cast[SHARED] = self.scene.cast[SHARED].copy()
            apart.roster.taken = taken
            apart.scene.constants, apart.scene.changed = self.scene.constants, self.scene.changed
            try:
                value = apart.roster.characters_for(field, None, field.place)
                sheets = [one for who, one in apart.finish().cast.items() if not self.program.is_shared(who)]
                self.scene.extras[field] = Extra(value, sheets)
            except RulesError as error:
                self.scene.extras[field] = Extra(error=error)  # it matters only if play can get there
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
        between: Sequence[ActionRule] = (),
    ) -> tuple[Scene, list[list[CharacterId]]]:
        """`groups` has each fighter's, and `between` the actions to run between fights.

        The scene's inputs are the names that stand for several: groups, and those that copies share.
        """
        nodes = [node for side in sides for node in side]
        names = [fold(mention(one, "fighter", self.program).name) if isinstance(one, Scalar) else "" for one in nodes]
        self.roster.taken = {name for name in names if name and names.count(name) > 1}  # so each copy gets a number
        fighters = [[self.roster.character(node, "fighter") for node in side] for side in sides]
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
                self._give_by_name(one, [], sorted(called, key=lambda name: name not in names))
            for sheet in called.get(fold(owner), []) if rest else []:
                self.sheets.change(sheet, one)
        for action in [*self.program.fight.actions, *between] if self.program.fight else ():
            self._add_spares(action, ("attacker", "defender"))
        for action in self.program.all_actions[len(self.program.actions) :]:
            self._add_spares(action, ("bearer", "giver"))
            self._actions.remove(action)  # it is run only if its effect comes into play
        self.scene.sides = [[sheet.who for sheet in side] for side in fighters]
        return self.finish(), self.scene.sides

    def _give_by_name(self, given: Given, inputs: list[str], owners: list[str]) -> None:
        """`inputs` and `owners` are for a hint."""
        program, (owner, *path) = self.program, parts_of(given.key)
        if constant := program.constants.find(given.name):
            self._give_constant(constant, [], given)
        elif path and program.is_shared(fold(owner.text)):
            self.sheets.change(self.scene.cast[SHARED], given)
        elif path and (catalog := program.catalogs.find(owner.text)):
            self._paths.change_catalog(catalog, path, given)
        elif path and (table := program.tables.find(owner.text)):
            self._paths.change_table(table, path, given)
        elif constant := program.constants.find(owner.text):
            self._give_constant(constant, path, given)
        elif path and (who := spelled_in(self.scene.cast, owner.text)):
            self.sheets.change(self.scene.cast[who], given)
        else:
            self.problems.add(*unknown_path_error(program, given.key, inputs, owners).problems)

    def _give_constant(self, constant: Constant, path: list[Scalar], given: Given) -> None:
        scene, name = self.scene, constant.name
        old, home = scene.constants.get(name, constant.value), ("constants", name, "value")
        if path:
            scene.constants[name] = self._paths.change(
                old, Field(name, constant.type, constant.place), path, given, home
            )
            return
        if given.sign:
            scene.constants[name] = added(self.literals, old, constant.type, given)
        else:
            scene.constants[name] = self.literals.marked(given.value, constant.type, f"`{name}`")[0]
        scene.given[None, fold(name)] = given.key
        scene.homes[given.key] = home, source_parts(scene.constants[name])

    def finish(self) -> Scene:
        scene, file = self.scene, self._file
        if file:
            self.literals.formulas += file.literals.formulas
            self.literals.rules += file.literals.rules
        for who in self.onlookers:
            self.roster.character(scalar(who), "fighter")
        self.sheets.fill()
        self._add_extras()
        scene.notes = self.problems.sorted()
        for sheet in scene.cast.values():
            sheet.values = {
                name: sheet.values[name] for name in self.program.fields_of(sheet.who) if name in sheet.values
            }
        if self.program.effects:
            actions = self._actions or self.program.actions.values()
            leave_out_dormant(scene, actions, steady=self.roster.stored is not None)
        if file and self.is_strict:
            file.refuse_faults(scene, self.roster.given)
        return scene


def whole_sheet(program: Program, name: str) -> tuple[dict[Field, Value], dict[str, Marks]]:
    """Of a ready-made character, with the fields that are worked out; and what each rests on."""
    builder = SceneBuilder(program, None)
    sheet = builder.roster.character(Scalar.at(program.characters[name].place, name), name)
    scene, fields = builder.finish(), program.sheet.fields.values()
    values = (evaluate(scene, one.derived, sheet.who)[0] if one.derived else sheet.values[one.name] for one in fields)
    return dict(zip(fields, values, strict=True)), sheet.marks
