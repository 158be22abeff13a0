"""What every check of a formula needs: what its names mean, and how a value is made to fit where it stands."""

from __future__ import annotations

from collections.abc import Callable

from rulecast.base import limits
from rulecast.base.names import listed, shortened
from rulecast.base.problems import ProblemCode, Problems
from rulecast.language.check.scope import Binding, Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import Program
from rulecast.language.model.typed import Expr, Operation, literal, operation
from rulecast.source.nodes import Scalar
from rulecast.source.parse import syntax as s

Located = s.Spanned | Expr
Rule = Callable[["Checker", s.Syntax, t.Type | None], Expr]


def unknown(at: Located) -> Expr:
    """Stands for what was reported."""
    return literal(at, t.UNKNOWN, None)


class Checker:
    """Checks the formula in one scalar. `rule` gives the meaning of one node, and comes back here for its parts."""

    def __init__(self, program: Program, problems: Problems, scope: Scope, scalar: Scalar, rule: Rule) -> None:
        self.program = program
        self.problems = problems
        self.scope = scope
        self.scalar = scalar
        self._rule = rule
        self._depth = 0

    def text(self, at: Located) -> str:
        return shortened(self.scalar.text[at.start : at.end])

    def whole_text(self, at: Located) -> str:
        return " ".join(self.scalar.text[at.start : at.end].split())

    def error(self, at: Located, code: ProblemCode, message: str, hint: str) -> Expr:
        self.problems.error(self.scalar.place_of(at.start, at.end), code, message, hint)
        return unknown(at)

    def mistyped(self, expr: Expr, objection: str, hint: str, at: Located | None = None) -> Expr:
        """Says what type it is, unless that is unknown."""
        if expr.type is t.UNKNOWN:
            return unknown(at or expr)
        return self.error(at or expr, "type", f"`{self.text(expr)}` is {t.described(expr.type)}, {objection}", hint)

    def binding(self, node: s.Syntax) -> Binding | None:
        return self.scope.find(node.name, self.scalar.source) if isinstance(node, s.Name) else None

    def infer(self, node: s.Syntax, wanted: t.Type | None = None) -> Expr:
        """`wanted` only settles what a bare word means; the result may have another type."""
        self._depth += 1
        if self._depth > limits.FORMULA_DEPTH:
            raise RecursionError
        expr = self._rule(self, node, wanted)
        self._depth -= 1
        template = t.required(expr.type)
        if not isinstance(template, t.RuleType) or template.kind != "template" or template.takes:
            return expr
        if wanted is t.NONE or t.is_rule(wanted, "template"):
            return expr
        text = typed.Invoke(expr.start, expr.end, t.TEXT, self.present(expr), ())
        return self._unless_none(expr, text) if isinstance(expr.type, t.Maybe) else text

    def resolve(self, node: s.Name) -> Expr | None:
        """What a bare name means where no particular type is wanted."""
        program, name = self.program, node.name
        if binding := self.binding(node):
            return self.local(node, binding)
        if self.scope.owner and (field := program.sheet.fields.find(name)):
            owner = self.present(typed.Local(node.start, node.start, self.scope.owner.type, self.scope.owner.key, True))
            return typed.FieldRead(node.start, node.end, field.type, owner, field)
        if constant := program.constants.find(name):
            return typed.ConstantRead(node.start, node.end, constant.type, constant)
        if table := program.tables.find(name):
            return literal(node, t.RuleType("table", members=(table,)), table)
        if catalog := program.catalogs.find(name):
            return literal(node, t.ListType(catalog), tuple(catalog.members.values()))
        if formula := program.formulas.find(name):
            return literal(node, t.RuleType("formula", formula.takes, formula.returns, (formula,)), formula)
        return None

    def local(self, node: s.Syntax, binding: Binding) -> Expr:
        binding.used = True
        if binding.kind == "outcome":
            hint = f"name one of them: {listed(f'{binding.name}.{one.name}' for one in binding.results.values())}"
            return self.error(node, "type", f"`{binding.name}` is all the results of an action", hint)
        return typed.Local(node.start, node.end, binding.type, binding.key)

    def member_of(self, node: s.Syntax, name: str, wanted: t.Type) -> Expr | None:
        wanted = t.required(wanted)
        if isinstance(wanted, t.Choice | t.Catalog) and (member := wanted.members.find(name)) is not None:
            return literal(node, wanted, member)
        if t.is_rule(wanted, "action") and (action := self.program.actions.find(name)):
            return literal(node, t.RuleType("action", members=(action,)), action)
        return None

    def is_bare_word(self, node: s.Syntax) -> bool:
        """Whether this can only be understood once it is known what type is wanted."""
        match node:
            case s.Name():
                return self.binding(node) is None and self.resolve(node) is None
            case s.Bracketed():
                return self.is_bare_word(node.inner)
            case s.ListOf():
                return all(map(self.is_bare_word, node.items))
            case s.IfElse():
                return self.is_bare_word(node.then) and self.is_bare_word(node.otherwise)
            case s.Value():
                return node.value is None or isinstance(node.value, str)
        return False

    def expect(self, node: s.Syntax, wanted: t.Type) -> Expr:
        return self.convert(self.infer(node, wanted), wanted)

    def behind(self, expr: Expr) -> Expr:
        """What a name was given by `let`."""
        while isinstance(expr, typed.Local) and (
            value := next((one.value for one in self.scope if one.key == expr.key), None)
        ):
            expr = value
        return expr

    def has_symbols(self, pool: Expr) -> bool:
        """Whether it is sure to."""
        match pool := self.behind(pool):
            case typed.DiceRoll():
                return pool.die.type is self.program.die_type
            case typed.Conditional():
                return self.has_symbols(pool.then) and self.has_symbols(pool.otherwise)
            case typed.Fold():
                return self.has_symbols(pool.item)
        return isinstance(pool, Operation) and any(self.has_symbols(one) for one in pool.operands if one.type is t.POOL)

    def numbered(self, pool: Expr) -> Expr:
        if self.program.dice and self.has_symbols(pool):
            hint = f"count one of them, as in `{self.text(pool)}.{next(iter(self.program.symbols), 'symbol')}`"
            self.error(pool, "type", f"`{self.text(pool)}` shows symbols, and is not a number", hint)
        return pool

    def total(self, expr: Expr) -> Expr:
        """Dice are their sum."""
        return self.convert(expr, t.INT) if expr.type is t.POOL else expr

    def summed(self, expr: Expr) -> Expr:
        """For where any value can stand, even dice that show symbols."""
        return expr if expr.type is t.POOL and self.has_symbols(expr) else self.total(expr)

    def present(self, expr: Expr) -> Expr:
        return operation(expr, expr.type.item, Op.PRESENT, expr) if isinstance(expr.type, t.Maybe) else expr

    def convert(self, expr: Expr, wanted: t.Type) -> Expr:
        if t.fits(expr.type, wanted):
            t.flow(expr.type, wanted)
            return expr
        actual, target = t.required(expr.type), t.required(wanted)
        if isinstance(expr.type, t.Maybe) and (
            t.fits(actual, target) or (t.is_numeric(actual) and t.is_numeric(target))
        ):
            converted = self.convert(self.present(expr), target)
            return self._unless_none(expr, converted) if isinstance(wanted, t.Maybe) else converted
        if actual is t.POOL and target in (t.INT, t.NUMBER):
            return operation(expr, t.INT, Op.TOTAL, self.numbered(expr))
        if isinstance(target, t.DeckType) and t.fits(expr.type, t.ListType(target.item)):
            return operation(expr, target, Op.TO_DECK, expr)
        if actual is t.NUMBER and target is t.INT:
            return operation(expr, t.INT, Op.TO_INT, expr)
        return self.mistyped(expr, f"but {t.described(wanted)} is wanted here", self._conversion_hint(expr, target))

    def _unless_none(self, expr: Expr, converted: Expr) -> Expr:
        if typed.may_roll(expr):
            return self.error(expr, "type", f"`{self.text(expr)}` may be none", "name it with `let` first")
        nothing = literal(expr, t.NONE, None)
        is_none = operation(expr, t.BOOL, Op.EQUAL, expr, nothing)
        kind, type = typed.ChoiceKind.UNLESS_NONE, t.optional(converted.type)
        return typed.Conditional(expr.start, expr.end, type, kind, is_none, nothing, converted)

    def _conversion_hint(self, expr: Expr, wanted: t.Type) -> str:
        text = self.text(expr)
        if expr.type is t.BOOL and t.is_numeric(wanted):
            if isinstance(expr, Operation) and Op.TOTAL in map(typed.operator_of, expr.operands):
                return f"this compares the dice's sum; to count the dice that pass, write `count({text})`"
            return f"write `(1 if {text} else 0)`"
        if wanted is t.BOOL:
            return f"compare it: `{text} {'> 0' if t.is_numeric(expr.type) else '!= none'}`"
        if t.is_rule(expr.type, "formula"):
            return f"a formula is called with what it takes, such as `{text}(attacker)`"
        if wanted is t.POOL:
            return "give dice, such as `3d6`; arithmetic on dice leaves only a number"
        if isinstance(wanted, t.Choice | t.Catalog):
            return f"choose from {listed(wanted.members)}"
        return f"give {t.described(wanted)}"
