"""Syntax to typed expressions: names, members, look-ups, calls and conversions."""

import re
from typing import assert_never

from rulecast.base.names import Names, Suggestion, closest, fold, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.language.check import operations, pools
from rulecast.language.check.checker import Checker, unknown
from rulecast.language.check.context import type_in_words
from rulecast.language.check.operations import FUNCTIONS
from rulecast.language.check.scope import Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import OF_THE_FIGHT, Op
from rulecast.language.model.program import SHARED, Field, FormulaRule, Program, Table
from rulecast.language.model.typed import Expr, Literal, literal, operation
from rulecast.language.model.values import MISSING
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.source.nodes import Scalar
from rulecast.source.parse import syntax as s
from rulecast.source.parse.parser import as_another_rollers


def checker_for(program: Program, problems: Problems, scope: Scope, scalar: Scalar) -> Checker:
    return Checker(program, problems, scope, scalar, infer)


def infer(c: Checker, node: s.Syntax, wanted: t.Type | None) -> Expr:
    match node:
        case s.Value():
            return _value(c, node, wanted)
        case s.Name():
            return _name(c, node, wanted)
        case s.Bracketed():
            return c.infer(node.inner, wanted)
        case s.Dotted():
            return _member(c, node)
        case s.Index():
            return _index(c, node)
        case s.Call():
            return _call(c, node)
        case s.Unary():
            return operations.unary(c, node)
        case s.Binary():
            return operations.binary(c, node, wanted)
        case s.IfElse():
            return operations.conditional(c, node, wanted)
        case s.ListOf() | s.Comprehension():
            return operations.listing(c, node, wanted)
        case s.DiceTerm():
            return pools.dice(c, node)
    assert_never(node)


def _value(c: Checker, node: s.Value, wanted: t.Type | None) -> Expr:
    if isinstance(node.value, str):
        # Quotes reach the members whose names a formula could not spell.
        if wanted and isinstance(named := t.required(wanted), t.Choice | t.Catalog):
            return _member_of(c, node, node, node.value, named)
        return literal(node, t.TEXT, node.value)
    types: dict[type, t.Type] = {bool: t.BOOL, int: t.INT, type(None): t.NONE}
    return literal(node, types.get(type(node.value), t.NUMBER), node.value)


def _name(c: Checker, node: s.Name, wanted: t.Type | None) -> Expr:
    binding, member = c.binding(node), c.member_of(node, node.name, wanted) if wanted else None
    if member and binding and not t.fits(t.required(binding.type), member.type):
        return member
    found = c.resolve(node)
    rule = found.value if isinstance(found, Literal) else None
    if found and isinstance(rule, FormulaRule) and not rule.takes and not t.is_rule(wanted, "formula"):
        found = typed.Invoke(node.start, node.end, rule.returns, found, ())
    if member and not (found and t.fits(t.required(found.type), member.type)):
        return member
    for named in () if found else (c.program.die_type, c.program.effect_type):
        if member := c.member_of(node, node.name, named):
            return member
    if not found and fold(node.name) in ("yes", "no"):  # as reports print them; a file's own names win
        return literal(node, t.BOOL, fold(node.name) == "yes")
    return found or _unknown(c, node, wanted)


def _member_of(c: Checker, whole: s.Syntax, node: s.Syntax, name: str, type: t.Choice | t.Catalog) -> Expr:
    if member := c.member_of(whole, name, type):
        return member
    if type.incomplete:
        return unknown(node)
    near = closest(name, [one.name for one in c.scope]) if not closest(name, type.members) else None
    hint = Suggestion(near) if near else suggest(name, type.members)
    return c.error(node, "unknown-name", f"there is no `{shortened(name)}` in {type_in_words(c.program, type)}", hint)


def _unknown(c: Checker, node: s.Name, wanted: t.Type | None) -> Expr:
    program, name, scope = c.program, node.name, c.scope
    if program.incomplete or scope.incomplete or wanted is t.UNKNOWN or (scope.owner and program.sheet.incomplete):
        return unknown(node)
    if wanted and isinstance(named := t.required(wanted), t.Choice | t.Catalog):
        return _member_of(c, node, node, name, named)
    if re.match(r"[^\W\d]\d|o$", name) and (foreign := as_another_rollers(c.scalar.text)):
        return c.error(node, "unknown-name", f"nothing here is named `{name}`: {foreign.message}", foreign.hint)
    if t.is_rule(wanted, "action"):
        return c.error(node, "unknown-name", f"there is no action `{name}`", suggest(name, program.actions))
    message = f"`{name}` is not on the sheet" if scope.owner else f"nothing here is named `{name}`"
    return c.error(node, "unknown-name", message, _hint_for_unknown(c, name, c.scalar.text[node.end :]))


def _hint_for_unknown(c: Checker, name: str, following: str) -> str:
    program, scope, sheet = c.program, c.scope, c.program.sheet.fields
    known = [one.name for one in scope] + [*(sheet if scope.owner else ()), *program.constants]
    known += [*program.tables, *program.catalogs, *program.formulas, *program.dice, *FUNCTIONS]
    told = {fold(field.notes.about or ""): key for key, field in sheet.items() if scope.owner}
    meant = told.get(fold(name)) or closest(name, known)
    if program.shared.fields.declared(name) or program.is_shared(fold(name)):
        return f"write `shared.{program.shared.fields.declared(name) or next(iter(program.shared.fields))}`"
    if (field := sheet.declared(name)) and not scope.owner:
        character = next((one.name for one in scope if t.required(one.type) is t.CHARACTER), None)
        return f"say whose it is: `{character}.{field}`" if character else "add a `character` to what this takes"
    if not meant and (dotted := re.match(r"\.(\w+)", following)) and (field := sheet.declared(dotted[1])):
        return f"write just `{field}` here" if scope.owner else f"add `{name}: character` to the inputs"
    if fold(name) in FUNCTIONS and (not meant or meant in FUNCTIONS):
        return f"it is a function: write `{fold(name)}(...)`"
    if meant:
        return Suggestion(meant)
    for choice in program.types.values():
        if isinstance(choice, t.Choice) and choice.members.find(name):
            return f"it is one of `{choice}`, but nothing here says so: compare it with, or give it to, a `{choice}`"
    if not program.tree.pairs:
        return f"give it a value, such as `{name}=3`"
    return "declare it on the sheet, as a constant or an input, or with `let`; text goes in quotes"


def _catalog(c: Checker, node: s.Syntax) -> t.Catalog | None:
    found = c.resolve(node) if isinstance(node, s.Name) and not c.binding(node) else None
    item = found.type.item if isinstance(found, Literal) and isinstance(found.type, t.ListType) else None
    return item if isinstance(item, t.Catalog) else None


def _member(c: Checker, node: s.Dotted) -> Expr:
    name = node.field.name
    if catalog := _catalog(c, node.of):
        return _member_of(c, node, node.field, name, catalog)
    if (binding := c.binding(node.of)) and binding.kind == "outcome":
        binding.used = True
        if result := binding.results.get(fold(name)):
            return c.local(node, result)
        hint = suggest(name, [one.name for one in binding.results.values()], "the action has no results")
        return c.error(node.field, "unknown-name", f"`{name}` is not a result in `{binding.name}`", hint)
    word = fold(node.of.name) if isinstance(node.of, s.Name) and c.is_bare_word(node.of) else ""
    if word == "fight":
        if op := OF_THE_FIGHT.get(fold(name)):
            return operation(node, DEFINITIONS[op].gives, op)
        return c.error(node.field, "unknown-name", f"a fight has no `{name}`", suggest(name, OF_THE_FIGHT))
    of = literal(node.of, t.CHARACTER, SHARED) if c.program.is_shared(word) else c.present(c.infer(node.of))
    if isinstance(of.type, t.MapType) and isinstance(of.type.key, t.Choice | t.Catalog):
        key = _member_of(c, node.field, node.field, name, of.type.key)
        return operation(node, of.type.item, Op.ITEM, of, key)
    if of.type is t.POOL and c.program.dice:
        return pools.symbol(c, node, of)
    record, where = of.type, f"a field of `{of.type}`"
    if c.program.is_shared(word):
        record, where = c.program.shared, "a shared field"
    elif of.type is t.CHARACTER:
        record, where = c.program.sheet, "on the sheet"
    if not isinstance(record, t.RecordType):
        hint = "look up a row first: `table[roll].column`" if t.is_rule(record, "table") else f"remove `.{name}`"
        return c.mistyped(of, "which has no fields", hint, node.field)
    if field := record.fields.find(name):
        read = typed.FieldRead if of.type is t.CHARACTER else typed.Member
        return read(node.start, node.end, field.type, of, field)
    if record.incomplete:
        return unknown(node)
    hint = suggest(name, record.fields)
    if record is c.program.sheet and c.program.effects.find(name):
        hint = f"it is an effect: write `{name} in {c.text(of)}.effects`"
    return c.error(node.field, "unknown-name", f"`{name}` is not {where}", hint)


def _index(c: Checker, node: s.Index) -> Expr:
    if (catalog := _catalog(c, node.of)) and len(node.keys) == 1:
        return c.expect(node.keys[0], catalog)
    of = c.present(c.infer(node.of))
    if isinstance(of.type, t.MapType) and len(node.keys) == 1:
        return operation(node, of.type.item, Op.ITEM, of, c.expect(node.keys[0], of.type.key))
    if isinstance(of.type, t.RuleType) and of.type.kind == "table":
        return _lookup(c, node, of, of.type.candidates())
    if isinstance(of.type, t.ListType) and len(node.keys) == 1:
        return operations.position(c, node, of, of.type.item)
    for key in node.keys:
        c.infer(key, t.UNKNOWN)
    hint = "write `table[roll]`, `table[roll, heading]`, `map[key]` or `list[position]`"
    hint = f"write `ranked({c.text(of)})[1]`" if of.type is t.POOL else hint
    return c.mistyped(of, "and cannot be looked up like this", hint, node)


def _lookup(c: Checker, node: s.Index, of: Expr, known: list[Table]) -> Expr:
    by, two_axes = known[0].by if known else None, len(node.keys) > 1
    if other := next((one for one in known if one.by is not by), None):
        message = f"`{c.text(of)}` may be `{known[0].name}` or `{other.name}`, whose rows go by different things"
        return c.error(node, "type", message, "give both tables the same `by`")
    roll = c.expect(node.keys[0], by or (t.UNKNOWN if known and known[0].incomplete else t.INT))
    tables = known or [one for one in c.program.tables.values() if not one.by and bool(one.across) == two_axes]
    every = [one.columns for one in tables]
    columns = every[0] if isinstance(of, Literal) else shared_fields(f"row of {c.text(of)}", every, every=bool(known))
    for table in tables:
        if len(node.keys) != (2 if table.across else 1):
            if table.incomplete:
                return unknown(node)
            hint = f"write `{c.text(of)}[{table.by or 'roll'}{', heading' if table.across else ''}]`"
            axes = "two axes" if table.across else "one axis"
            return c.error(node, "type", f"the table `{table.name}` has {axes}", hint)
    across = tables[0].across if tables else None
    heading = c.expect(node.keys[1], across if isinstance(across, t.Choice) else t.INT) if two_axes else None
    return typed.Lookup(node.start, node.end, columns, of, roll, heading)


def _call(c: Checker, node: s.Call) -> Expr:
    if isinstance(node.of, s.Name) and fold(node.of.name) in FUNCTIONS:
        # A game may call a field `size` or a result `count`, and still use the function.
        own = None if (binding := c.binding(node.of)) and binding.kind == "outcome" else c.resolve(node.of)
        if own is None or not t.is_rule(own.type, "formula"):
            return operations.call(c, node, fold(node.of.name))
    callee = c.present(c.infer(node.of, t.RuleType("formula") if isinstance(node.of, s.Name) else t.NONE))
    type = callee.type
    if not isinstance(type, t.RuleType) or type.kind not in ("formula", "template"):
        for argument in node.arguments:
            c.infer(argument, t.UNKNOWN)
        return c.mistyped(callee, "not a formula", "to multiply, write `*`; a table is looked up with `[roll]`", node)
    left_out = type.takes[len(node.arguments) :]
    if len(node.arguments) > len(type.takes) or any(one.default is MISSING for one in left_out):
        takes = ", ".join("a character" if one.name == "self" else one.name for one in type.takes)
        message = f"`{c.text(callee)}` takes {len(type.takes)}, but is given {len(node.arguments)}"
        return c.error(node, "type", message, f"write `{c.text(callee)}({takes})`")
    arguments = [c.expect(argument, field.type) for argument, field in zip(node.arguments, type.takes, strict=False)]
    arguments += [Literal(node.end, node.end, field.type, field.default, True) for field in left_out]
    return typed.Invoke(node.start, node.end, type.returns, callee, tuple(arguments))


def shared_fields(name: str, records: list[t.RecordType], *, every: bool) -> t.RecordType:
    """The fields that several records agree on: those in `every` one, or else in any."""
    shared: dict[str, Field] = {}
    by_name: dict[str, list[Field]] = {}
    for record in records:
        for field in record.fields.values():
            by_name.setdefault(field.key, []).append(field)
    for fields in by_name.values():
        type: t.Type | None = fields[0].type
        for other in fields[1:]:
            type = type and t.common(type, other.type)
        if type and all(t.fits(one.type, type) for one in fields) and (len(fields) == len(records) or not every):
            numbers = frozenset(number for one in fields for number in one.numbers)
            shared[fields[0].name] = Field(fields[0].name, type, fields[0].place, numbers=numbers)
    return t.RecordType(name, Names(shared), any(record.incomplete for record in records), loose=True)
