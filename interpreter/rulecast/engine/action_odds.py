"""The odds of an action: exact, sampled, or at its best.

A refusal that depends on the dice is an attempt that did nothing. What is always refused is still a refusal.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import Any

from rulecast.base.problems import Refused, RulesError
from rulecast.engine.exact.attempts import solved_in_parts
from rulecast.engine.exact.budget import Budget, Progress, TooLarge
from rulecast.engine.exact.choices import best_play
from rulecast.engine.exact.frame import Frame, stacked
from rulecast.engine.exact.odds import NEVER, Chosen, Distribution, Odds, assumptions
from rulecast.engine.exact.solver import Solver
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Reg, Routine
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.method import Method, solve_or_sample
from rulecast.engine.native.actions import REFUSED, Sampler, in_order
from rulecast.engine.task import Task, default_result
from rulecast.language.model import types as t
from rulecast.language.model.typed import Code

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


class _OddsQuery:
    def __init__(self, task: Task, questions: Sequence[Code], given: Code | None, progress: Progress | None) -> None:
        self.task, self.questions, self.given, self.progress = task, questions, given, progress
        self.asked = [*questions, *filter(None, [given])]
        self.headings = [(code.text, code.root.type) for code in questions] or [
            (name, one.type) for name, one in task.action.results.items()
        ]
        self.columns, self.holds = [Reg() for _ in self.headings], Reg()  # of the answers, and of the condition

    def _answers(self, frame: Frame, routine: Routine, which: range | None = None) -> Frame:
        """A routine's outputs, in the columns of the answers that they are."""
        names = [*(self.columns if which is None else self.columns[which.start : which.stop]), self.holds]
        values = [frame.columns.get(one, ()) for one in routine.outputs]
        return Frame(dict(zip(names, values, strict=False)), frame.weights, frame.scale)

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
    def _if_refused(self) -> Frame:
        with self._asking_of_a_refusal() as routine:
            return self._answers(Solver(Budget(self.task.action.place), CUTS[-1]).solve(routine.body), routine)

    def _mean_if_refused(self) -> Fraction:
        found = self._if_refused
        return Fraction(sum(map(mul, found.columns[self.columns[0]], found.weights)), found.scale)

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
            found = self._answers(frame, routine, which)
            if refused := sum([Fraction(sum(one.weights), one.scale) for one in solver.refused], NEVER):
                weights = [weight * refused.numerator for weight in self._if_refused.weights]
                nothing = Frame(self._if_refused.columns, weights, self._if_refused.scale * refused.denominator)
                found = stacked([found, nothing])
            bits = found.scale.bit_length()
            budget.room_for(len(found.weights), bits=bits * (1 + bits // 4_000))
            lost = found.scale - sum(found.weights)
            if given and not any(found.columns[self.holds]):
                if not lost:
                    raise _no_such_case(given, "never happens", "give a condition that can hold")
                if cut != CUTS[-1]:
                    continue
                why = f"holds in no outcome that was followed; very long explosions are cut off, at a chance of {cut:g}"
                raise _no_such_case(given, why, "give a likelier condition")
            odds, counted = self._odds(found, lost)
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
        columns: Any = [list(tally)] if is_lone else zip(*tally, strict=True)
        found = Frame(dict(zip([*self.columns, self.holds], columns, strict=False)), list(tally.values()), trials)
        if self.given and not any(found.columns[self.holds]):
            hint = "give a likelier condition, or more trials"
            raise _no_such_case(self.given, f"did not come up in {trials:,} trials", hint)
        odds, counted = self._odds(found, 0)
        odds = replace(odds, trials=counted, seed=seed, refused=Fraction(refused, trials))
        return replace(odds, assumed=in_order(runs.marks), fell_back=runs.fell_back)

    def _odds(self, found: Frame, lost: int) -> tuple[Odds, int]:
        """With the weight that they are out of. `lost` is the weight that was cut off."""
        counted = found.where(found.columns[self.holds]) if self.given else found
        out_of, distributions = sum(counted.weights) if self.given else found.scale, {}
        for (name, type), column in zip(self.headings, self.columns, strict=True):
            if column in counted.columns:
                distributions[name] = Distribution(counted.totals([column]), out_of, type, lost / out_of)
        odds = Odds(distributions, cut_off=lost / out_of)
        if self.given:
            odds = replace(odds, condition=self.given.text, given=Fraction(out_of, found.scale))
        return odds, out_of


def _no_such_case(given: Code, why: str, hint: str) -> RulesError:
    return given.scalar.place.error("bad-value", f"`{given.text}` {why}", hint)
