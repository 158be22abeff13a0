"""The odds of an action: exact, sampled, or at its best.

A refusal that depends on the dice is an attempt that did nothing. What is always refused is still a refusal.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from math import lcm
from typing import Any

from rulecast.base.problems import Refused, RulesError
from rulecast.engine.exact.attempts import solved_in_parts
from rulecast.engine.exact.budget import Budget, Progress, TooLarge
from rulecast.engine.exact.choices import best_play
from rulecast.engine.exact.frame import Frame
from rulecast.engine.exact.odds import NEVER, Chosen, Distribution, Odds, assumptions
from rulecast.engine.exact.solver import Solver
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Routine
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.method import Method, solve_or_sample
from rulecast.engine.native.actions import REFUSED, Sampler, in_order
from rulecast.engine.task import Task, default_result
from rulecast.language.model import types as t
from rulecast.language.model.typed import Code
from rulecast.language.model.values import Value

MOST_CUT_OFF = 1e-12
CUTS = (1e-14, 1e-18, 1e-30)  # how much one draw of exploding dice may leave out, tried in turn
_GLANCE = 0.01  # the effort of asking whether anything but a refusal can happen


def action_odds(task: Task, questions: Sequence[Code], given: Code | None, method: Method) -> Odds:
    """Of the questions, or else of the results."""
    asked = _OddsQuery(task, questions, given, method.progress)
    return solve_or_sample(method, asked.solved, asked.sampled)


def exact_odds(task: Task, questions: Sequence[Code] = (), *, effort: float = 1) -> Odds:
    return _OddsQuery(task, questions, None, None).solved(effort)


def best_odds(task: Task, questions: Sequence[Code], method: Method) -> Odds:
    """When the choices are made so as to raise the mean of the first question. It is never sampled."""
    asked = _OddsQuery(task, questions, None, method.progress)
    routine = task.lower(Watch.MARKS, questions, results=False, for_odds=True, decides=True)
    odds, usual = asked.part(routine, range(len(questions)), method.effort, best=True), {}
    with contextlib.suppress(Refused):
        usual = {name: mean for name, one in asked.solved(method.effort).items() if (mean := one.mean) is not None}
    return replace(odds, usual=usual)


def sampler(task: Task) -> Callable[[int, int], list[Any]]:
    """Given how many runs and a seed, it gives the results of each: a tuple, or the value of a lone result."""
    runs = _OddsQuery(task, (), None, None).sampler(refused=False)
    defaults = tuple(map(default_result, task.action.results.values()))
    nothing = defaults[0] if len(defaults) == 1 else defaults

    def sample(times: int, seed: int) -> list[Any]:
        found = runs.each(seed, range(times))
        if REFUSED not in found:
            return found
        if all(one is REFUSED for one in found):
            _raise_if_always_refused(task)
        return [nothing if one is REFUSED else one for one in found]

    return sample


def _raise_if_always_refused(task: Task) -> None:
    """A few trials may all be refused by bad luck."""
    routine = task.lower(Watch.MARKS, (), results=False, for_odds=True)
    solver = Solver(Budget(task.action.place, _GLANCE), CUTS[0])
    with contextlib.suppress(TooLarge):
        if not solver.solve(routine.body).weights and solver.refusal:
            raise solver.refusal


@dataclass(frozen=True)
class _Weighted:
    """Outcomes as columns, with a whole-number weight for each. If there is a condition, its column is the last."""

    columns: Sequence[Sequence[Value]]
    weights: Sequence[int]
    out_of: int

    def plus(self, other: "_Weighted", share: Fraction) -> "_Weighted":
        """With these other outcomes, whose chances add up to `share`."""
        scale = lcm(self.out_of, theirs := other.out_of * share.denominator)
        weights = [weight * (scale // self.out_of) for weight in self.weights]
        weights += [weight * share.numerator * (scale // theirs) for weight in other.weights]
        return _Weighted([[*one, *two] for one, two in zip(self.columns, other.columns, strict=True)], weights, scale)


def _of_frame(frame: Frame, routine: Routine) -> _Weighted:
    return _Weighted([frame.columns[one] for one in routine.outputs], frame.weights, frame.scale)


class _OddsQuery:
    def __init__(self, task: Task, questions: Sequence[Code], given: Code | None, progress: Progress | None) -> None:
        self.task, self.questions, self.given, self.progress = task, questions, given, progress
        self.asked = [*questions, *filter(None, [given])]
        self.headings = [(code.text, code.root.type) for code in questions] or [
            (name, one.type) for name, one in task.action.results.items()
        ]

    @contextlib.contextmanager
    def _asking_of_a_refusal(self) -> Iterator[Routine]:
        try:
            yield self.task.lower_refused(self.questions, self.given)
        except TooLarge:
            raise
        except RulesError as error:
            hint = "the dice can refuse this action, which leaves its results at their defaults"
            hint += '\nto leave such attempts out, give the condition "not refused"'
            raise RulesError([replace(error.problems[0], hint=hint)]) from None

    @cached_property
    def _if_refused(self) -> _Weighted:
        with self._asking_of_a_refusal() as routine:
            return _of_frame(Solver(Budget(self.task.action.place), CUTS[-1]).solve(routine.body), routine)

    def _mean_if_refused(self) -> Fraction:
        found = self._if_refused
        return sum(map(Fraction.__mul__, map(Fraction, found.columns[0]), found.weights), NEVER) / found.out_of

    def solved(self, effort: float) -> Odds:
        routine = self.task.lower(Watch.MARKS, self.asked, results=not self.questions, for_odds=True)
        return Odds.joined(solved_in_parts(routine, len(self.headings), effort, self.part))

    def part(self, routine: Routine, which: range, effort: float, *, best: bool = False) -> Odds:
        """Of a routine that gives only some of the answers."""
        budget, given = Budget(self.task.action.place, effort, self.progress), self.given
        budget.can_sample = not best
        for cut in CUTS:
            solver, choices = Solver(budget, cut), list[Chosen]()
            if best:
                frame, choices = best_play(routine, solver, self._mean_if_refused)
            else:
                frame = solver.solve(routine.body)
            if not frame.weights and not (best and any(len(one.options) > 1 for one in choices)):
                assert solver.refusal
                raise solver.refusal
            found = _of_frame(frame, routine) if frame.weights else _Weighted([()] * len(routine.outputs), [], 1)
            if refused := sum([Fraction(sum(one.weights), one.scale) for one in solver.refused], NEVER):
                columns = self._if_refused.columns
                wanted = [*columns[which.start : which.stop], *columns[len(self.headings) :]]
                found = found.plus(replace(self._if_refused, columns=wanted), refused)
            bits = found.out_of.bit_length()
            budget.room_for(len(found.weights), bits=bits * (1 + bits // 4_000))
            lost = found.out_of - sum(found.weights)
            if given and not any(found.columns[-1]):
                if not lost:
                    raise _no_such_case(given, "never happens", "give a condition that can hold")
                if cut != CUTS[-1]:
                    continue
                why = f"holds in no outcome that was followed; very long explosions are cut off, at a chance of {cut:g}"
                raise _no_such_case(given, why, "give a likelier condition")
            odds, counted = self._odds(found, which, lost)
            if lost / counted < MOST_CUT_OFF:
                break
        return replace(odds, refused=refused, assumed=assumptions(solver.marks), choices=choices)

    def sampler(self, *, refused: bool) -> Sampler:
        """Of the action, or else of what is asked about an attempt that did nothing."""
        task, asked = self.task, self.asked

        def lower(by: Lowering) -> Routine:
            if refused:
                return task.lower_refused(self.questions, self.given, by)
            return task.lower(Watch.MARKS, asked, results=not self.questions, by=by)

        types = [type for _, type in self.headings] + [t.BOOL] * bool(self.given)
        return Sampler(task.scene, asked, lower, types, (task.action, refused, len(self.questions)))

    def sampled(self, trials: int, seed: int) -> Odds:
        runs, progress = self.sampler(refused=False), self.progress
        tally = runs.counts(seed, range(trials), lambda done: progress(done, trials) if progress else None)
        if refused := tally.pop(REFUSED, 0):
            if not tally:
                _raise_if_always_refused(self.task)
            with self._asking_of_a_refusal():
                tally += self.sampler(refused=True).counts(seed, range(trials, trials + refused))
        is_lone = len(self.headings) + bool(self.given) == 1
        found = _Weighted([list(tally)] if is_lone else list(zip(*tally, strict=True)), list(tally.values()), trials)
        if self.given and not any(found.columns[-1]):
            hint = "give a likelier condition, or more trials"
            raise _no_such_case(self.given, f"did not come up in {trials:,} trials", hint)
        odds, counted = self._odds(found, range(len(self.headings)), 0)
        odds = replace(odds, trials=counted, seed=seed, refused=Fraction(refused, trials))
        return replace(odds, assumed=in_order(runs.marks), fell_back=runs.fell_back)

    def _odds(self, found: _Weighted, which: range, lost: int) -> tuple[Odds, int]:
        """With the weight that they are out of. `lost` is the weight that was cut off."""
        weights, out_of = found.weights, found.out_of
        if self.given:
            weights = [weight if holds else 0 for weight, holds in zip(weights, found.columns[-1], strict=True)]
            out_of = sum(weights)
        distributions = {
            name: Distribution(_totals(column, weights), out_of, type, lost / out_of)
            for (name, type), column in zip(islice(self.headings, which.start, which.stop), found.columns, strict=False)
        }
        if not self.given:
            return Odds(distributions, cut_off=lost / out_of), out_of
        chance = Fraction(out_of, found.out_of)
        return Odds(distributions, cut_off=lost / out_of, condition=self.given.text, given=chance), out_of


def _totals(column: Sequence[Value], weights: Sequence[int]) -> dict[Value, int]:
    totals = dict(zip(column, weights, strict=True))
    if len(totals) < len(weights) or 0 in weights:
        totals = {}
        for value, weight in zip(column, weights, strict=True):
            if weight:
                totals[value] = totals.get(value, 0) + weight
    return totals


def _no_such_case(given: Code, why: str, hint: str) -> RulesError:
    return given.scalar.place.error("bad-value", f"`{given.text}` {why}", hint)
