"""The Python API."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from random import Random
from typing import Any

from rulecast.analysis import checking, setup
from rulecast.analysis.compare import Question, compare
from rulecast.analysis.diff import diff
from rulecast.analysis.measures import Method
from rulecast.base.problems import Problem, Refused, RulesError, argument_place
from rulecast.engine import rolls
from rulecast.engine.exact.odds import Distribution, Odds
from rulecast.engine.lower.builder import Watch
from rulecast.engine.runtime.compile import compile_once
from rulecast.engine.runtime.sources import new_seed
from rulecast.engine.scene.given import from_values
from rulecast.engine.task import Result, Task
from rulecast.fight.line_up import LineUp
from rulecast.fight.sampled import simulate_fight
from rulecast.fight.story import Story, play_fight
from rulecast.fight.tally import FightOdds
from rulecast.language import loading
from rulecast.language.model.printers import as_data, as_source
from rulecast.language.model.program import Program
from rulecast.render import data
from rulecast.words.describe import describe
from rulecast.words.lines import Trace

__all__ = ["Distribution", "FightOdds", "Odds", "Problem", "Refused", "Result", "RulesError", "Story"]

Values = Mapping[str, object]
Side = str | Sequence[str]
Varied = str | Sequence[str] | Mapping[str, Iterable[object]]


def load(ruleset: str | os.PathLike[str], *, revision: str | None = None) -> Ruleset:
    """A bundled ruleset by name, or a file; with `revision`, as git has it. Raises RulesError."""
    name = os.fspath(ruleset)
    return Ruleset(loading.load_program(name) if revision is None else loading.load_revision(name, revision))


def find_problems(ruleset: str | os.PathLike[str]) -> list[Problem]:
    """What `rulecast check` reports: errors, warnings, failed examples and breached bounds."""
    return checking.find_problems(os.fspath(ruleset))


def formula(text: str, values: Values | None = None, *, rounding: str = "down") -> Formula:
    """A formula on its own. `rounding` is down, up, nearest or none."""
    return Formula(rolls.formula_task(text, from_values(values), rounding))


def _trials(number: int) -> int:
    if number < 1:
        raise ValueError("the number of trials must be at least 1")
    return number


def _typed(things: Varied | Values | float | None) -> list[str]:
    """As the command line has them."""
    if not isinstance(things, Mapping):
        return [] if things is None else [*things] if isinstance(things, list | tuple) else [as_source(things)]
    lists = (
        (name, [one] if isinstance(one, str) or not isinstance(one, Iterable) else one) for name, one in things.items()
    )
    return [f"{name}={','.join(map(as_source, values))}" for name, values in lists]


class Ruleset:
    """Checked rules. They never change, and can be shared between threads."""

    __slots__ = ("program",)

    def __init__(self, program: Program) -> None:
        self.program = program

    def __repr__(self) -> str:
        return f"<Ruleset {self.name}>"

    @property
    def name(self) -> str:
        return self.program.name

    def describe(self, name: str | None = None) -> dict[str, Any]:
        """What `rulecast show --json` gives."""
        return describe(self.program, name)

    def action(self, name: str, values: Values | None = None) -> Action:
        """`values` sets inputs, characters' fields and constants, as on the command line."""
        return Action(setup.action_task(self.program, name, from_values(values)))

    def table(self, name: str, roll: int | str | None = None, *, across: int | str | None = None) -> Action:
        """One look at a table, with its usual roll or the given number or formula. The results are its columns."""
        table = setup.named(self.program.tables, name, "table")
        texts = [None if one is None else str(one) for one in (roll, across)]
        return Action(rolls.table_task(self.program, table, texts[0], texts[1], argument_place(name)))

    def fight(self, *sides: Side | Values, values: Values | None = None) -> Fight:
        """Each side is a list of characters. `values` may also come after the sides, without its name."""
        given = [one for side in (*sides, values or {}) if isinstance(side, Mapping) for one in from_values(side)]
        return Fight(setup.line_up_for(self.program, [side for side in sides if not isinstance(side, Mapping)], given))

    def compare(
        self,
        what: str | Sequence[Side],
        values: Values | None = None,
        *,
        vary: Varied = (),
        of: str | Sequence[str] = (),
        given: str | None = None,
        best_of: Varied = (),
        match: str | float | Values | None = None,
        trials: int | None = None,
        seed: int | None = None,
        effort: float = 1,
    ) -> dict[str, Any]:
        """What `rulecast compare --json` gives, with Fractions. `what` is an action, or a list of sides."""
        if not isinstance(what, str) and (of or given):
            raise TypeError("`of` and `given` are for actions; fights are compared by who wins")
        asked = Question(_typed(vary), _typed(of), given, _typed(best_of), _typed(match))
        method = Method(None if trials is None else _trials(trials), seed, effort=effort)
        return data.comparison(compare(self.program, what, from_values(values), asked, method))

    def diff(self, new: Ruleset, *, effort: float = 1) -> dict[str, Any]:
        """What `rulecast diff --json` gives for these rules and a `new` version, with exact figures as Fractions."""
        return data.differences(diff(self.program, new.program, None, effort))


class Action:
    """An action with its inputs. Each call starts from the same characters."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def resolve(
        self, seed: int | None = None, dice: Iterable[int] | None = None, *, choices: Iterable[object] | None = None
    ) -> Result:
        """Play it once. `choices` are taken in order, and then the usual. Raises Refused if a `require` fails."""
        return self._task.resolve(seed, dice, choices=choices)

    def odds(
        self,
        of: str | Sequence[str] = (),
        given: str | None = None,
        *,
        trials: int | None = None,
        seed: int | None = None,
        effort: float = 1,
        best: str | None = None,
    ) -> Odds:
        """Of each result, or of each formula in `of`. Exact, unless `trials` is given.

        With `best`, the choices are made so as to raise that formula, which is charted first.
        """
        if best is not None:
            if given is not None or trials is not None:
                raise TypeError("`best` goes with neither `given` nor `trials`")
            return self._task.best_odds(setup.best_questions(self._task, best, _typed(of)), effort)
        asked = setup.questions(self._task, [of] if isinstance(of, str) else of, given)
        return self._task.odds(*asked, trials=None if trials is None else _trials(trials), seed=seed, effort=effort)

    def sample(self, times: int, seed: int | None = None) -> list[dict[str, Any]]:
        """The results of many runs, untraced. Refused runs are left out."""
        names, found = list(self._task.action.results), self._task.sample(times, seed)
        return [dict(zip(names, map(as_data, (row,) if len(names) == 1 else row), strict=True)) for row in found]


class Roll:
    """One roll of a formula. Its trace is made when asked for, from the recorded dice."""

    __slots__ = ("_task", "dice", "seed", "value")

    def __init__(self, value: Any, dice: list[int], seed: int | None, task: Task) -> None:
        self.value = value
        self.dice = dice
        self.seed = seed
        self._task = task

    def __repr__(self) -> str:
        return f"Roll(value={self.value!r}, dice={self.dice})"

    @property
    def trace(self) -> Trace:
        return self._task.resolve(dice=self.dice).trace


class Formula:
    """A formula with the values of its names."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._is_whole = str(task.action.results["value"].type) in ("int", "bool")

    def __reduce__(self) -> tuple[type[Formula], tuple[Task]]:
        return Formula, (self._task,)

    @cached_property
    def _quick(self) -> tuple[Callable[..., Any], Callable[[], float]]:
        return compile_once(self._task.lower(Watch.NOTHING, (), results=True)[0], record=True), Random().random

    def roll(self, seed: int | None = None, dice: Iterable[int] | None = None) -> Roll:
        if dice is not None:
            result = self._task.resolve(seed, dice)
            return Roll(result.results["value"], result.dice, None, self._task)
        run, random = self._quick
        rolled: list[int] = []
        value = run(None, random if seed is None else Random(seed).random, rolled)
        return Roll(value if self._is_whole else as_data(value), rolled, seed, self._task)

    def odds(self, *, effort: float = 1) -> Distribution:
        return self._task.odds(effort=effort)["value"]

    def sample(self, times: int, seed: int | None = None) -> list[Any]:
        found = self._task.sample(times, seed)
        return found if self._is_whole else list(map(as_data, found))


class Fight:
    """Sides lined up. Each call starts from the same characters."""

    def __init__(self, line_up: LineUp) -> None:
        self._line_up = line_up

    def play(self, seed: int | None = None, *, rounds: int | None = None) -> Story:
        """`rounds` takes the place of the rules' limit, here and below."""
        return play_fight(setup.asked_of(self._line_up, (), rounds), new_seed() if seed is None else seed)

    def simulate(
        self,
        trials: int,
        seed: int | None = None,
        executor: Executor | None = None,
        *,
        of: str | Sequence[str] = (),
        rounds: int | None = None,
    ) -> FightOdds:
        """In this process, or on any `concurrent.futures` executor. A seed gives one answer either way."""
        line_up = setup.asked_of(self._line_up, _typed(of), rounds)
        return simulate_fight(line_up, _trials(trials), new_seed() if seed is None else seed, executor, None)

    def odds(
        self,
        *,
        effort: float = 1,
        of: str | Sequence[str] = (),
        rounds: int | None = None,
        best: str | Sequence[str] = (),
    ) -> FightOdds:
        """Without sampling. `best` names a fighter whose side plays as well as it can, or one of each of two sides.

        Raises RulesError, with the code `too-large`, if the states are too many.
        """
        from rulecast.fight.solving.solved import solve_fight  # it imports NumPy

        line_up = setup.asked_of(self._line_up, _typed(of), rounds)
        return solve_fight(line_up, effort, None, setup.best_sides(line_up, _typed(best)))
