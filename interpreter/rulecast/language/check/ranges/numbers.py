"""Follows the range of each number through formulas, and notes what each look-up can ask of its table."""

from functools import partial, reduce
from math import inf
from typing import assert_never

from rulecast.base.problems import Place
from rulecast.language.check.literals import numbers_in
from rulecast.language.check.ranges import intervals as r
from rulecast.language.check.ranges.intervals import ANY, Interval
from rulecast.language.check.ranges.known import Keys, Known, at_most, merged
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import MIRRORED, NEGATED, OPS, ROUNDINGS, FoldKind, Op
from rulecast.language.model.program import Field, FormulaRule, Program, Table
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import Word
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.language.semantics.pools import DIE, SET

MOST_CALLS = 20_000
_MANY = 500
_EITHER = r.of([0, 1])
Ways = tuple[list[Known], list[Known]]  # the paths on which a test fails, and those on which it holds


class Numbers:
    """Unless `thorough`, what a great many formulas in one field come to is taken to be anything.

    A truth value stands as a number. With more than one path, so do a choice's member and a table, and what no path
    reaches is passed over. That is slower, so it is only for confirming a warning.
    """

    def __init__(self, program: Program, *, thorough: bool = True, most_paths: int = 1) -> None:
        self.thorough, self.most_paths, self.keys = thorough, most_paths, Keys()
        self.cut_corners = False
        self.program = program
        self.lookups: list[tuple[Table, Place, Interval, Interval | None]] = []
        self._calls: dict[tuple[object, ...], Interval] = {}
        self._called: set[Expr] = set()
        self._code: Code | None = None

    def formula(self, formula: FormulaRule, arguments: tuple[Interval, ...] | None = None) -> Interval:
        if arguments is None or len(self._calls) > MOST_CALLS:
            arguments = tuple(map(self.declared, formula.takes))
        key = (formula.body.root, arguments)
        if key not in self._calls:
            self._called.add(formula.body.root)
            known: Known = {field.key: one for field, one in zip(formula.takes, arguments, strict=True)}
            self._calls[key] = self.code(formula.body, known)
        return self._calls[key]

    def unless_called(self, formula: FormulaRule) -> None:
        if formula.body.root not in self._called:
            self.formula(formula)

    def declared(self, field: Field) -> Interval:
        return reduce(partial(r.combine, "+"), map(self.declared, field.adds), self._own(field))

    def _own(self, field: Field) -> Interval:
        if field.derived:
            return self.formula(field.derived)
        low = self.formula(field.low).low if isinstance(field.low, FormulaRule) else field.low
        high = self.formula(field.high).high if isinstance(field.high, FormulaRule) else field.high
        return Interval(-inf if low is None else low, inf if high is None else high)

    def code(self, code: Code, known: Known) -> Interval:
        outer, self._code = self._code, code
        found = self.value(code.root, known)
        self._code = outer
        return found

    def value(self, expr: Expr, known: Known) -> Interval:
        """For a list or a map, what its items can be."""
        if known and (found := known.get(self.keys[expr], ANY)) != ANY:
            return found
        if isinstance(expr, typed.Literal):
            return self._literal(expr)
        found = self._worked_out(expr, known)
        if isinstance(expr.type, t.Choice) and self.most_paths > 1 and not isinstance(expr, typed.Conditional):
            return r.of(range(len(expr.type.members)))
        return _EITHER if expr.type is t.BOOL else found

    def _literal(self, literal: typed.Literal) -> Interval:
        value, type = literal.value, t.required(literal.type)
        if isinstance(value, Table) and self.most_paths > 1:
            return r.of([list(self.program.tables.values()).index(value)])
        if isinstance(value, Word) and isinstance(type, t.Choice) and self.most_paths > 1:
            return r.of([list(type.members).index(value)])
        if isinstance(value, bool):
            return r.of([int(value)])
        return r.of(numbers_in(value)) if t.innermost(type) in (t.INT, t.NUMBER) else ANY

    def _worked_out(self, expr: Expr, known: Known) -> Interval:
        match expr:
            case typed.ConstantRead():
                return r.of(numbers_in(expr.constant.value)) if t.innermost(expr.type) in (t.INT, t.NUMBER) else ANY
            case typed.Local() | typed.Literal():
                return ANY
            case typed.FieldRead():
                self.value(expr.of, known)
                return self.declared(expr.field)
            case typed.Member():
                self.value(expr.of, known)
                return ANY if expr.of.type in (SET, DIE) else r.of(expr.field.numbers)
            case typed.Conditional():
                ways = zip((expr.otherwise, expr.then), self.ways(expr.test, known), strict=True)
                return r.either(
                    *(self.value(one, path) for one, paths in ways if one.type is not t.NONE for path in paths)
                )
            case typed.DiceRoll():
                return self._roll(expr, known)
            case typed.Invoke():
                self.value(expr.formula, known)
                arguments = tuple(self.value(argument, known) for argument in expr.arguments)
                candidates = t.candidates(expr.formula.type)
                if len(candidates) > _MANY and not self.thorough:
                    self.cut_corners = True
                    return ANY
                return r.either(*{self.formula(one, arguments) for one in candidates})
            case typed.Lookup():
                self._lookup(expr, known)
                return ANY
            case typed.Fold():
                over = self.value(expr.over, known)
                inner: Known = {**known, expr.key: Interval(over.low, over.high, over.values)}
                if expr.only:
                    inner = merged(*self.ways(expr.only, inner)[True] or [inner])
                item = self.value(expr.item, inner)
                if expr.by:
                    self.value(expr.by, inner)
                if expr.kind is FoldKind.POOL:
                    return r.pool(Interval(0, inf), item.die or item)
                if expr.kind is FoldKind.COUNT:
                    return Interval(0, over.dice.high if over.dice else inf)
                return r.pool(Interval(0, inf), item) if expr.kind is FoldKind.SUM else item
            case typed.Operation():
                operands = [self.value(operand, known) for operand in expr.operands]
                if expr.operator is Op.TO_INT:
                    return r.each(ROUNDINGS[self.program.rounding], *operands)
                return DEFINITIONS[expr.operator].range(*operands)
        assert_never(expr)

    def _roll(self, roll: typed.DiceRoll, known: Known) -> Interval:
        dice, die = self.value(roll.count, known), self.value(roll.die, known)
        if roll.die.type is t.INT:
            die = r.between(1, die.high) if 1 <= die.high < inf else Interval(1, inf)
        for kind, comparison, amount_expr in roll.rules:
            amount = self.value(amount_expr, known)
            if kind in ("!", "e"):
                dice = Interval(dice.low, inf)
            elif kind == "!!":
                die = Interval(die.low if die.high >= 0 else -inf, inf)
            elif kind == "r":
                die = r.narrowed(die, NEGATED[OPS[comparison]], amount, whole=True)
            elif kind in ("kh", "kl"):
                dice = r.combine("min", dice, amount)
            elif kind in ("dh", "dl"):
                dice = r.combine("max", r.of([0]), r.combine("-", dice, amount))
        return r.pool(dice, die)

    def _lookup(self, lookup: typed.Lookup, known: Known) -> None:
        numbers, tables = self.value(lookup.table, known).values, t.candidates(lookup.table.type)
        if numbers:
            tables = [table for at, table in enumerate(self.program.tables.values()) if at in numbers]
        roll = self.value(lookup.roll, known)
        heading = self.value(lookup.heading, known) if lookup.heading else None
        assert self._code
        self.lookups += [(table, self._code.place(lookup), roll, heading) for table in tables]

    def test(self, code: Code, known: Known) -> Ways:
        self._code = code
        return self.ways(code.root, known)

    def ways(self, test: Expr, known: Known) -> Ways:
        fails, holds = self._ways(test, known)
        return (fails, holds) if self.most_paths > 1 else (fails or [known], holds or [known])

    def _ways(self, test: Expr, known: Known) -> Ways:
        """They are found together, or else the work would double with each `and`."""
        if isinstance(test, typed.Conditional):
            firsts = zip((test.otherwise, test.then), self._ways(test.test, known), strict=True)
            ends = [self._ways(branch, path) for branch, paths in firsts for path in paths]
            fails, holds = ([path for end in ends for path in end[at]] for at in (False, True))
            return at_most(self.most_paths, fails), at_most(self.most_paths, holds)
        if isinstance(test, typed.Operation) and test.operator is Op.NOT:
            return self._ways(test.operands[0], known)[::-1]
        truths = self.value(test, known).values or (0, 1)
        fails, holds = (self._given(test, truth, known) if truth in truths else [] for truth in (0, 1))
        return fails, holds

    def _given(self, test: Expr, holds: int, known: Known) -> list[Known]:
        path = {**known, self.keys[test]: r.of([holds])}
        if isinstance(test, typed.Operation) and test.operator in NEGATED:
            comparison, (left, right) = test.operator if holds else NEGATED[test.operator], test.operands
            if all(t.is_numeric(side.type) or isinstance(side.type, t.Choice) for side in (left, right)):
                first, second = self.value(left, known), self.value(right, known)
                if not r.may_hold(comparison, first, second):
                    return []
                whole = t.NUMBER not in (left.type, right.type)
                path[self.keys[left]] = r.narrowed(first, comparison, second, whole=whole)
                path[self.keys[right]] = r.narrowed(second, MIRRORED[comparison], first, whole=whole)
        path.pop(None, None)
        return [path]
