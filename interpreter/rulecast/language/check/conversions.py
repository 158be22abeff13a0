"""The part of checking a formula that makes a value fit where it stands, or says why it cannot."""

from abc import ABC, abstractmethod

from rulecast.base.names import listed, shortened
from rulecast.base.problems import ProblemCode, Problems
from rulecast.language.check.scope import Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import Program
from rulecast.language.model.typed import Expr, Operation, literal, operation
from rulecast.source.nodes import Scalar
from rulecast.source.parse import syntax as s

Located = s.Node | Expr


class Checker(ABC):
    """Checks the formula in one scalar."""

    def __init__(self, program: Program, problems: Problems, scope: Scope, scalar: Scalar) -> None:
        self.program = program
        self.problems = problems
        self.scope = scope
        self.scalar = scalar
        self._depth = 0

    def text(self, at: Located) -> str:
        return shortened(self.scalar.text[at.start : at.end])

    def whole_text(self, at: Located) -> str:
        return " ".join(self.scalar.text[at.start : at.end].split())

    def error(self, at: Located, code: ProblemCode, message: str, hint: str) -> Expr:
        self.problems.error(self.scalar.place_of(at.start, at.end), code, message, hint)
        return literal(at, t.UNKNOWN, None)

    def expect(self, node: s.Syntax, wanted: t.Type) -> Expr:
        return self.convert(self.infer(node, wanted), wanted)

    def number(self, node: s.Syntax) -> Expr:
        """A number that keeps its own type: `int` if it is sure to be whole."""
        return self.convert(self.infer(node, t.NUMBER), t.NUMBER)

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
            case typed.Roll():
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

    def summed(self, expr: Expr) -> Expr:
        """For where any value can stand: dice are their sum, unless they show symbols."""
        return self.convert(expr, t.INT) if expr.type is t.POOL and not self.has_symbols(expr) else expr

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
        message = f"`{self.text(expr)}` is {t.described(expr.type)}, but {t.described(wanted)} is wanted here"
        return self.error(expr, "type", message, self._conversion_hint(expr, target))

    def _unless_none(self, expr: Expr, converted: Expr) -> Expr:
        if any(typed.rolls(part) or isinstance(part, typed.Invoke) for part in typed.walk(expr)):
            return self.error(expr, "type", f"`{self.text(expr)}` may be none", "name it with `let` first")
        nothing = literal(expr, t.NONE, None)
        is_none = operation(expr, t.BOOL, Op.EQUAL, expr, nothing)
        return typed.Conditional(
            expr.start, expr.end, t.optional(converted.type), typed.ChoiceKind.UNLESS_NONE, is_none, nothing, converted
        )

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

    @abstractmethod
    def infer(self, node: s.Syntax, wanted: t.Type | None = None) -> Expr:
        """`wanted` only settles what a bare word means; the result may have another type."""

    @abstractmethod
    def is_bare_word(self, node: s.Syntax) -> bool:
        """Whether this can only be understood once it is known what type is wanted."""
