"""Looks into one formula, by checking it again as the checker did and keeping each part."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, assert_never

from rulecast.base.names import fold, shortened, spelled_in
from rulecast.base.problems import Place, Problems
from rulecast.language.check.checker import Checker, TooDeep
from rulecast.language.check.expressions import infer
from rulecast.language.check.scope import Binding, FormulaSetting, Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import OF_THE_FIGHT, Op
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import ActionRule, Constant, Effect, Field, FormulaRule, Program, Table
from rulecast.language.model.typed import Expr
from rulecast.language.model.values import Entry, Notes, Word
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.source.nodes import Scalar
from rulecast.source.parse import syntax as s
from rulecast.source.parse.parser import BadFormula, parse, parse_template

Thing = Binding | Field | Constant | FormulaRule | Table | ActionRule | Entry | Word | t.Catalog | Effect


class Subformula(NamedTuple):
    syntax: s.Syntax
    expr: Expr
    wanted: t.Type | None
    scope: Scope


class _Recorder(Checker):
    parts: list[Subformula]

    def infer(self, node: s.Syntax, wanted: t.Type | None = None) -> Expr:
        scope, expr = self.scope, super().infer(node, wanted)
        self.parts.append(Subformula(node, expr, wanted, scope))
        return expr


def of_any_type(checker: Checker, syntax: s.Syntax) -> Expr:
    return checker.infer(syntax)


def parts_of(program: Program, setting: FormulaSetting, text: str) -> list[Subformula]:
    """Inner parts come first. There are none if the text does not parse."""
    keeper = _Recorder(program, Problems(), setting.scope, setting.scalar.reworded(text), infer)
    keeper.parts = []
    with suppress(BadFormula, TooDeep, RecursionError), t.flows_kept_apart():
        for syntax in [parse(text)] if setting.check else parse_template(text):
            if not isinstance(syntax, str):
                (setting.check or of_any_type)(keeper, syntax)
    return keeper.parts


def names_in(program: Program, scope: Scope) -> dict[str, Thing]:
    """In the order in which the checker looks for them."""
    groups: list[Any] = [{one.name: one for one in scope}, program.sheet.fields if scope.owner else {}]
    groups += [program.constants, program.tables, program.catalogs, program.formulas]
    found: dict[str, Thing] = {}
    for group in groups:
        found |= {name: thing for name, thing in group.items() if name not in found}
    return found


def bare_words_for(program: Program, type: t.Type | None) -> Mapping[str, Any]:
    """The bare words that mean a value of this type."""
    type = type and t.innermost(type)
    if type is program.effect_type:
        return program.effects
    if isinstance(type, t.Choice | t.Catalog):
        return type.members
    return program.actions if t.is_rule(type, "action") else {}


def _of_the_fight(name: str, op: Op, program: Program) -> Field:
    about = {
        Op.FIGHT_ROUND: "The round, from 1. It is 0 in `start`, and outside a fight.",
        Op.FIGHTERS: "Everyone in the fight, in the order given, those who are out too.",
    }
    return Field(name, DEFINITIONS[op].gives, program.tree.place, Notes(about=about[op]))


def fields_of(program: Program, owner: s.Syntax, parts: list[Subformula], scope: Scope) -> Mapping[str, Any]:
    """What can follow a dot."""
    named = thing_named(program, owner.name, scope) if isinstance(owner, s.Name) else None
    if isinstance(named, t.Catalog):
        return named.members
    if named is None and isinstance(owner, s.Name) and program.is_shared(fold(owner.name)):
        return program.shared.fields
    if named is None and isinstance(owner, s.Name) and fold(owner.name) == "fight":
        return {name: _of_the_fight(name, op, program) for name, op in OF_THE_FIGHT.items()}
    if isinstance(named, Binding) and named.kind == "outcome":
        return {one.name: one for one in named.results.values()}
    type = t.required(next((part.expr.type for part in reversed(parts) if part.syntax is owner), t.UNKNOWN))
    if type is t.POOL:
        return {
            symbol: Field(symbol, t.INT, one.place)
            for one in program.dice.values()
            for face in one.die.symbols
            for symbol in face
        }
    if isinstance(type, t.MapType):
        return bare_words_for(program, type.key)
    return program.sheet.fields if type is t.CHARACTER else type.fields if isinstance(type, t.RecordType) else {}


def by_name(things: Mapping[str, Any], name: str) -> Any:
    return things.get(spelled_in(things, name) or name)


def thing_named(program: Program, name: str, scope: Scope) -> Thing | None:
    found: Thing | None = by_name(names_in(program, scope), name)
    return found


def _names(part: Subformula) -> Iterator[tuple[s.Name, s.Syntax | None]]:
    """Each name that the part has itself, with what it is a field of."""
    syntax = part.syntax
    if isinstance(syntax, s.Dotted):
        yield syntax.field, syntax.of
    inner = syntax.of if isinstance(syntax, s.Dotted | s.Index | s.Called) else syntax
    if isinstance(inner, s.Name):
        yield inner, None


class NameInFormula(NamedTuple):
    """A name in a formula, and all that could stand in its place."""

    name: s.Name
    choices: Mapping[str, Any]
    is_field: bool


def word_at(program: Program, parts: list[Subformula], offset: int) -> NameInFormula | None:
    for part in parts:
        for name, owner in _names(part):
            if name.start <= offset < name.end:
                if owner:
                    return NameInFormula(name, fields_of(program, owner, parts, part.scope), True)
                members = dict(bare_words_for(program, part.wanted))
                others = {key: one for key, one in names_in(program, part.scope).items() if key not in members}
                is_member = isinstance(part.expr, typed.Literal) and isinstance(
                    part.expr.value, Word | Entry | ActionRule
                )
                return NameInFormula(
                    name, members | others if is_member else members | names_in(program, part.scope), False
                )
    return None


def notes_on(thing: Thing) -> Notes:
    held = thing.field if isinstance(thing, Binding) else thing
    return Notes() if held is None or isinstance(held, Word) else held.notes


def kind_of_thing(thing: Thing) -> str:
    match thing:
        case Field() | Binding(field=Field()):
            field = thing if isinstance(thing, Field) else thing.field
            assert field
            return f"{field.type}" + (
                f", always {field.derived.text}" if field.derived and not field.can_be_given else ""
            )
        case Binding():
            return "the results of an action" if thing.kind == "outcome" else str(thing.type)
        case Constant():
            return f"{thing.type} = {shortened(as_source(thing.value))}"
        case FormulaRule():
            return f"formula({', '.join(f'{one.name}: {one.type}' for one in thing.takes)}), gives {thing.returns}"
        case Table():
            return f"table of {', '.join(thing.columns.fields)}"
        case ActionRule():
            return f"action({', '.join(thing.inputs)})"
        case Entry():
            return f"one of {thing.type}"
        case Effect():
            parts = {"when": thing.when, "lasts": thing.lasts, "while": thing.holds}
            told = [f"{key} {one.text}" for key, one in parts.items() if one]
            return ", ".join(["effect", *told, *(f"adds {one.text} to {name}" for name, one in thing.adds.items())])
        case t.Catalog():
            return "catalog"
        case Word():
            return "a choice"
    assert_never(thing)


def place_of(program: Program, thing: Thing) -> Place | None:
    match thing:
        case FormulaRule():
            return program.tree.mapping("formulas").key(fold(thing.name)).place
        case Entry():
            return program.written_entry(thing)[0].place
        case t.Catalog():
            return program.tree.mapping("catalogs").key(fold(thing.name)).place
        case Word() if program.die_type.members.get(thing) is thing:
            return program.dice[thing].place
        case Word():
            choice = next(
                name for name, one in program.types.items() if bare_words_for(program, one).get(thing) is thing
            )
            items = program.tree.mapping("types").items(fold(choice))
            return next((one.place for one in items if isinstance(one, Scalar) and fold(one.text) == fold(thing)), None)
    return thing.place if thing.place.source.path else None
