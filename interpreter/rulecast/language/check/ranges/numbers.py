"""Follows the range of each number through the rules, and notes what each look-up can ask of its table."""

from functools import partial, reduce
from math import inf
from typing import Any, assert_never

from rulecast.base.problems import Place
from rulecast.language.check.literals import numbers_in
from rulecast.language.check.ranges import intervals as r
from rulecast.language.check.ranges.intervals import ANY, Interval
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import LOSSLESS, MIRRORED, NEGATED, OPS, ROUNDINGS, FoldKind, Op
from rulecast.language.model.program import ActionRule, Field, FormulaRule, Program, Table
from rulecast.language.model.typed import Code, Expr
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.language.semantics.pools import DIE, SET

# What is known of each local by its key, and of a character's field by (local's key, field's name).
Known = dict[Any, Interval]
MOST_CALLS = 20_000
_MANY = 500


def _key(expr: Expr) -> str | tuple[str, str] | None:
    expr = typed.unconverted(expr, LOSSLESS)
    if isinstance(expr, typed.FieldRead) and isinstance(expr.of, typed.Local):
        return expr.of.key, expr.field.name
    return expr.key if isinstance(expr, typed.Local) else None


def merged(*ways: Known) -> Known:
    return {key: r.either(*(way[key] for way in ways)) for key in ways[0] if all(key in way for way in ways)}


class Numbers:
    """Unless `thorough`, what a great many formulas in one field come to is taken to be anything."""

    def __init__(self, program: Program, *, thorough: bool = True) -> None:
        self.thorough = thorough
        self.cut_corners = False
        self.program = program
        self.lookups: list[tuple[Table, Place, Interval, Interval | None]] = []
        self._calls: dict[tuple[object, ...], Interval] = {}
        self._called: set[Expr] = set()
        self._actions: dict[ActionRule, Known] = {}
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
        match expr:
            case typed.Literal():
                return r.of(numbers_in(expr.value)) if t.innermost(expr.type) in (t.INT, t.NUMBER) else ANY
            case typed.ConstantRead():
                return r.of(numbers_in(expr.constant.value)) if t.innermost(expr.type) in (t.INT, t.NUMBER) else ANY
            case typed.Local():
                return known.get(expr.key, ANY)
            case typed.FieldRead():
                self.value(expr.of, known)
                return known.get(_key(expr) or "") or self.declared(expr.field)
            case typed.Member():
                self.value(expr.of, known)
                return ANY if expr.of.type in (SET, DIE) else r.of(expr.field.numbers)
            case typed.Conditional():
                self.value(expr.test, known)
                then = self.value(expr.then, self.given(expr.test, True, known))
                otherwise = self.value(expr.otherwise, self.given(expr.test, False, known))
                if t.NONE in (expr.then.type, expr.otherwise.type):
                    return then if expr.otherwise.type is t.NONE else otherwise
                return r.either(then, otherwise)
            case typed.DiceRoll():
                return self._roll(expr, known)
            case typed.Invoke():
                self.value(expr.formula, known)
                arguments = tuple(self.value(argument, known) for argument in expr.arguments)
                assert isinstance(expr.formula.type, t.RuleType)
                candidates = expr.formula.type.candidates()
                if len(candidates) > _MANY and not self.thorough:
                    self.cut_corners = True
                    return ANY
                found = {self.formula(one, arguments) for one in candidates}
                return r.either(*found) if found else ANY
            case typed.Lookup():
                self._lookup(expr, known)
                return ANY
            case typed.Fold():
                over = self.value(expr.over, known)
                inner: Known = {**known, expr.key: Interval(over.low, over.high, over.values)}
                if expr.only:
                    self.value(expr.only, inner)
                    inner = self.given(expr.only, True, inner)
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
                die = narrowed(die, NEGATED[OPS[comparison]], amount, whole=True)
            elif kind in ("kh", "kl"):
                dice = r.combine("min", dice, amount)
            elif kind in ("dh", "dl"):
                dice = r.combine("max", r.of([0]), r.combine("-", dice, amount))
        return r.pool(dice, die)

    def _lookup(self, lookup: typed.Lookup, known: Known) -> None:
        self.value(lookup.table, known)
        roll = self.value(lookup.roll, known)
        heading = self.value(lookup.heading, known) if lookup.heading else None
        assert self._code
        self.lookups += [(table, self._code.place(lookup), roll, heading) for table in self.tables(lookup, known)]

    def tables(self, lookup: typed.Lookup, known: Known) -> list[Table]:
        assert isinstance(lookup.table.type, t.RuleType)
        return lookup.table.type.candidates()

    def given(self, test: Expr, holds: bool, known: Known) -> Known:
        """What is known once a test has come out as `holds`."""
        if isinstance(test, typed.Conditional):
            both, rest = (test.then, test.otherwise) if holds else (test.otherwise, test.then)
            if isinstance(rest, typed.Literal) and rest.value is not holds:
                return self.given(both, holds, self.given(test.test, holds, known))
        if isinstance(test, typed.Operation) and test.operator is Op.NOT:
            return self.given(test.operands[0], not holds, known)
        if not isinstance(test, typed.Operation) or test.operator not in NEGATED:
            return known
        comparison, known = test.operator if holds else NEGATED[test.operator], dict(known)
        left, right = test.operands
        whole = left.type is t.INT and right.type is t.INT
        for side, other, seen_as in ((left, right, comparison), (right, left, MIRRORED[comparison])):
            if (key := _key(side)) and t.is_numeric(side.type):
                logged = len(self.lookups)
                known[key] = narrowed(self.value(side, known), seen_as, self.value(other, known), whole=whole)
                del self.lookups[logged:]
        return known

    def at_the_start(self, action: ActionRule) -> Known:
        inputs = {field.key: self.declared(field) for field in action.inputs.values()}
        return inputs | {field.key: r.of(numbers_in(field.default)) for field in action.results.values()}

    def action(self, action: ActionRule) -> Known:
        """What is known when the action ends."""
        if action not in self._actions:
            self._actions[action] = {}  # for a `once` step that runs it again
            stops: list[Known] = []
            known = merged(self.block(action.steps, self.at_the_start(action), stops), *stops)
            self._actions[action] = merged(self.block(action.end, known, stops := []), *stops)
        return self._actions[action]

    def block(self, block: typed.Block, known: Known, stops: list[Known]) -> Known:
        known = dict(known)
        for step in block:
            if isinstance(step, typed.Repeat | typed.ForEach):
                known = self._loop(step, known, stops)
                continue
            if isinstance(step, typed.Group):
                known = self.block(step.steps, known, stops)
                continue
            found = [self.code(code, known) for code in step.codes]
            self._code = step.codes[0]
            match step:
                case typed.Let() | typed.Choose():
                    known[step.key] = found[0]
                case typed.Set():
                    known = self.forget(step, known)
                    if key := _key(step.target.root):
                        known[key] = self.bounded(step, found[1])
                case typed.Branch():
                    ways = (self.given(step.test.root, True, known), self.given(step.test.root, False, known))
                    known = merged(self.block(step.then, ways[0], stops), self.block(step.otherwise, ways[1], stops))
                case typed.Require():
                    known = self.given(step.test.root, True, known)
                case typed.StopIf():
                    stops.append(self.given(step.test.root, True, known))
                    known = self.given(step.test.root, False, known)
                case typed.Do():
                    known = self.forget(step, known)
                    assert isinstance(step.action.root.type, t.RuleType)
                    ends = [self.action(callee) for callee in step.action.root.type.candidates()]
                    for name, (key, _) in step.outcome.items():
                        known[key] = r.either(*(end.get(name, ANY) for end in ends)) if ends else ANY
                case typed.Say():
                    pass
                case _:
                    assert_never(step)
        return known

    def bounded(self, step: typed.Set, value: Interval) -> Interval:
        bounds = self.declared(step.field)
        if bounds == ANY:
            return value
        if isinstance(step.field.low, FormulaRule) or isinstance(step.field.high, FormulaRule):
            return bounds
        return r.combine(
            "max", r.combine("min", value, Interval(bounds.high, bounds.high)), Interval(bounds.low, bounds.low)
        )

    def _loop(self, loop: typed.Repeat | typed.ForEach, known: Known, stops: list[Known]) -> Known:
        over = self.code(loop.codes[0], known)
        for step in typed.walk_steps(loop.steps):
            known = self.forget(step, known)
        inner = dict(known)
        if isinstance(loop, typed.ForEach):
            inner[loop.key] = over
        elif loop.test:
            self.code(loop.test, inner)
            self._code = loop.test
            inner = self.given(loop.test.root, True, inner)
        self.block(loop.steps, inner, stops)
        return known

    def forget(self, step: typed.Step, known: Known) -> Known:
        """What is still known after a step that changes things."""
        if isinstance(step, typed.Do):
            return {
                key: one for key, one in known.items() if isinstance(key, str) or key[1] not in self.program.changing
            }
        if not isinstance(step, typed.Set):
            return known
        changed = {one.name for one in (step.field, *step.field.followers)}
        known = {key: one for key, one in known.items() if isinstance(key, str) or key[1] not in changed}
        if not self.program.is_on_a_sheet(step.field):
            known[step.field.key] = self.declared(step.field)
        return known


def narrowed(interval: Interval, comparison: str, other: Interval, *, whole: bool) -> Interval:
    step = int(whole and comparison in ("<", ">"))
    if comparison == "!=":
        if other.low != other.high:
            return interval
        if interval.values is not None:
            return r.of(interval.values - {other.low} or interval.values)._replace(dice=interval.dice, die=interval.die)
        return interval.within(
            interval.low + (whole and interval.low == other.low), interval.high - (whole and interval.high == other.low)
        )
    low = other.low + step if comparison in (">", ">=", "==") else -inf
    return interval.within(low, other.high - step if comparison in ("<", "<=", "==") else inf)
