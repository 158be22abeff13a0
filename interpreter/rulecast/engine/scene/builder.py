"""Builds a scene: its characters, then the given values, then what starts from those."""

from collections.abc import Collection, Iterable, Mapping as AnyMapping, Sequence
from pathlib import Path

from rulecast.base import limits
from rulecast.base.names import closest, fold, shortened, spelled_in, suggest
from rulecast.base.problems import Place, RulesError
from rulecast.engine.scene.effects import leave_out_dormant
from rulecast.engine.scene.extras import left_out
from rulecast.engine.scene.filling import SheetFiller
from rulecast.engine.scene.given import Given, scalar
from rulecast.engine.scene.mention import mention
from rulecast.engine.scene.paths import Paths, amount_of, parts_of, path_hint, plus, take
from rulecast.engine.scene.roster import Roster
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.engine.scene.stored import StoredSheets
from rulecast.language.model import types as t
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import SHARED, ActionRule, Field, Program
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.values import MISSING, CharacterId, Marks, Value, characters_in
from rulecast.language.semantics import operators as ops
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
        self._paths = Paths(self.scene, self.literals)
        self.sheets = SheetFiller(roster, self._paths)
        self._actions: list[ActionRule] = []  # that will be run, if that is known
        self._extras: list[Field] = []

    def for_action(self, action: ActionRule, given: Iterable[Given], place: Place) -> Scene:
        scene, values = self.scene, self._once_each(given)
        scene.input_marks = tuple(mark for field in action.inputs.values() for mark in field.notes.marks)
        for name, field in sorted(action.inputs.items(), key=lambda pair: pair[1].is_party):
            one = values.pop(fold(name), None)
            step = None if one else values.pop(fold(f"{name}+"), None) or values.pop(fold(f"{name}-"), None)
            if field.is_party and not one:
                defender = scene.inputs.get("defender")
                value: Value = () if field.key == "allies" else (defender or self.roster.blank("enemy", place).who,)
            elif field.holds_characters and not isinstance(t.required(field.type), t.MapType):
                value = self.roster.characters_for(field, one.value if one else None, place)
            elif one:
                value = self.literals.field_value(one.value, field, f"`{name}`")[0]
                scene.given[None, field.key] = one.key
            else:
                value = field.default
                scene.input_marks += field.default_marks
            if step:
                amount = amount_of(self.literals, step, field.type)
                value = ops.held(plus(self.problems, value, amount, step), field.low, field.high)
                scene.given[None, field.key] = step.key
            if value is MISSING and not any(closest(other.key.text, [name]) for other in values.values()):
                hint = f"give `{name}=...`: {t.described(field.type)}"
                self.problems.error(place, "missing", f"`{action.name}` needs the input `{name}`", hint)
            scene.inputs[field.key] = value
        for one in values.values():
            owner, _, rest = one.name.partition(".")
            field_of = action.inputs.find(owner) if rest else None
            if field_of and not field_of.holds_characters and not self._names_an_entry(one):
                old = scene.inputs[field_of.key]
                scene.inputs[field_of.key] = self._paths.change(old, field_of, self._rest(one), one)
                continue
            if field_of is None or not field_of.holds_characters:
                people = [name for name, field in action.inputs.items() if field.holds_characters]
                self._give_by_name(one, list(action.inputs), people)
                continue
            key = field_of.key
            if scene.inputs[key] is None:  # a field of an optional character brings that character in
                scene.inputs[key] = self.roster.blank(field_of.name, place).who
                scene.roles[scene.inputs[key]] = field_of.name
            for who in characters_in(scene.inputs[key]):
                self.sheets.change(scene.cast[who], one)
        self._add_spares(action, None)
        return self.finish()

    def _add_spares(self, action: ActionRule, filled: Collection[str] | None) -> None:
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
                self.scene.extras[field] = (
                    apart.roster.characters_for(field, None, field.place),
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

    def _rest(self, given: Given) -> list[Scalar]:
        self.problems.raise_errors()  # the path may lead through what could not be read
        return parts_of(given.key)[1:]

    def _names_an_entry(self, given: Given) -> bool:
        owner, *rest = parts_of(given.key)
        catalog = self.program.catalogs.find(owner.text)
        return catalog is not None and take(rest, catalog.members.find)[0] is not None

    def _give_by_name(self, given: Given, inputs: list[str], owners: list[str]) -> None:
        name = given.name
        if constant := self.program.constants.find(name):
            if given.sign:
                old = self.scene.constants.get(constant.name, constant.value)
                value = plus(self.problems, old, amount_of(self.literals, given, constant.type), given)
            else:
                value = self.literals.marked(given.value, constant.type, f"`{constant.name}`")[0]
            self.scene.constants[constant.name] = value
            self.scene.given[None, fold(constant.name)] = given.key
            self.scene.homes[given.key] = ("constants", constant.name, "value"), source_parts(value)
            return None
        program, (owner, _, rest) = self.program, name.partition(".")
        if rest and program.is_shared(fold(owner)):
            return self.sheets.change(self.scene.cast[SHARED], given)
        if rest and (catalog := program.catalogs.find(owner)):
            return self._paths.change_catalog(catalog, self._rest(given), given)
        if rest and (table := program.tables.find(owner)):
            return self._paths.change_table(table, self._rest(given), given)
        if constant := program.constants.find(owner):
            old, home = self.scene.constants.get(constant.name, constant.value), ("constants", constant.name, "value")
            declared = Field(constant.name, constant.type, constant.place)
            self.scene.constants[constant.name] = self._paths.change(old, declared, self._rest(given), given, home)
            return None
        if rest and (who := spelled_in(self.scene.cast, owner)):
            return self.sheets.change(self.scene.cast[who], given)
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
