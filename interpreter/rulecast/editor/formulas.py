"""Looks into one formula, by checking it again as the checker did and keeping each part."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, assert_never

from rulecast.base.names import fold, shortened, spelled_in
from rulecast.base.problems import Problems
from rulecast.language.check.checker import Checker
from rulecast.language.check.expressions import infer
from rulecast.language.check.scope import Binding, FormulaSetting, Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import OF_THE_FIGHT, Op
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import ActionRule, Constant, Effect, Field, FormulaRule, Program, Table
from rulecast.language.model.typed import Expr
from rulecast.language.model.values import Entry, Notes, Word
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.source.parse import syntax as s
from rulecast.source.parse.parser import BadFormula, parse, parse_template

Thing = Binding | Field | Constant | FormulaRule | Table | ActionRule | Entry | Word | t.Catalog | Effect
Things = Mapping[str, Any]  # by name
_ABOUT_THE_FIGHT = {
    Op.FIGHT_ROUND: Notes(about="The round, from 1. It is 0 in `start`, and outside a fight."),
    Op.FIGHTERS: Notes(about="Everyone in the fight, in the order given, those who are out too."),
}


class Subformula(NamedTuple):
    syntax: s.Syntax
    expr: Expr
    wanted: t.Type | None
    scope: Scope


class Mention(NamedTuple):
    """A name in the text, and all that could stand in its place."""

    name: str
    choices: Things
    is_field: bool = False

    @property
    def thing(self) -> Thing | None:
        return self.choices.get(spelled_in(self.choices, self.name) or self.name)


class _Recorder(Checker):
    parts: list[Subformula]

    def infer(self, node: s.Syntax, wanted: t.Type | None = None) -> Expr:
        scope, expr = self.scope, super().infer(node, wanted)
        self.parts.append(Subformula(node, expr, wanted, scope))
        return expr


def of_any_type(checker: Checker, syntax: s.Syntax) -> Expr:
    return checker.infer(syntax)


def parts_of(program: Program, setting: FormulaSetting, text: str) -> list[Subformula]:
    """Inner parts come first, and last the whole, rounded as it is where it stands. None, if it does not parse."""
    recorder = _Recorder(program, Problems(), setting.scope, setting.scalar.reworded(text), infer)
    recorder.parts = []
    with suppress(BadFormula, RecursionError), t.flows_kept_apart():
        for syntax in [parse(text)] if setting.check else parse_template(text):
            if not isinstance(syntax, str):
                whole = (setting.check or of_any_type)(recorder, syntax)
                recorder.parts.append(Subformula(syntax, whole, None, setting.scope))
    return recorder.parts


def first_of_each(*groups: Things) -> Things:
    """Where several have a name, the earliest wins."""
    found: dict[str, Thing] = {}
    for group in groups:
        found |= {name: thing for name, thing in group.items() if name not in found}
    return found


def names_in(program: Program, scope: Scope) -> Things:
    """In the order in which the checker looks for them."""
    local, own = {one.name: one.field or one for one in scope}, program.sheet.fields if scope.owner else {}
    return first_of_each(local, own, program.constants, program.tables, program.catalogs, program.formulas)


def bare_words_for(program: Program, type: t.Type | None) -> Things:
    """The bare words that mean a value of this type."""
    type = type and t.innermost(type)
    if type is program.effect_type:
        return program.effects
    if isinstance(type, t.Choice | t.Catalog):
        return type.members
    return program.actions if t.is_rule(type, "action") else {}


def _after_a_dot(program: Program, owner: s.Syntax, type: t.Type, scope: Scope) -> Things:
    word = fold(owner.name) if isinstance(owner, s.Name) else ""
    match Mention(word, names_in(program, scope)).thing:
        case t.Catalog() as catalog:
            return catalog.members
        case Binding(kind="outcome", results=results):
            return {one.name: one.field or one for one in results.values()}
        case None if program.is_shared(word):
            return program.shared.fields
        case None if word == "fight":
            place = program.tree.place
            return {
                key: Field(key, DEFINITIONS[op].gives, place, _ABOUT_THE_FIGHT[op]) for key, op in OF_THE_FIGHT.items()
            }
    if type is t.POOL:
        faces = ((face, one.place) for one in program.dice.values() for face in one.die.symbols)
        return {symbol: Field(symbol, t.INT, place) for face, place in faces for symbol in face}
    if isinstance(type, t.MapType):
        return bare_words_for(program, type.key)
    return program.sheet.fields if type is t.CHARACTER else type.fields if isinstance(type, t.RecordType) else {}


def mention_in(program: Program, parts: list[Subformula], offset: int) -> Mention | None:
    for syntax, expr, wanted, scope in parts:
        if isinstance(syntax, s.Dotted) and syntax.field.start <= offset < syntax.field.end:
            type = next((part.expr.type for part in reversed(parts) if part.syntax is syntax.of), t.UNKNOWN)
            return Mention(syntax.field.name, _after_a_dot(program, syntax.of, t.required(type), scope), is_field=True)
        name = syntax.of if isinstance(syntax, s.Dotted | s.Index | s.Call) else syntax
        if isinstance(name, s.Name) and name.start <= offset < name.end:
            members, names = bare_words_for(program, wanted), names_in(program, scope)
            is_member = isinstance(expr, typed.Literal) and isinstance(expr.value, Word | Entry | ActionRule)
            return Mention(name.name, first_of_each(members, names) if is_member else {**members, **names})
    return None


def notes_on(thing: Thing) -> Notes:
    return Notes() if isinstance(thing, Binding | Word) else thing.notes


def kind_of_thing(thing: Thing) -> str:
    match thing:
        case Field(derived=formula) if formula and not thing.can_be_given:
            return f"{thing.type}, always {formula.text}"
        case Binding(kind="outcome"):
            return "the results of an action"
        case Field() | Binding():
            return str(thing.type)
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
