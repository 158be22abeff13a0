"""Checks a merged ruleset: first every name, then every value, then every formula and step."""

from collections.abc import Iterable

from rulecast.base.names import Names, canonical, fold
from rulecast.base.problems import Problems
from rulecast.language.check import tables
from rulecast.language.check.calls import check_uses
from rulecast.language.check.context import as_declaration, declared_under
from rulecast.language.check.effect_steps import with_effect_patches
from rulecast.language.check.effects import check_effects, declare_effects, name_effects
from rulecast.language.check.fields import BUILT_IN_TYPES, Declarations, implied_type
from rulecast.language.check.fight import read_fight
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.groups import read_groups
from rulecast.language.check.notes import assumption, declared_name, notes_of, origin
from rulecast.language.check.ranges.lookups import check_lookups
from rulecast.language.check.ranges.work import check_work
from rulecast.language.check.scope import formula_scope
from rulecast.language.check.steps import Steps
from rulecast.language.model import types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.program import SHARED, ActionRule, Character, Constant, FormulaRule, Program, SymbolDie
from rulecast.language.model.values import BROKEN, Entry, NamedDie, Record, Value, Word
from rulecast.source.merge import resolve_likes
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence

_OF_DATA = ("types", "dice", "constants", "sheet", "shared", "characters", "catalogs")
_OF_RULES = ("tables", "formulas", "actions", "effects")


def check_ruleset(tree: Mapping, problems: Problems, *, lint: bool) -> Program:
    """The program, which is only fit to run if `problems` gained no error. `lint` looks for warnings too."""
    marks = assumption(tree.get("rounding"), "rounding") + origin(tree.get("rounding"), "rounding")
    program = Program(tree, tree.text("rounding") or "down", marks)
    incomplete = tree.incomplete or any(declared_under(tree, section).incomplete for section in _OF_DATA + _OF_RULES)
    for one in (program, program.sheet, program.shared):
        complete(one, incomplete=incomplete)
    d = Declarations(program, problems)
    _name_things(d)
    _declare(d)
    _read_values(d)
    complete(program, fight=read_fight(d), groups=read_groups(d))
    _check_clashes(d)

    formulas = Formulas(program, problems)
    for formula in d.literals.formulas:
        formulas.finish(formula)
    for name, _, node in d.section("formulas"):
        if (reads := node.get("reads")) and (named := program.formulas.get(name)):
            complete(named, reads=formulas.narration(reads, formula_scope(named.takes)))
    for action, node in with_effect_patches(d):
        Steps(action, formulas).check(node)

    check_uses(d, d.literals.formulas, formulas.narrated)
    check_effects(d)
    tables.check_rows(d)
    if lint and not problems.errors:
        check_lookups(program, d.literals.formulas, problems)
        check_work(program, d.literals.formulas, problems)
    return program


def _name_things(d: Declarations) -> None:
    """All that a field's type or its default can name, but for the rules."""
    types: dict[str, t.Choice | t.RecordType] = {}
    for key, node in d.program.tree.mapping("types"):
        name = declared_name(key, d.problems)
        types[name] = t.RecordType(name) if isinstance(node, Mapping) else _choice(d, name, node)
    catalogs, dice = Names((name, _catalog(d, name, node)) for name, _, node in d.section("catalogs")), _dice(d)
    complete(d.program, types=Names(types), catalogs=catalogs, dice=dice)
    complete(d.program.die_type, members=Names((name, Word(name)) for name in dice))
    name_effects(d)
    names = {declared_name(key, d.problems, member=True): key for key, _ in d.program.tree.mapping("characters")}
    characters = (Character(name, Record(type=d.program.sheet), key.place) for name, key in names.items())
    complete(d.program, characters=Names(zip(names, characters, strict=True)))


def _catalog(d: Declarations, name: str, node: Mapping) -> t.Catalog:
    written = declared_under(node, "entries")
    catalog = t.Catalog(name, incomplete=node.incomplete or written.incomplete, notes=notes_of(node, name))
    members = {}
    for key, entry in written:
        name = declared_name(key, d.problems, member=True)
        members[name] = Entry(type=catalog, name=name, key=key, written=entry)
    complete(catalog, members=Names(members))
    return catalog


def _choice(d: Declarations, name: str, node: Node) -> t.Choice:
    items = node.items if isinstance(node, Sequence) else [node]
    members: dict[str, Word] = {}
    for item in (one for one in items if isinstance(one, Scalar)):
        if fold(item.text) in members:
            d.error(item, "duplicate", f"`{item.text}` is in `{name}` twice", "remove one")
        else:
            members[fold(item.text)] = Word(declared_name(item, d.problems, member=True))
    is_whole = all(isinstance(one, Scalar) for one in items)
    return t.Choice(name, Names((str(word), word) for word in members.values()), not is_whole)


def _dice(d: Declarations) -> Names[SymbolDie]:
    spellings: dict[str, str] = {}
    dice = {}
    for name, key, node in d.section("dice"):
        if "faces" not in node and not node.incomplete:
            d.error(key, "missing", f"the die `{name}` has no faces", "list them: `[[], [hit], [hit, hit]]`")
        if not isinstance(node.get("faces"), Sequence):
            complete(d.program.die_type, incomplete=True)
        faces = []
        for face in node.items("faces"):
            words = [one for one in (face.items if isinstance(face, Sequence) else [face]) if isinstance(one, Scalar)]
            for number in (one for one in words if one.text.lstrip("-+").isdecimal()):
                hint = "a die of numbers needs no name: write `d[0, 0, 1, 2]` in a formula"
                d.error(number, "bad-name", f"`{number.text}` cannot be a symbol", hint)
            faces.append(tuple(spellings.setdefault(fold(one.text), declared_name(one, d.problems)) for one in words))
        dice[name] = SymbolDie(NamedDie(name, tuple(faces)), notes_of(node, f"the {name} die"), key.place)
    return Names(dice)


def _declare(d: Declarations) -> None:
    """Every field, and every rule but for its formulas and steps."""
    program = d.program
    for name, _, node in d.section("types"):
        if isinstance(record := program.types[name], t.RecordType):
            d.record(record, node)
    for name, _, node in d.section("catalogs"):
        d.record(program.catalogs[name], declared_under(node, "fields"))
    d.record(program.sheet, declared_under(program.tree, "sheet"), "sheet")
    d.record(program.shared, declared_under(program.tree, "shared"), "arguments")
    for section, declare in (("tables", tables.declare), ("formulas", _named_formula), ("actions", _action)):
        rules = (declare(d, *written) for written in d.section(section))
        complete(program, **{section: Names((one.name, one) for one in rules if one)})
    declare_effects(d)


def _named_formula(d: Declarations, name: str, key: Scalar, node: Mapping) -> FormulaRule | None:
    if "is" not in node and not node.incomplete:
        d.error(key, "missing", f"the formula `{name}` has no `is`", "add `is: ...`")
    if formula := d.formula(node, "is", name, d.takes(node), d.returns(node)):
        complete(formula, notes=d.notes(node, name, node.get("is")))
    if formula is None or node.incomplete:
        complete(d.program, incomplete=True)
    return formula


def _action(d: Declarations, name: str, key: Scalar, node: Mapping) -> ActionRule:
    inputs, results = declared_under(node, "inputs"), declared_under(node, "results")
    incomplete = node.incomplete or inputs.incomplete or results.incomplete
    fields = d.fields(inputs, "arguments"), d.fields(results, "arguments")
    return ActionRule(name, key.place, d.notes(node, name), *fields, incomplete=incomplete)


def _constant(d: Declarations, name: str, key: Scalar, node: Mapping) -> Constant:
    written, type = node.get("value"), None
    if not node.incomplete and not isinstance(written, Broken):
        type = d.type_of(node.get("type"), (key, node)) if "type" in node else implied_type(written)
        if written is None or type is None or t.innermost(type) is t.CHARACTER:
            message = f"the constant `{key.text}` needs a {'value' if written is None else 'type'}"
            hint = f"give a number, `true` or `false`, or write `{key.text}: {{type: ..., value: ...}}`"
            d.error(key, "missing", message, f"{hint}\na formula goes under `formulas`")
            type = None
    value, marks = d.literals.marked(written, type, name) if written and type else (BROKEN, ())
    return Constant(name, type or t.UNKNOWN, value, d.notes(node, name).marked(marks), key.place)


def _read_values(d: Declarations) -> None:
    program, literals = d.program, d.literals
    d.read_defaults()
    constants = {name: _constant(d, name, key, node) for name, key, node in d.section("constants")}
    complete(program, constants=Names(constants))
    for name, _, node in d.section("catalogs"):
        _read_records(d, node.mapping("entries"), program.catalogs[name].members.values())
    _read_records(d, program.tree.mapping("characters"), (one.given for one in program.characters.values()))
    for name, _, node in d.section("tables"):
        tables.read_rows(d, program.tables[name], node)
    for field, numbers in literals.numbers.items():
        complete(field, numbers=frozenset(numbers))
    members: dict[t.RuleType, list[Value]] = {}
    for holder, rule in literals.rules:
        members.setdefault(holder, []).append(rule)
    for holder, rules in members.items():
        complete(holder, members=tuple(rules))


def _read_records(d: Declarations, written: Mapping, records: Iterable[Record]) -> None:
    for record, (key, node) in zip(records, resolve_likes(written, d.problems), strict=True):
        is_sheet = record.type is d.program.sheet
        read = d.literals.record(record.type, as_declaration(node), canonical(key.text), key, partial=is_sheet)
        complete(record, values=read.values, marks=read.marks, notes=read.notes)


def _check_clashes(d: Declarations) -> None:
    program, hint = d.program, "give one of them another name"
    for sections, taken in (
        (("constants", "tables", "catalogs", "formulas"), {}),
        (("types", "catalogs"), dict.fromkeys(BUILT_IN_TYPES, "the built-in types")),
    ):
        for section in sections:
            for name, key, _ in d.section(section):
                if taken.setdefault(fold(name), f"`{section}`") != f"`{section}`":
                    d.error(key, "duplicate", f"`{name}` is already a name in {taken[fold(name)]}", hint)
    for action in program.actions.values():
        for name, field in action.inputs.items():
            if program.constants.declared(name) or action.results.declared(name):
                what = "a constant" if program.constants.declared(name) else "a result"
                d.error(field.place, "duplicate", f"the input `{name}` is named like {what}", hint)
    if program.shared.fields and (namesake := program.characters.find(SHARED)):
        message = f"a character cannot be named `{namesake.name}` where there are shared fields"
        d.error(namesake.place, "duplicate", message, "give the character another name")
