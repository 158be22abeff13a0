"""Follows the numbers through the steps of an action, down as many paths as its `Numbers` keeps apart."""

from collections.abc import Iterator
from typing import assert_never

from rulecast.language.check.literals import numbers_in
from rulecast.language.check.ranges import intervals as r
from rulecast.language.check.ranges.intervals import ANY, Interval
from rulecast.language.check.ranges.known import ANY_FIELD, Known, at_most, merged, without
from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, FormulaRule


class PathWalker:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers, self.program, self.most = numbers, numbers.program, numbers.most_paths
        self._actions: dict[ActionRule, Known] = {}

    def action(self, action: ActionRule) -> Known:
        """What is known when it ends."""
        if action not in self._actions:
            self._actions[action] = {}  # for a `once` step that runs it again
            inputs = {field.key: self.numbers.declared(field) for field in action.inputs.values()}
            paths = [inputs | {field.key: r.of(numbers_in(field.default)) for field in action.results.values()}]
            for block in (action.steps, action.end):
                stops: list[Known] = []
                paths = at_most(self.most, self._follow(block, paths, stops) + stops)
            self._actions[action] = merged(*paths or [{}])
        return self._actions[action]

    def _follow(self, block: typed.Block, paths: list[Known], stops: list[Known]) -> list[Known]:
        for step in block:
            following = [after for path in paths for after in self._step(step, path, stops, self.most // len(paths))]
            paths = at_most(self.most, following)
        return paths

    def _step(self, step: typed.Step, known: Known, stops: list[Known], room: int) -> Iterator[Known]:
        numbers = self.numbers
        match step:
            case typed.Let():
                for path, value in self._outcomes(step.value, known, room):
                    yield {**path, step.key: value}
            case typed.Set():
                numbers.code(step.target, known)
                for path, value in self._outcomes(step.value, known, room):
                    key = numbers.keys[step.target.root]
                    yield self._forget(step, path) | ({key: self._bounded(step, value)} if key else {})
            case typed.Branch():
                fails, holds = numbers.test(step.test, known)
                yield from self._follow(step.then, holds, stops) + self._follow(step.otherwise, fails, stops)
            case typed.Require() | typed.StopIf():
                fails, holds = numbers.test(step.test, known)
                if step.message:
                    numbers.code(step.message, known)
                stops += holds if isinstance(step, typed.StopIf) else []
                yield from fails if isinstance(step, typed.StopIf) else holds
            case typed.Repeat() | typed.ForEach():
                yield self._loop(step, known, stops)
            case typed.Group():
                yield from self._follow(step.steps, [known], stops)
            case typed.Choose() | typed.Say():
                found = [numbers.code(code, known) for code in step.codes]
                yield {**known, step.key: found[0]} if isinstance(step, typed.Choose) else known
            case typed.Do():
                for code in step.codes:
                    numbers.code(code, known)
                ends, known = list(map(self.action, step.callees)), self._forget(step, known)
                for name, (key, _) in step.outcome.items():
                    known[key] = r.either(*(end.get(name, ANY) for end in ends))
                yield known
            case _:
                assert_never(step)

    def _outcomes(self, code: typed.Code, known: Known, room: int) -> Iterator[tuple[Known, Interval]]:
        """If there is room, a path for each way in which the formula's tests can go, and for each of its values."""
        numbers, paths = self.numbers, [known]
        if code.root.type is t.BOOL and self.most > 1:
            for holds, found in enumerate(numbers.test(code, known)):
                yield from ((path, r.of([holds])) for path in found)
            return
        for part in typed.walk(code.root) if room > 1 else ():
            if isinstance(part, typed.Conditional) and 2 * len(paths) <= room and numbers.keys[part.test]:
                paths = [one for path in paths for way in numbers.ways(part.test, path)[::-1] for one in way]
        for path in paths:
            value = numbers.code(code, path)
            apart = value.values if value.values and 4 * len(value.values) * len(paths) <= room else ()
            yield from [(path, value.within(one, one)) for one in apart] or [(path, value)]

    def _bounded(self, step: typed.Set, value: Interval) -> Interval:
        bounds = self.numbers.declared(step.field)
        if bounds == ANY:
            return value
        if isinstance(step.field.low, FormulaRule) or isinstance(step.field.high, FormulaRule):
            return bounds
        capped = r.combine("min", value, Interval(bounds.high, bounds.high))
        return r.combine("max", capped, Interval(bounds.low, bounds.low))

    def _loop(self, loop: typed.Repeat | typed.ForEach, known: Known, stops: list[Known]) -> Known:
        over = self.numbers.code(loop.codes[0], known)
        for step in typed.walk_steps(loop.steps):
            known = self._forget(step, known)
        if isinstance(loop, typed.ForEach):
            self._follow(loop.steps, [{**known, loop.key: over}], stops)
        else:
            self._follow(loop.steps, self.numbers.test(loop.test, known)[True] if loop.test else [known], stops)
        return known

    def _forget(self, step: typed.Step, known: Known) -> Known:
        """What is still known after a step that changes things."""
        if isinstance(step, typed.Do):
            return without(known, {ANY_FIELD, *self.program.changing})
        if not isinstance(step, typed.Set):
            return known
        field, followers = step.field, {one.name for one in step.field.followers}
        if self.program.is_on_a_sheet(field):
            return without(known, {ANY_FIELD, field.name, *followers})
        return without(known, {field.key, *followers}) | {field.key: self.numbers.declared(field)}
