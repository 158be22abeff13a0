"""Syntax to typed expressions: names, members, look-ups, calls and conversions."""

import re
from typing import assert_never

from rulecast.base import limits
from rulecast.base.names import Suggestion, closest, fold, listed, shortened, suggest
from rulecast.language.check import operations, pools
from rulecast.language.check.conversions import Checker
from rulecast.language.check.scope import Binding
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import SHARED, Field, Formula, Table
from rulecast.language.model.typed import Expr, Literal, literal, operation
from rulecast.language.model.values import MISSING, Value
from rulecast.source.parse import syntax as s
from rulecast.source.parse.parser import as_another_rollers


class Expressions(Checker):
    def infer(self, node: s.Syntax, wanted: t.Type | None = None) -> Expr:
        self._depth += 1
        try:
            if self._depth > limits.FORMULA_DEPTH:
                raise TooDeep
            expr = self._infer(node, wanted)
        finally:
            self._depth -= 1
        template = t.required(expr.type)
        if not isinstance(template, t.RuleType) or template.kind != "template" or template.takes:
            return expr
        if wanted is t.NONE or t.is_rule(wanted, "template"):
            return expr
        text = typed.Invoke(expr.start, expr.end, t.TEXT, self.present(expr), ())
        return self._unless_none(expr, text) if isinstance(expr.type, t.Maybe) else text

    def _infer(self, node: s.Syntax, wanted: t.Type | None) -> Expr:
        match node:
            case s.Value():
                return self._value(node, wanted)
            case s.Name():
                return self._name(node, wanted)
            case s.Group():
                return self.infer(node.inner, wanted)
            case s.Member():
                return self._member(node)
            case s.Index():
                return self._index(node)
            case s.Call():
                return self._call(node)
            case s.Unary() | s.Binary() | s.Conditional() | s.ListOf() | s.Each() | s.Dice():
                return operations.infer(self, node, wanted)
        assert_never(node)

    def _value(self, node: s.Value, wanted: t.Type | None) -> Expr:
        if isinstance(node.value, str):
            # Quotes reach the members whose names a formula could not spell.
            if wanted and isinstance(named := t.required(wanted), t.Choice | t.Catalog):
                return self._member_of(node, node.value, wanted) or self._no_member(node, node.value, named)
            return literal(node, t.TEXT, node.value)
        types: dict[type, t.Type] = {bool: t.BOOL, int: t.INT, type(None): t.NONE}
        return literal(node, types.get(type(node.value), t.NUMBER), node.value)

    def resolve(self, node: s.Name) -> Expr | None:
        """What a bare name means where no particular type is wanted."""
        program, name = self.program, node.name
        if binding := self.scope.find(name, self.scalar.source):
            return self._local(node, binding)
        if self.scope.owner and (field := program.sheet.fields.find(name)):
            owner = self.present(typed.Local(node.start, node.start, self.scope.owner.type, self.scope.owner.key, True))
            return typed.FieldRead(node.start, node.end, field.type, owner, field)
        if constant := program.constants.find(name):
            return typed.ConstantRead(node.start, node.end, constant.type, constant)
        if table := program.tables.find(name):
            return self._rule(node, t.RuleType("table"), table)
        if catalog := program.catalogs.find(name):
            return literal(node, t.ListType(catalog), tuple(catalog.members.values()))
        if formula := program.formulas.find(name):
            return self._rule(node, t.RuleType("formula", formula.takes, formula.returns), formula)
        return None

    def _local(self, node: s.Syntax, binding: Binding) -> Expr:
        binding.used = True
        if binding.kind == "outcome":
            hint = f"name one of them: {listed(f'{binding.name}.{one.name}' for one in binding.results.values())}"
            return self.error(node, "type", f"`{binding.name}` is all the results of an action", hint)
        return typed.Local(node.start, node.end, binding.type, binding.key)

    def _rule(self, node: s.Syntax, type: t.RuleType, rule: Value) -> Expr:
        type.members.append(rule)
        return literal(node, type, rule)

    def _member_of(self, node: s.Syntax, name: str, wanted: t.Type) -> Expr | None:
        wanted = t.required(wanted)
        if isinstance(wanted, t.Choice | t.Catalog) and (member := wanted.members.find(name)) is not None:
            return literal(node, wanted, member)
        if t.is_rule(wanted, "action") and (action := self.program.actions.find(name)):
            return self._rule(node, t.RuleType("action"), action)
        return None

    def is_bare_word(self, node: s.Syntax) -> bool:
        match node:
            case s.Name():
                return self.scope.find(node.name, self.scalar.source) is None and self.resolve(node) is None
            case s.Group():
                return self.is_bare_word(node.inner)
            case s.ListOf():
                return all(map(self.is_bare_word, node.items))
            case s.Conditional():
                return self.is_bare_word(node.then) and self.is_bare_word(node.otherwise)
            case s.Value():
                return node.value is None or isinstance(node.value, str)
            case s.Each() | s.Member() | s.Index() | s.Call() | s.Unary() | s.Binary() | s.Dice():
                return False
        assert_never(node)

    def _name(self, node: s.Name, wanted: t.Type | None) -> Expr:
        binding = self.scope.find(node.name, self.scalar.source)
        member = self._member_of(node, node.name, wanted) if wanted else None
        if member and binding and not t.fits(t.required(binding.type), member.type):
            return member
        found = self.resolve(node)
        rule = found.value if isinstance(found, Literal) else None
        if found and isinstance(rule, Formula) and not rule.takes and not t.is_rule(wanted, "formula"):
            found = typed.Invoke(node.start, node.end, rule.returns, found, ())
        if member and not (found and t.fits(t.required(found.type), member.type)):
            return member
        if not found and (die := self._member_of(node, node.name, self.program.die_type)):
            return die
        if not found and fold(node.name) in ("yes", "no"):  # as reports print them; a file's own names win
            return literal(node, t.BOOL, fold(node.name) == "yes")
        return found or self._unknown(node, wanted)

    def _no_member(self, node: s.Syntax, name: str, type: t.Choice | t.Catalog) -> Expr:
        if type.incomplete:
            return literal(node, t.UNKNOWN, None)
        near = closest(name, [one.name for one in self.scope]) if not closest(name, type.members) else None
        hint = Suggestion(near) if near else suggest(name, type.members)
        return self.error(node, "unknown-name", f"there is no `{shortened(name)}` in `{type}`", hint)

    def _unknown(self, node: s.Name, wanted: t.Type | None) -> Expr:
        program, name, scope = self.program, node.name, self.scope
        if program.incomplete or scope.incomplete or wanted is t.UNKNOWN or (scope.owner and program.sheet.incomplete):
            return literal(node, t.UNKNOWN, None)
        if wanted and isinstance(named := t.required(wanted), t.Choice | t.Catalog):
            return self._no_member(node, name, named)
        if re.match(r"[dDwW]\d", name) and (foreign := as_another_rollers(self.scalar.text)):
            return self.error(node, "unknown-name", f"nothing here is named `{name}`: {foreign.message}", foreign.hint)
        if t.is_rule(wanted, "action"):
            return self.error(node, "unknown-name", f"there is no action `{name}`", suggest(name, program.actions))
        known = [one.name for one in scope] + [*(program.sheet.fields if scope.owner else ()), *program.constants]
        known += [*program.tables, *program.catalogs, *program.formulas, *program.dice, *operations.FUNCTIONS]
        told = {fold(field.notes.about or ""): key for key, field in program.sheet.fields.items() if scope.owner}
        meant = told.get(fold(name)) or closest(name, known)
        dotted = re.match(r"\.(\w+)", self.scalar.text[node.end :])
        whose = program.sheet.fields.declared(dotted[1]) if dotted and not meant else None
        hint: str
        character = next((one.name for one in scope if t.required(one.type) is t.CHARACTER), None)
        choice = next(
            (type for type in program.types.values() if isinstance(type, t.Choice) and type.members.find(name)), None
        )
        if program.shared.fields.declared(name) or program.is_shared(fold(name)):
            hint = f"write `shared.{program.shared.fields.declared(name) or next(iter(program.shared.fields))}`"
        elif (field := program.sheet.fields.declared(name)) and not scope.owner:
            hint = f"say whose it is: `{character}.{field}`" if character else "add a `character` to what this takes"
        elif whose:
            hint = f"write just `{whose}` here" if scope.owner else f"add `{name}: character` to the inputs"
        elif fold(name) in operations.FUNCTIONS and not (meant and meant not in operations.FUNCTIONS):
            hint = f"it is a function: write `{fold(name)}(...)`"
        elif meant:
            hint = Suggestion(meant)
        elif choice:
            hint = f"it is one of `{choice}`, but nothing here says so: compare it with, or give it to, a `{choice}`"
        elif not program.tree.pairs:
            hint = f"give it a value, such as `{name}=3`"
        else:
            hint = "declare it on the sheet, as a constant or an input, or with `let`; text goes in quotes"
        message = f"`{name}` is not on the sheet" if scope.owner else f"nothing here is named `{name}`"
        return self.error(node, "unknown-name", message, hint)

    def _catalog(self, node: s.Syntax) -> t.Catalog | None:
        if isinstance(node, s.Name) and not self.scope.find(node.name, self.scalar.source):
            found = self.resolve(node)
            if (
                isinstance(found, Literal)
                and isinstance(found.type, t.ListType)
                and isinstance(found.type.item, t.Catalog)
            ):
                return found.type.item
        return None

    def _member(self, node: s.Member) -> Expr:
        name = node.field.name
        if catalog := self._catalog(node.of):
            return self._member_of(node, name, catalog) or self._no_member(node.field, name, catalog)
        binding = self.scope.find(node.of.name, self.scalar.source) if isinstance(node.of, s.Name) else None
        if binding and binding.kind == "outcome":
            binding.used = True
            if result := binding.results.get(fold(name)):
                return self._local(node, result)
            hint = suggest(name, [one.name for one in binding.results.values()], "the action has no results")
            return self.error(node.field, "unknown-name", f"`{name}` is not a result in `{binding.name}`", hint)
        if isinstance(node.of, s.Name) and self.program.is_shared(fold(node.of.name)) and self.is_bare_word(node.of):
            return self._shared(node)
        of = self.present(self.infer(node.of))
        if isinstance(of.type, t.MapType) and isinstance(of.type.key, t.Choice | t.Catalog):
            key = self._member_of(node.field, name, of.type.key) or self._no_member(node.field, name, of.type.key)
            return operation(node, of.type.item, Op.ITEM, of, key)
        if of.type is t.POOL and self.program.dice:
            return pools.symbol(self, node, of)
        record = self.program.sheet if of.type is t.CHARACTER else of.type
        if isinstance(record, t.RecordType) and (field := record.fields.find(name)):
            return (typed.FieldRead if of.type is t.CHARACTER else typed.Member)(
                node.start, node.end, field.type, of, field
            )
        if record is t.UNKNOWN or (isinstance(record, t.RecordType) and record.incomplete):
            return literal(node, t.UNKNOWN, None)
        if not isinstance(record, t.RecordType):
            message = f"`{self.text(of)}` is {t.described(of.type)}, which has no fields"
            hint = "look up a row first: `table[roll].column`" if t.is_rule(record, "table") else f"remove `.{name}`"
            return self.error(node.field, "type", message, hint)
        where = "on the sheet" if of.type is t.CHARACTER else f"a field of `{record}`"
        return self.error(node.field, "unknown-name", f"`{name}` is not {where}", suggest(name, record.fields))

    def _shared(self, node: s.Member) -> Expr:
        shared, name = self.program.shared, node.field.name
        if field := shared.fields.find(name):
            return typed.FieldRead(node.start, node.end, field.type, literal(node.of, t.CHARACTER, SHARED), field)
        if shared.incomplete:
            return literal(node, t.UNKNOWN, None)
        return self.error(node.field, "unknown-name", f"`{name}` is not a shared field", suggest(name, shared.fields))

    def _index(self, node: s.Index) -> Expr:
        if (catalog := self._catalog(node.of)) and len(node.keys) == 1:
            return self.expect(node.keys[0], catalog)
        of = self.present(self.infer(node.of))
        if isinstance(of.type, t.MapType) and len(node.keys) == 1:
            return operation(node, of.type.item, Op.ITEM, of, self.expect(node.keys[0], of.type.key))
        if isinstance(of.type, t.RuleType) and of.type.kind == "table":
            return self._lookup(node, of, of.type.candidates())
        if isinstance(of.type, t.ListType) and len(node.keys) == 1:
            return operations.position(self, node, of, of.type.item)
        for key in node.keys:
            self.infer(key, t.UNKNOWN)
        if of.type is t.UNKNOWN:
            return literal(node, t.UNKNOWN, None)
        message = f"`{self.text(of)}` is {t.described(of.type)}, and cannot be looked up like this"
        hint = "write `table[roll]`, `table[roll, heading]`, `map[key]` or `list[position]`"
        return self.error(node, "type", message, f"write `ranked({self.text(of)})[1]`" if of.type is t.POOL else hint)

    def _lookup(self, node: s.Index, of: Expr, known: list[Table]) -> Expr:
        roll = self.expect(node.keys[0], t.INT)
        if isinstance(of, Literal):
            tables, columns = known, known[0].columns
        else:
            tables = known or [one for one in self.program.tables.values() if bool(one.across) == (len(node.keys) > 1)]
            columns = shared_fields(f"row of {self.text(of)}", [one.columns for one in tables], every=bool(known))
        for table in tables:
            if len(node.keys) != (2 if table.across else 1):
                if table.incomplete:
                    return literal(node, t.UNKNOWN, None)
                hint = f"write `{self.text(of)}[roll{', heading' if table.across else ''}]`"
                axes = "two axes" if table.across else "one axis"
                return self.error(node, "type", f"the table `{table.name}` has {axes}", hint)
        across = tables[0].across if tables else None
        heading = (
            self.expect(node.keys[1], across if isinstance(across, t.Choice) else t.INT) if node.keys[1:] else None
        )
        return typed.Lookup(node.start, node.end, columns, of, roll, heading)

    def _call(self, node: s.Call) -> Expr:
        if isinstance(node.of, s.Name) and fold(node.of.name) in operations.FUNCTIONS:
            # A game may call a field `size` or a result `count`, and still use the function.
            own = None if self._is_outcome(node.of) else self.resolve(node.of)
            if own is None or not t.is_rule(own.type, "formula"):
                return operations.call(self, node, fold(node.of.name))
        callee = self.present(self.infer(node.of, t.RuleType("formula") if isinstance(node.of, s.Name) else t.NONE))
        type = callee.type
        if not isinstance(type, t.RuleType) or type.kind not in ("formula", "template"):
            for argument in node.arguments:
                self.infer(argument, t.UNKNOWN)
            if type is t.UNKNOWN:
                return callee
            message = f"`{self.text(callee)}` is {t.described(type)}, not a formula"
            return self.error(node, "type", message, "to multiply, write `*`; a table is looked up with `[roll]`")
        if len(node.arguments) > len(type.takes) or any(
            one.default is MISSING for one in type.takes[len(node.arguments) :]
        ):
            takes = ", ".join("a character" if one.name == "self" else one.name for one in type.takes)
            message = f"`{self.text(callee)}` takes {len(type.takes)}, but is given {len(node.arguments)}"
            return self.error(node, "type", message, f"write `{self.text(callee)}({takes})`")
        arguments = [
            self.expect(argument, field.type) for argument, field in zip(node.arguments, type.takes, strict=False)
        ]
        arguments += [
            Literal(node.end, node.end, field.type, field.default, True) for field in type.takes[len(arguments) :]
        ]
        return typed.Invoke(node.start, node.end, type.returns, callee, tuple(arguments))

    def _is_outcome(self, node: s.Name) -> bool:
        binding = self.scope.find(node.name, self.scalar.source)
        return binding is not None and binding.kind == "outcome"


class TooDeep(Exception):
    pass


def shared_fields(name: str, records: list[t.RecordType], *, every: bool) -> t.RecordType:
    """The fields that several records agree on: those in `every` one, or else in any."""
    shared = t.RecordType(name, loose=True)
    shared.incomplete = any(record.incomplete for record in records)
    by_name: dict[str, list[Field]] = {}
    for record in records:
        for field in record.fields.values():
            by_name.setdefault(fold(field.name), []).append(field)
    for fields in by_name.values():
        type: t.Type | None = fields[0].type
        for other in fields[1:]:
            type = type and t.common(type, other.type)
        if type and all(t.fits(one.type, type) for one in fields) and (len(fields) == len(records) or not every):
            field = Field(fields[0].name, type, fields[0].place)
            field.numbers = {number for one in fields for number in one.numbers}
            shared.fields.add(field.name, field)
    return shared
