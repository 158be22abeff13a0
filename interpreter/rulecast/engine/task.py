"""An action in a scene: played once, sampled, or solved."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from random import Random
from time import monotonic
from typing import TYPE_CHECKING, Any

from rulecast.base.problems import Problem, Problems, Refused, RulesError
from rulecast.engine.exact.odds import NEVER, Assumption, Distribution, Odds, assumptions
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Const, Operand, RestOn, Routine, instructions
from rulecast.engine.lower.steps import Lowering
from rulecast.engine.runtime.deciders import Decider, GivenChoices
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.sources import DiceSource, RealDice, new_seed, seeded
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_data
from rulecast.language.model.program import Action
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.typed import Code
from rulecast.language.model.values import CharacterId, Value, characters_in, equal
from rulecast.source.nodes import Node
from rulecast.words.lines import Trace
from rulecast.words.summary import explain

if TYPE_CHECKING:
    from rulecast.engine.exact.budget import Progress

MOST_CUT_OFF = 1e-12
CUTS = (1e-14, 1e-18, 1e-30)  # how much one draw of exploding dice may leave out, tried in turn
_BATCH_SECONDS = 0.005


@dataclass(frozen=True)
class Result:
    """What came of one action. `changes` maps "input.field" to the values before and after."""

    results: dict[str, Any]
    changes: dict[str, tuple[Any, Any]]
    dice: list[int]
    seed: int | None
    assumed: tuple[Assumption, ...]
    _played: Played = field(repr=False, compare=False)

    @cached_property
    def trace(self) -> Trace:
        return self._played.trace()


class Played:
    """A Result's values as the rules hold them."""

    def __init__(self, evaluator: Evaluator, results: dict[str, Value], scene: Scene) -> None:
        self.scene = scene
        self.evaluator = evaluator
        self.results = results
        self.answers: list[Value] = []
        self.before = scene.cast
        self.after = {who: sheet.copy() for who, sheet in scene.cast.items()}

    def notes(self) -> list[Problem]:
        return [*self.scene.notes, *self.scene.unread("this")]

    def trace(self, *, verbose: bool = False) -> Trace:
        changes = self.changes()
        changed = dict.fromkeys(who for who, *_ in changes if not self.scene.program.is_shared(who))
        out = [who for who in changed if self._is_out(who, self.after) and not self._is_out(who, self.before)]
        return explain(self.scene.program, self.evaluator, changes, out, verbose=verbose)

    def _is_out(self, who: CharacterId, cast: dict[CharacterId, Sheet]) -> bool:
        fight, scene = self.scene.program.fight, Scene(self.scene.program)
        scene.cast, scene.constants, scene.rules = cast, self.scene.constants, self.scene.rules
        scene.changed = self.scene.changed
        with contextlib.suppress(RulesError):  # it may roll dice, or make sense only in a fight
            return fight is not None and bool(evaluate(scene, fight.out, who)[0])
        return False

    def lasting(self) -> dict[CharacterId, Sheet]:
        """The named characters afterwards, and any others that their fields point to."""
        found = {who: sheet for who, sheet in self.after.items() if sheet.named}
        waiting = list(found.values())
        while waiting:
            for who in characters_in(tuple(waiting.pop().values.values())):
                if who in self.after and who not in found:
                    found[who] = self.after[who]
                    waiting.append(found[who])
        return found

    def changes(self) -> list[tuple[CharacterId, str, Value, Value]]:
        return [
            (who, name, old, self.after[who].values[name])
            for who, sheet in self.before.items()
            for name, old in sheet.values.items()
            if not sheet.is_spare and not equal(old, self.after[who].values[name])
        ]


class Task:
    def __init__(self, scene: Scene, action: Action) -> None:
        self.scene = scene
        self.action = action

    def __reduce__(self) -> tuple[type[Task], tuple[Scene, Action]]:
        return Task, (self.scene, self.action)  # without what it has compiled

    def question(self, node: Node, problems: Problems, wanted: t.Type | None = None) -> Code:
        """A formula over the results and the inputs, as they are afterwards."""
        from rulecast.language.check.formulas import Formulas
        from rulecast.language.check.steps import action_scope

        formulas, scope = Formulas(self.scene.program, problems), action_scope(self.action)

        def check(c: Any, syntax: Any) -> Any:
            return c.summed(c.expect(syntax, wanted) if wanted else c.infer(syntax))

        with t.flows_kept_apart() as flows:
            return formulas.custom(node, scope, check)._replace(flows=tuple(flows))

    def lower(
        self,
        watch: int,
        questions: Sequence[Code],
        *,
        results: bool,
        sheets: bool = False,
        for_odds: bool = False,
        decides: bool = False,
    ) -> tuple[Routine, list[tuple[CharacterId, str]]]:
        """Its outputs are the results, then the answers, then the fields whose keys come with it."""
        lowering = Lowering(self.scene, watch, questions, for_odds=for_odds)
        lowering.needs_kinds |= self.action.needs_kinds
        if decides:
            first = (self.scene.inputs[one.key] for one in self.action.inputs.values() if one.type is t.CHARACTER)
            lowering.deciders, lowering.may_defer = ([*first][:1] if for_odds else []) or "all", not for_odds
        lowering.admit(self.scene.cast.values())
        fields = dict(lowering.fields) if sheets else {}

        def build() -> list[Operand]:
            lowering.rests_on(self.scene.input_marks)
            inputs: dict[str, Operand] = {key: Const(value) for key, value in self.scene.inputs.items()}
            lowering.given_inputs = {value: key for key, value in inputs.items() if (None, key) in self.scene.given}
            lowering.locals = lowering.action(self.action, inputs, self.action.place)
            outputs = [lowering.locals[one.key] for one in self.action.results.values()] if results else []
            lowering.watch, lowering.purpose = Watch.NOTHING if sheets else watch, "the question"
            return [*outputs, *(lowering.hold(lowering.code(code)) for code in questions), *fields.values()]

        return lowering.routine(build, self.action.place), list(fields)

    @cached_property
    def _traced(self) -> tuple[Routine, list[tuple[CharacterId, str]]]:
        return self.lower(Watch.TRACE, (), results=True, sheets=True)

    def resolve(
        self,
        seed: int | None = None,
        dice: Iterable[int] | DiceSource | None = None,
        questions: Sequence[Code] = (),
        choices: Iterable[object] | Decider | None = None,
    ) -> Result:
        if seed is not None and dice is not None:
            raise TypeError("give a seed or dice, not both")
        if dice is None:
            seed = new_seed() if seed is None else seed
            source = seeded(seed)
        else:
            source = dice if callable(dice) else RealDice(dice)
        decider = choices if choices is None or callable(choices) else GivenChoices(choices)
        if questions or decider:
            routine, fields = self.lower(Watch.TRACE, questions, results=True, sheets=True, decides=bool(decider))
        else:
            routine, fields = self._traced
        evaluator = Evaluator(source, decider)
        values = iter(evaluator.play(routine))
        if isinstance(source, RealDice):
            source.finish()
        if isinstance(decider, GivenChoices):
            decider.finish()
        played = Played(evaluator, {name: next(values) for name in self.action.results}, self.scene)
        played.answers = [next(values) for _ in questions]
        for (who, name), value in zip(fields, values, strict=True):
            played.after[who].values[name] = value
        roles = self.scene.roles
        changes = {
            f"{roles.get(who, who)}.{name}": (as_data(old), as_data(new)) for who, name, old, new in played.changes()
        }
        results = {name: as_data(value) for name, value in played.results.items()}
        return Result(results, changes, evaluator.rolled, seed, assumptions(evaluator.marks), played)

    @cached_property
    def _sampler(self) -> Callable[..., list[Any]]:
        return self._compiled(self.lower(Watch.NOTHING, (), results=True)[0])

    def _compiled(self, routine: Routine) -> Callable[..., list[Any]]:
        from rulecast.engine.runtime.compile import compile_many

        return compile_many(routine)

    def sample(self, times: int, seed: int | None) -> list[Any]:
        """The results of each run that was not refused: a tuple, or the value of a lone result."""
        seed = new_seed() if seed is None else seed
        found = self._sampler(times, Random(seed).random)
        if times > 0 and not found:
            self.resolve(seed)  # the first run again, which raises with its reason
        return found

    def odds(
        self,
        questions: Sequence[Code] = (),
        given: Code | None = None,
        *,
        trials: int | None = None,
        seed: int | None = None,
        effort: float = 1,
        progress: Progress | None = None,
    ) -> Odds:
        """Of the questions, or else of the results. With `trials`, by sampling."""
        asked = [*questions, *filter(None, [given])]
        columns = [(code.text, code.root.type) for code in questions] or [
            (name, one.type) for name, one in self.action.results.items()
        ]
        routine = self.lower(Watch.MARKS, asked, results=not questions, for_odds=trials is None)[0]
        if trials is None:
            from rulecast.engine.exact.attempts import solved_in_parts

            def solve(part: Routine, which: range, effort: float) -> Odds:
                return self._solved(part, columns[which.start : which.stop], given, effort, progress)

            return Odds.joined(solved_in_parts(routine, len(columns), effort, solve))
        seed = new_seed() if seed is None else seed
        random, tally = Random(seed).random, Counter[Any]()
        sampler = self._compiled(self.lower(Watch.NOTHING, asked, results=not questions)[0])
        done, batch = 0, 1
        while done < trials:
            # All batches draw on one generator, so their sizes do not change the answer.
            started, batch = monotonic(), min(batch, trials - done)
            tally.update(sampler(batch, random))
            done, batch = done + batch, batch * 2 if monotonic() - started < _BATCH_SECONDS else batch
            if progress:
                progress(done, trials)
        if not tally:
            self.resolve(seed)
        values = [list(tally)] if len(routine.outputs) == 1 else list(zip(*tally, strict=True))
        if given and not any(values[-1]):
            raise _no_such_case(
                given, f"did not come up in {trials:,} trials", "give a likelier condition, or more trials"
            )
        odds, kept = _odds(columns, values, list(tally.values()), tally.total(), given)
        odds.trials, odds.seed, odds.refused = kept, seed, 1 - Fraction(tally.total(), trials)
        odds.assumed = _sampled_assumptions(routine, seed, trials)
        return odds

    def best_odds(self, questions: Sequence[Code], effort: float = 1, progress: Progress | None = None) -> Odds:
        """When the choices are made so as to raise the mean of the first question."""
        routine = self.lower(Watch.MARKS, questions, results=False, for_odds=True, decides=True)[0]
        odds = self._solved(
            routine, [(one.text, one.root.type) for one in questions], None, effort, progress, best=True
        )
        with contextlib.suppress(Refused):
            usual = self.odds(questions, effort=effort, progress=progress)
            odds.usual = {name: mean for name, one in usual.items() if (mean := one.mean) is not None}
        odds.usual = odds.usual or {}
        return odds

    def _solved(
        self,
        routine: Routine,
        columns: list[tuple[str, t.Type]],
        given: Code | None,
        effort: float,
        progress: Progress | None,
        *,
        best: bool = False,
    ) -> Odds:
        from rulecast.engine.exact import solver as exact

        budget = exact.Budget(self.action.place, effort, progress)
        budget.can_sample = not best
        for cut in CUTS:
            solver = exact.Solver(budget, cut)
            if best:
                from rulecast.engine.exact.choices import best_play

                frame, taken = best_play(routine, solver, Fraction)
            else:
                frame, taken = solver.solve(routine.body), []
            if not frame.weights:
                assert solver.refusal
                raise solver.refusal
            refused = sum([Fraction(sum(one.weights), one.scale) for one in solver.refused], NEVER)
            weights, out_of = frame.weights, frame.scale
            if solver.refused:
                weights = [weight * refused.denominator for weight in weights]
                out_of *= refused.denominator - refused.numerator
            budget.room_for(len(weights), bits=out_of.bit_length() * (1 + out_of.bit_length() // 4_000))
            values = [frame.columns[one] for one in routine.outputs]
            if given and not any(values[-1]):
                if sum(weights) == out_of:
                    raise _no_such_case(given, "never happens", "give a condition that can hold")
                if cut != CUTS[-1]:
                    continue
                why = f"holds in no outcome that was followed; very long explosions are cut off, at a chance of {cut:g}"
                raise _no_such_case(given, why, "give a likelier condition")
            odds, kept = _odds(columns, values, weights, out_of, given)
            odds.cut_off = (out_of - sum(weights)) / (kept if given else out_of)
            if odds.cut_off < MOST_CUT_OFF:
                break
        for distribution in odds.values():
            distribution.cut_off = odds.cut_off
        odds.refused, odds.assumed, odds.choices = refused, assumptions(solver.marks), taken
        return odds


def _no_such_case(given: Code, why: str, hint: str) -> RulesError:
    return given.scalar.place.error("bad-value", f"`{given.text}` {why}", hint)


def _odds(
    columns: list[tuple[str, t.Type]],
    values: Sequence[Sequence[Value]],
    weights: list[int],
    out_of: int,
    given: Code | None,
) -> tuple[Odds, int]:
    """The odds, and the weight that they are out of. With `given`, its values come last."""
    whole = out_of
    if given:
        weights = [weight if holds else 0 for weight, holds in zip(weights, values[-1], strict=True)]
        out_of = sum(weights)
    distributions = {}
    for (name, type), column in zip(columns, values, strict=False):
        totals = dict(zip(column, weights, strict=True))
        if given or len(totals) < len(weights):
            totals = {}
            for value, weight in zip(column, weights, strict=True):
                if weight:
                    totals[value] = totals.get(value, 0) + weight
        distributions[name] = Distribution(totals, out_of, type)
    odds = Odds(distributions)
    odds.given = Fraction(out_of, whole) if given else None
    return odds, out_of


def _sampled_assumptions(routine: Routine, seed: int, trials: int) -> tuple[Assumption, ...]:
    """Those of the first runs, played again more slowly."""
    marks: dict[Any, None] = {}
    source, thrown = seeded(seed), 0
    watched = any(isinstance(one, RestOn) for one in instructions(routine.body))
    for _ in range(min(trials, 500) * watched):
        evaluator = Evaluator(source)
        with contextlib.suppress(RulesError):
            evaluator.play(routine)
        marks |= evaluator.marks
        if (thrown := thrown + len(evaluator.rolled)) > 100_000:
            break
    return assumptions(marks)
