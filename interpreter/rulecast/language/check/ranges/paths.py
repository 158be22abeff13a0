"""Follows the numbers down each path through an action, to tell a real miss of a table from one that no path has.

It is slower than `Numbers`, which joins the paths at every step, so it runs only to confirm a warning.
"""

from collections.abc import Iterator
from typing import Any, assert_never

from rulecast.language.check.ranges import intervals as r
from rulecast.language.check.ranges.intervals import ANY, Interval
from rulecast.language.check.ranges.numbers import Known, Numbers, merged, narrowed
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import LOSSLESS, MIRRORED, NEGATED, Op
from rulecast.language.model.program import ActionRule, FormulaRule, Table
from rulecast.language.model.typed import Expr
from rulecast.language.model.values import Word

_MOST_PATHS = 400
_EITHER = r.of([0, 1])
_ANY_FIELD = "*"


def _may_hold(comparison: str, left: Interval, right: Interval) -> bool:
    if comparison == "!=":
        return not left.low == left.high == right.low == right.high
    if comparison == "==" and left.values and right.values:
        return not left.values.isdisjoint(right.values)
    below = left.low < right.high or (left.low == right.high and "=" in comparison)
    above = left.high > right.low or (left.high == right.low and "=" in comparison)
    return bool(below and above if comparison == "==" else below if "<" in comparison else above)


class PathNumbers(Numbers):
    """Here a truth value, a choice's member and a table each stand as a number too."""

    def _form(self, expr: Expr, reads: set[str]) -> Any:
        """Equal for two parts that must have one value; None if dice or tables are in it."""
        parts: tuple[Expr, ...]
        match expr := typed.unconverted(expr, LOSSLESS):
            case typed.Literal():
                return type(expr.value).__name__, expr.value
            case typed.ConstantRead():
                return "constant", expr.constant.name
            case typed.Local():
                reads.add(expr.key)
                return expr.key
            case typed.FieldRead() | typed.Member():
                reads.add(_ANY_FIELD if expr.field.derived or expr.field.adds else expr.field.name)
                head, parts = expr.field.name, (expr.of,)
            case typed.Operation() if typed.rolls(expr):
                return None
            case typed.Operation():
                head, parts = expr.operator, expr.operands
            case typed.Invoke(formula=typed.Literal(value=formula)) if self._is_steady(formula):
                reads.add(_ANY_FIELD)
                head, parts = "call", (expr.formula, *expr.arguments)
            case typed.Invoke() | typed.Conditional() | typed.DiceRoll() | typed.Lookup() | typed.Fold():
                return None
            case _:
                assert_never(expr)
        forms = [self._form(part, reads) for part in parts]
        return None if None in forms else (head, *forms)

    def _is_steady(self, formula: FormulaRule) -> bool:
        return not any(
            typed.rolls(part)
            or isinstance(part, typed.Lookup)
            or (isinstance(part, typed.Invoke) and self._form(part, set()) is None)
            for part in typed.walk(formula.body.root)
        )

    def _key(self, expr: Expr) -> Any:
        reads: set[str] = set()
        form = self._form(expr, reads)
        return form if form is None or isinstance(form, str) else (form, frozenset(reads))

    def value(self, expr: Expr, known: Known) -> Interval:
        if (key := self._key(expr)) in known and known[key] != ANY:
            return known[key]
        if isinstance(expr, typed.Literal) and isinstance(expr.value, bool | Word | Table):
            return r.of([self._number(expr)])
        if isinstance(expr, typed.Conditional) and expr.type is not t.BOOL:
            ways = ((True, expr.then), (False, expr.otherwise))
            paths = [(branch, path) for holds, branch in ways for path in self._split(expr.test, holds, known)]
            found = [self.value(branch, path) for branch, path in paths if branch.type is not t.NONE]
            return r.either(*found) if found else ANY
        found_here = super().value(expr, known)
        if isinstance(expr.type, t.Choice):
            return r.of(range(len(expr.type.members)))
        return _EITHER if expr.type is t.BOOL else found_here

    def _number(self, literal: typed.Literal) -> int:
        if isinstance(literal.value, Table):
            return list(self.program.tables.values()).index(literal.value)
        type = t.required(literal.type)
        return list(type.members).index(literal.value) if isinstance(type, t.Choice) else int(literal.value)

    def tables(self, lookup: typed.Lookup, known: Known) -> list[Table]:
        numbers, tables = self.value(lookup.table, known).values, list(self.program.tables.values())
        return [tables[at] for at in numbers] if numbers else super().tables(lookup, known)

    def given(self, test: Expr, holds: bool, known: Known) -> Known:
        return merged(*self._split(test, holds, known) or [known])

    def _split(self, test: Expr, holds: bool, known: Known) -> list[Known]:
        """The paths on which a test comes out as `holds`."""
        return self._ways(test, known)[holds]

    def _ways(self, test: Expr, known: Known) -> tuple[list[Known], list[Known]]:
        """Those on which it fails, and those on which it holds. Finding them apart would double with each `and`."""
        if isinstance(test, typed.Conditional):
            firsts = zip((test.otherwise, test.then), self._ways(test.test, known), strict=True)
            ends = [self._ways(branch, path) for branch, paths in firsts for path in paths]
            return _few([one for end in ends for one in end[0]]), _few([one for end in ends for one in end[1]])
        if isinstance(test, typed.Operation) and test.operator is Op.NOT:
            return self._ways(test.operands[0], known)[::-1]
        return self._narrowed(test, False, known), self._narrowed(test, True, known)

    def _narrowed(self, test: Expr, holds: bool, known: Known) -> list[Known]:
        if int(holds) not in (self.value(test, known).values or (0, 1)):
            return []
        path = {**known, self._key(test): r.of([int(holds)])}
        if isinstance(test, typed.Operation) and test.operator in NEGATED:
            comparison, (left, right) = test.operator if holds else NEGATED[test.operator], test.operands
            if all(t.is_numeric(side.type) or isinstance(side.type, t.Choice) for side in (left, right)):
                first, second = self.value(left, known), self.value(right, known)
                if not _may_hold(comparison, first, second):
                    return []
                whole = t.NUMBER not in (left.type, right.type)
                path[self._key(left)] = narrowed(first, comparison, second, whole=whole)
                path[self._key(right)] = narrowed(second, MIRRORED[comparison], first, whole=whole)
        path.pop(None, None)
        return [path]

    def action(self, action: ActionRule) -> Known:
        if action not in self._actions:
            self._actions[action] = {}  # for a `once` step that runs it again
            paths = [self.at_the_start(action)]
            for block in (action.steps, action.end):
                stops: list[Known] = []
                paths = _few(self._follow(block, paths, stops) + stops)
            self._actions[action] = merged(*paths or [{}])
        return self._actions[action]

    def _follow(self, block: typed.Block, paths: list[Known], stops: list[Known]) -> list[Known]:
        for step in block:
            paths = _few(
                [after for path in paths for after in self._step(step, path, stops, _MOST_PATHS // len(paths))]
            )
        return paths

    def _step(self, step: typed.Step, known: Known, stops: list[Known], room: int) -> Iterator[Known]:
        if isinstance(step, typed.Group):
            yield from self._follow(step.steps, [known], stops)
            return
        self._code = step.codes[0]
        match step:
            case typed.Let():
                for path, value in self._outcomes(step.value, known, room):
                    yield {**path, step.key: value}
            case typed.Set():
                self.code(step.target, known)
                for path, value in self._outcomes(step.value, known, room):
                    key, bounded = self._key(step.target.root), self.bounded(step, value)
                    yield {**self.forget(step, path), **({key: bounded} if key else {})}
            case typed.Branch():
                ways = [(self._split(step.test.root, True, known), step.then)]
                ways += [(self._split(step.test.root, False, known), step.otherwise)]
                for paths, block in ways:
                    yield from self._follow(block, paths, stops)
            case typed.Require():
                yield from self._split(step.test.root, True, known)
            case typed.StopIf():
                stops += self._split(step.test.root, True, known)
                yield from self._split(step.test.root, False, known)
            case typed.Do() | typed.Repeat() | typed.ForEach() | typed.Choose() | typed.Say():
                yield super().block((step,), known, stops)
            case _:
                assert_never(step)

    def block(self, block: typed.Block, known: Known, stops: list[Known]) -> Known:
        return merged(*self._follow(block, [known], stops) or [known])

    def _outcomes(self, code: typed.Code, known: Known, room: int) -> Iterator[tuple[Known, Interval]]:
        """A path for each way in which the formula's tests can go; and, if there is room, for each of its values."""
        self._code, paths = code, [known]
        if code.root.type is t.BOOL:
            for holds in (False, True):
                yield from ((path, r.of([int(holds)])) for path in self._split(code.root, holds, known))
            return
        for part in typed.walk(code.root):
            if isinstance(part, typed.Conditional) and 2 * len(paths) <= room and self._key(part.test):
                logged = len(self.lookups)
                paths = [one for path in paths for way in (True, False) for one in self._split(part.test, way, path)]
                del self.lookups[logged:]
        for path in paths:
            value = self.code(code, path)
            apart = value.values if value.values and 4 * len(value.values) * len(paths) <= room else ()
            yield from [(path, value.within(one, one)) for one in apart] or [(path, value)]

    def forget(self, step: typed.Step, known: Known) -> Known:
        if isinstance(step, typed.Do):
            changed = {_ANY_FIELD, *self.program.changing}
        elif isinstance(step, typed.Set):
            on_sheet = self.program.is_on_a_sheet(step.field)
            changed = {_ANY_FIELD, step.field.name} if on_sheet else {step.field.key}
            changed |= {one.name for one in step.field.followers}
        else:
            return known
        kept = {key: one for key, one in known.items() if isinstance(key, str) or changed.isdisjoint(key[1])}
        if isinstance(step, typed.Set) and not on_sheet:
            kept[step.field.key] = self.declared(step.field)
        return kept


def _few(paths: list[Known]) -> list[Known]:
    """Past the limit, neighbours are joined: they parted last, so they know most in common."""
    while len(paths) > _MOST_PATHS:
        paths = [merged(*paths[at : at + 2]) for at in range(0, len(paths), 2)]
    return paths
