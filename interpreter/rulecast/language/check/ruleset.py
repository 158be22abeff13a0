"""Checks a merged ruleset: first every name, then every value, then every formula and step."""

from collections.abc import Iterator

from rulecast.base.names import Names, canonical, fold
from rulecast.base.problems import Problems
from rulecast.language.check import tables
from rulecast.language.check.bounds import find_followers
from rulecast.language.check.calls import UseGraph, check_inputs
from rulecast.language.check.effect_steps import effect_patches
from rulecast.language.check.effects import check_effects, declare_effects, name_effects, turn_actions
from rulecast.language.check.fields import BUILT_IN_TYPES, Fields, implied_type
from rulecast.language.check.fight import read_fight
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.groups import read_groups
from rulecast.language.check.literals import Literals
from rulecast.language.check.notes import assumption, declared_name, declared_notes, notes_of, origin
from rulecast.language.check.pools import declare_dice
from rulecast.language.check.ranges.intervals import of
from rulecast.language.check.ranges.lookups import check_lookups
from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.check.ranges.work import check_work
from rulecast.language.check.scope import formula_scope
from rulecast.language.check.steps import Steps
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import SHARED, ActionRule, Character, Constant, Field, FormulaRule, Program, Table
from rulecast.language.model.uses import Rule, sheet_formulas
from rulecast.language.model.values import BROKEN, Entry, Record, Value, Word
from rulecast.source.merge import resolve_likes
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence
from rulecast.source.patches import apply_patches

_SECTIONS = (
    "types",
    "dice",
    "constants",
    "sheet",
    "shared",
    "characters",
    "catalogs",
    "tables",
    "formulas",
    "actions",
    "effects",
)


def check_ruleset(tree: Mapping, problems: Problems, *, lint: bool) -> Program:
    """The program, which is only fit to run if `problems` gained no error. `lint` looks for warnings too."""
    return _RulesetChecker(tree, problems).run(lint)


def _whole(node: Node) -> Mapping:
    """A declaration; an unreadable one as an empty mapping that is known to lack things."""
    if isinstance(node, Mapping):
        return node
    stand_in = Mapping(node.source, node.line, node.column)
    stand_in.incomplete = True
    return stand_in


class _RulesetChecker:
    def __init__(self, tree: Mapping, problems: Problems) -> None:
        self.tree = tree
        self.problems = problems
        self.program = Program(tree)
        self.literals = Literals(self.program, problems, loading=True)
        self.fields = Fields(self.literals)
        self.formulas = Formulas(self.program, problems)
        self.data: list[tuple[Record, Mapping, str, Scalar]] = []

    def run(self, lint: bool) -> Program:
        program, tree = self.program, self.tree
        unreadable = any(isinstance(tree.get(key), Broken) or tree.mapping(key).incomplete for key in _SECTIONS)
        for part in (program, program.sheet, program.shared):
            complete(part, incomplete=tree.incomplete or unreadable)
        marks = assumption(tree.get("rounding"), "rounding") + origin(tree.get("rounding"), "rounding")
        complete(program, rounding=tree.text("rounding") or "down", rounding_marks=marks)
        declare_dice(program, self.problems)
        self._name_things()
        name_effects(program, self.problems)
        self._declare_fields()
        declare_effects(self.literals)
        self.fields.finish()
        self._read_values()
        complete(program, fight=read_fight(self.literals), groups=read_groups(program, self.problems))
        self._check_clashes()
        for formula in self.literals.formulas:
            self.formulas.finish(formula)
        narration: list[typed.Code] = []
        for name, _, node in self._section("formulas"):
            if (reads := node.get("reads")) and (named := program.formulas.get(name)):
                narration.append(self.formulas.template(reads, formula_scope(named.takes)))
                complete(named, reads=narration[-1])
        patches = effect_patches(program, self.problems)
        actions = ((program.actions[name], node) for name, _, node in self._section("actions"))
        for action, node in (*actions, *turn_actions(program)):
            steps = Steps(action, self.formulas)
            steps.check(apply_patches(action.name, node, patches[action], self.problems) if action in patches else node)
            narration += steps.narration
        self._check_uses(narration)
        self._check_tables()
        if lint and not self.problems.errors:
            check_lookups(program, self.literals.formulas, self.problems)
            check_work(program, self.literals.formulas, self.problems)
        complete(program, warnings=tuple(one for one in self.problems.sorted() if one.severity == "warning"))
        return program

    def _section(self, key: str) -> Iterator[tuple[str, Scalar, Mapping]]:
        return ((canonical(name.text), name, _whole(node)) for name, node in self.tree.mapping(key))

    def _name_things(self) -> None:
        problems = self.problems
        types: dict[str, t.Choice | t.RecordType] = {}
        for key, node in self.tree.mapping("types"):
            name = declared_name(key, problems)
            types[name] = t.RecordType(name) if isinstance(node, Mapping) else self._choice(name, node)
        catalogs = {name: self._catalog(key, node) for name, key, node in self._section("catalogs")}
        characters = {}
        for key, node in resolve_likes(self.tree.mapping("characters"), problems):
            name = declared_name(key, problems, member=True)
            characters[name] = Character(name, Record(type=self.program.sheet), key.place)
            self.data.append((characters[name].given, _whole(node), name, key))
        tables, actions = {}, {}
        for name, key, node in self._section("tables"):
            notes = declared_notes(node, name, problems)
            tables[name] = Table(declared_name(key, problems), key.place, notes, t.RecordType(f"row of {name}"))
        for name, key, node in self._section("actions"):
            actions[name] = ActionRule(declared_name(key, problems), key.place, declared_notes(node, name, problems))
        complete(self.program, types=Names(types), catalogs=Names(catalogs), characters=Names(characters))
        complete(self.program, tables=Names(tables), actions=Names(actions))

    def _catalog(self, key: Scalar, node: Mapping) -> t.Catalog:
        name, entries, members = declared_name(key, self.problems), node.mapping("entries"), {}
        incomplete = node.incomplete or entries.incomplete or isinstance(node.get("entries"), Broken)
        catalog = t.Catalog(name, incomplete=incomplete, notes=notes_of(node, name))
        for title, entry in resolve_likes(entries, self.problems):
            member = Entry(type=catalog, name=declared_name(title, self.problems, member=True), title=title.text)
            members[member.name] = member
            self.data.append((member, _whole(entry), member.name, title))
        complete(catalog, members=Names(members))
        return catalog

    def _choice(self, name: str, node: Node) -> t.Choice:
        items = node.items if isinstance(node, Sequence) else [node]
        members: dict[str, Word] = {}
        for item in (one for one in items if isinstance(one, Scalar)):
            if fold(item.text) in members:
                self.problems.error(item.place, "duplicate", f"`{item.text}` is in `{name}` twice", "remove one")
            else:
                members[fold(item.text)] = Word(declared_name(item, self.problems, member=True))
        is_whole = all(isinstance(one, Scalar) for one in items)
        return t.Choice(name, Names((str(word), word) for word in members.values()), not is_whole)

    def _declare_record(self, record: t.RecordType, node: Node | None) -> None:
        fields, unreadable = self.fields.declare(node)
        complete(record, fields=fields, incomplete=record.incomplete or unreadable)

    def _declare_fields(self) -> None:
        program, declare = self.program, self.fields.declare
        for name, _, node in self._section("types"):
            if isinstance(record := program.types[name], t.RecordType):
                self._declare_record(record, node)
        for name, _, node in self._section("catalogs"):
            self._declare_record(program.catalogs[name], node.get("fields"))
        complete(program.sheet, fields=declare(self.tree.get("sheet"), holds="sheet")[0])
        complete(program.shared, fields=declare(self.tree.get("shared"), holds="arguments")[0])
        for name, _, node in self._section("tables"):
            table = program.tables[name]
            tables.declare_table(table, node, self.fields)
            complete(table, roll=self.literals.declared_formula(node, "roll", f"roll of {name}", (), t.INT))
        formulas = {name: self._named_formula(name, key, node) for name, key, node in self._section("formulas")}
        complete(program, formulas=Names((name, one) for name, one in formulas.items() if one))
        for name, _, node in self._section("actions"):
            inputs, results = (declare(node.get(key), holds="arguments") for key in ("inputs", "results"))
            incomplete = node.incomplete or inputs[1] or results[1]
            complete(program.actions[name], inputs=inputs[0], results=results[0], incomplete=incomplete)
        self.constant_types = {name: self._constant_type(key, node) for name, key, node in self._section("constants")}

    def _named_formula(self, name: str, key: Scalar, node: Mapping) -> FormulaRule | None:
        if "is" not in node and not node.incomplete:
            self.problems.error(key.place, "missing", f"the formula `{name}` has no `is`", "add `is: ...`")
        formula = self.literals.declared_formula(
            node, "is", declared_name(key, self.problems), self.fields.arguments(node), self.fields.returns(node)
        )
        if formula:
            complete(formula, notes=declared_notes(node, name, self.problems, node.get("is")))
        if formula is None or node.incomplete:
            complete(self.program, incomplete=True)
        return formula

    def _constant_type(self, key: Scalar, node: Mapping) -> t.Type:
        value = node.get("value")
        if node.incomplete or isinstance(value, Broken):
            return t.UNKNOWN
        type = self.fields.type_of(node.get("type"), node, key) if "type" in node else implied_type(value)
        if value is None or type is None or t.innermost(type) is t.CHARACTER:
            hint = f"give a number, `true` or `false`, or write `{key.text}: {{type: ..., value: ...}}`"
            message = f"the constant `{key.text}` needs a {'value' if value is None else 'type'}"
            self.problems.error(key.place, "missing", message, f"{hint}\na formula goes under `formulas`")
            return t.UNKNOWN
        return type

    def _read_values(self) -> None:
        program, constants = self.program, {}
        for name, key, node in self._section("constants"):
            type, written = self.constant_types[name], node.get("value")
            value, marks = self.literals.marked(written, type, name) if written else (BROKEN, ())
            notes = declared_notes(node, name, self.problems)
            notes = notes._replace(marks=notes.marks + marks)
            constants[name] = Constant(declared_name(key, self.problems), type, value, notes, key.place)
        complete(program, constants=Names(constants))
        for record, node, name, key in self.data:
            read = self.literals.record(record.type, node, name, key, partial=record.type is program.sheet)
            complete(record, values=read.values, marks=read.marks, notes=read.notes)
        for name, _, node in self._section("tables"):
            tables.read_rows(program.tables[name], node, self.literals)
        for field, numbers in self.literals.numbers.items():
            complete(field, numbers=frozenset(numbers))
        members: dict[t.RuleType, list[Value]] = {}
        for holder, rule in self.literals.rules:
            members.setdefault(holder, []).append(rule)
        for holder, rules in members.items():
            complete(holder, members=tuple(rules))

    def _check_clashes(self) -> None:
        program = self.program
        for sections, taken in (
            (("constants", "tables", "catalogs", "formulas"), {}),
            (("types", "catalogs"), dict.fromkeys(BUILT_IN_TYPES, "the built-in types")),
        ):
            for section in sections:
                for name, key, _ in self._section(section):
                    if taken.setdefault(fold(name), f"`{section}`") != f"`{section}`":
                        message = f"`{name}` is already a name in {taken[fold(name)]}"
                        self.problems.error(key.place, "duplicate", message, "give one of them another name")
        if program.shared.fields and (namesake := program.characters.find(SHARED)):
            message = f"a character cannot be named `{namesake.name}` where there are shared fields"
            self.problems.error(namesake.place, "duplicate", message, "give the character another name")
        for action in program.actions.values():
            others: tuple[tuple[Names[Constant] | Names[Field], str], ...] = (
                (program.constants, "a constant"),
                (action.results, "a result"),
            )
            for name, field in action.inputs.items():
                for names, what in others:
                    if names.declared(name):
                        message = f"the input `{name}` is named like {what}"
                        self.problems.error(field.place, "duplicate", message, "give one of them another name")

    def _check_uses(self, narration: list[typed.Code]) -> None:
        program, graph = self.program, UseGraph(self.program, self.problems)
        check_inputs(program, self.problems)
        fields = [*program.sheet.fields.values(), *program.shared.fields.values()]
        rules: list[Rule] = [*fields, *program.all_actions, *self.literals.formulas]
        for rule in rules:
            graph.visit(rule)
        complete(program, start_order=tuple(rule for rule in graph.order if isinstance(rule, Field)))
        find_followers(program)
        for formula in (formula for field in fields for formula in sheet_formulas(field)):
            graph.forbid_dice(formula.body, "a formula on the sheet", "roll in an action, and `set` the field there")
        if program.fight and program.fight.down:
            graph.forbid_dice(program.fight.down.body, "`down`", "roll in an action, and `set` a field there")
        for code in narration:
            graph.forbid_dice(code, "narration", "roll it in a `let` step first, and use that name")
        steps = [step for action in program.all_actions for step in action.all_steps()]
        check_effects(program, graph, {one.field: one for one in steps if isinstance(one, typed.Set)}, self.problems)
        roots = {code.root for step in steps if not isinstance(step, typed.Say) for code in step.codes}
        roots |= {formula.body.root for formula in self.literals.formulas}
        loops = (step.over.root for step in steps if isinstance(step, typed.ForEach | typed.Choose))
        parts = [part for root in roots for part in typed.walk(root)]
        operators = {*map(typed.operator_of, parts)}
        loops_on_keys = any(typed.operator_of(over) is Op.KEYS for over in loops)
        shows_key_order = loops_on_keys or any(map(typed.shows_key_order, parts))
        in_narration = typed.needs_kinds(code.root for code in narration)
        needs_kinds = bool(program.dice or operators & typed.NEED_KINDS) or in_narration
        complete(program, reads_round=Op.FIGHT_ROUND in operators)
        changed = {one for step in steps if isinstance(step, typed.Set) for one in (step.field, *step.field.followers)}
        changing = frozenset(field.name for field in fields if field in changed)
        complete(program, shows_key_order=shows_key_order, needs_kinds=needs_kinds, changing=changing)

    def _check_tables(self) -> None:
        sound = not self.problems.errors
        for table in self.program.tables.values():
            rolled = None
            if table.roll and tables.has_holes(table):
                simple = all(
                    isinstance(part, typed.DiceRoll | typed.Literal | typed.Operation) and part.type is not t.UNKNOWN
                    for part in typed.walk(table.roll.body.root)
                )
                # A roll that leans on broken rules cannot be followed; its gaps wait for the next run.
                rolled = Numbers(self.program).formula(table.roll) if sound or simple else of([table.ends[0]])
            keys = [(row.spans, row.key) for row in table.rows]
            tables.check_coverage(keys, rolled, self.problems, gaps=not (table.incomplete or table.by))
