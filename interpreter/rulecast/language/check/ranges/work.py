"""Loops, rolls and lists that are sure to be past a limit whenever play reaches them."""

import re
from math import inf

from rulecast.base import limits
from rulecast.base.problems import Place, Problems
from rulecast.language.check.ranges.intervals import Interval
from rulecast.language.check.ranges.known import Known
from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.check.ranges.paths import PathWalker
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, FormulaRule, Program
from rulecast.language.model.typed import Code, Expr
from rulecast.language.semantics.dice import FEW
from rulecast.language.semantics.operators import WRITTEN_OUT

_MAY_BE_LARGE = re.compile(r"\d{4}|\.\.")


def check_work(program: Program, formulas: list[FormulaRule], problems: Problems) -> None:
    paths = PathWalker(numbers := _Extremes(program))
    for action in program.actions.values():
        paths.action(action)
    large = [one for one in formulas if _MAY_BE_LARGE.search(one.text)]
    for formula in large:
        numbers.unless_called(formula)
    work = _LeastWork(numbers, problems)
    rules: list[ActionRule | FormulaRule] = [*program.actions.values(), *large]
    for rule in rules:
        work.of_rule(rule)


class _Extremes(Numbers):
    """Keeps the least and the most that each part can come to, wherever it is used."""

    def __init__(self, program: Program) -> None:
        super().__init__(program, thorough=False)
        self.least: dict[Expr, float] = {}
        self.most: dict[Expr, float] = {}

    def value(self, expr: Expr, known: Known) -> Interval:
        found = super().value(expr, known)
        self.least[expr] = min(found.low, self.least.get(expr, inf))
        self.most[expr] = max(found.high, self.most.get(expr, -inf))
        return found


class _LeastWork:
    """Counts the steps that cannot be avoided, as the runners count them: passes of loops, and handfuls of dice."""

    def __init__(self, numbers: _Extremes, problems: Problems) -> None:
        self._numbers = numbers
        self._problems = problems
        self._rules: dict[ActionRule | FormulaRule, float] = {}

    def _least(self, expr: Expr) -> float:
        return max(0, self._numbers.least.get(expr, 0))

    def _within(self, amount: float, limit: int, what: str, place: Place, hint: str) -> float:
        """What is reported counts for nothing in the things around it."""
        if amount <= limit:
            return amount
        message = f"this can never run: it takes at least {int(amount):,} {what}, which is past the limit of {limit:,}"
        self._problems.error(place, "limit", message, hint)
        return 0

    def _steps(self, amount: float, place: Place) -> float:
        hint = "loop fewer times, or end the loop with `while`; for a mean over many runs, use `rulecast odds`"
        return self._within(amount, limits.STEPS, "steps", place, hint)

    def of_rule(self, rule: ActionRule | FormulaRule) -> float:
        if rule not in self._rules:
            self._rules[rule] = 0
            if isinstance(rule, ActionRule):
                self._rules[rule] = self._steps(self._block(rule.steps) + self._block(rule.end), rule.place)
            else:
                self._rules[rule] = self._formula(rule.body, rule.body.root)
        return self._rules[rule]

    def _cheapest(self, rule: Expr) -> float:
        candidates = rule.type.candidates() if isinstance(rule.type, t.RuleType) else []
        return self.of_rule(candidates[0]) if len(candidates) == 1 else 0

    def _length(self, code: Code, items: Expr) -> float:
        match items:
            case typed.Operation(operator=Op.RANGE, operands=(low, high)):
                length = self._numbers.least.get(high, -inf) - self._numbers.most.get(low, inf) + 1
                return self._within(max(0, length), limits.LIST_ITEMS, "items", code.place(items), "keep it shorter")
            case typed.Literal(value=tuple() as listed) | typed.Operation(operator=Op.LIST, operands=listed):
                return len(listed)
        return 0

    def _passes(self, code: Code, items: Expr, each: float) -> float:
        """A short list is written out, so its passes are not counted."""
        length = self._length(code, items)
        return length * (each + (length > WRITTEN_OUT))

    def _formula(self, code: Code, expr: Expr) -> float:
        parts = {part: self._formula(code, part) for part in expr.children}
        work = sum(parts.values())
        match expr:
            case typed.Conditional():
                work = parts[expr.test] + min(parts[expr.then], parts[expr.otherwise])
            case typed.Fold():
                work = parts[expr.over] + self._passes(code, expr.over, parts[expr.only or expr.item])
            case typed.Invoke():
                work += self._cheapest(expr.formula)
            case typed.Operation(operator=Op.RANGE):
                self._length(code, expr)
            case typed.DiceRoll():
                if expr.die.type is t.INT:
                    self._within(self._least(expr.die), limits.SIDES, "sides", code.place(expr), "use fewer")
                dice = self._within(self._least(expr.count), limits.DICE, "dice", code.place(expr), "roll fewer")
                work += dice if dice > FEW else 0
        return self._steps(work, code.place(expr)) if work > limits.STEPS else work

    def _block(self, block: typed.Block) -> float:
        work, is_sure = 0.0, True
        for step in block:
            own = self._step(step)
            work = self._steps(work + own, step.place) if is_sure else work
            is_sure = is_sure and not typed.may_stop((step,))
        return work

    def _step(self, step: typed.Step) -> float:
        formulas = [self._formula(code, code.root) for code in step.codes]
        work = sum(formulas[:1])  # the first is always worked out
        match step:
            case typed.Set():
                return sum(formulas)
            case typed.Branch():
                return work + min(self._block(step.then), self._block(step.otherwise))
            case typed.Do():
                return work + self._cheapest(step.action.root)
            case typed.Repeat():
                is_endless = step.test is None or (isinstance(test := step.test.root, typed.Literal) and test.value)
                passes = self._least(step.times.root) if is_endless and not typed.may_stop(step.steps) else 0
                return work + self._steps(passes * (self._block(step.steps) + max(1, len(step.steps))), step.place)
            case typed.ForEach():
                passes = self._passes(step.over, step.over.root, self._block(step.steps))
                return work if typed.may_stop(step.steps) else work + self._steps(passes, step.place)
        return work + self._block(step.children)
