"""An action with its inputs, and a formula on its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from random import Random
from typing import Any

from rulecast.base.names import several
from rulecast.base.problems import argument_place
from rulecast.engine.exact.budget import Progress
from rulecast.engine.exact.odds import Distribution, Odds
from rulecast.engine.lower.builder import Watch
from rulecast.engine.method import Method
from rulecast.engine.remedies import with_remedies
from rulecast.engine.requests import ActionRequest, Values, answer, given_values
from rulecast.engine.runtime.deciders import asked_choices
from rulecast.engine.runtime.sources import AskedDice, DiceSource, RealDice, new_seed, read_dice
from rulecast.engine.task import Played, Task
from rulecast.language.model.printers import as_data
from rulecast.language.semantics.dice import Pick, at_random
from rulecast.words.lines import Trace
from rulecast.words.results import Result, result_of

__all__ = [
    "Action",
    "ActionRequest",
    "Dice",
    "Distribution",
    "Formula",
    "Method",
    "Odds",
    "Progress",
    "Result",
    "Roll",
    "formula",
]

Dice = str | Iterable[int] | DiceSource  # as text, they are typed as for `--dice`
Prompt = Callable[[str], str]  # given a question, it gives the line that was typed; nothing, at the end of the input


def play(
    task: Task, seed: int | None, dice: Dice | None, choices: Iterable[object] | None, prompt: Prompt | None = None
) -> Played:
    if isinstance(dice, str):
        dice = RealDice(read_dice(dice, place := argument_place(dice)), place)
    choices = None if choices is None else several(choices)
    with with_remedies(task):
        if prompt:
            return task.play(seed, AskedDice(prompt), choices=choices or asked_choices(prompt))
        return task.play(seed, dice, choices=choices)


class Action:
    """An action with its inputs. Each call starts from the same characters."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def __reduce__(self) -> tuple[type[Action], tuple[Task]]:
        return Action, (self._task,)  # without what it has compiled

    def resolve(
        self,
        seed: int | None = None,
        dice: Dice | None = None,
        *,
        choices: Iterable[object] | None = None,
        prompt: Prompt | None = None,
    ) -> Result:
        """Play it once. `choices` are taken in order, and then the usual. Raises Refused if a `require` fails.

        With a `prompt`, the caller supplies each roll and choice as it comes up.
        """
        return result_of(play(self._task, seed, dice, choices, prompt))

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
        return self.ask(Method(trials is None, trials, seed, effort), of, given, best)

    def ask(
        self, method: Method, of: str | Sequence[str] = (), given: str | None = None, best: str | None = None
    ) -> Odds:
        """The same, by any method."""
        request = ActionRequest(self._task.action.name, of=of, given=given, best=best)
        return answer(self._task, request, method)

    @cached_property
    def _sampler(self) -> Callable[[int, int], list[Any]]:
        from rulecast.engine.action_odds import sampler

        return sampler(self._task)

    def _runs(self, times: int, seed: int | None) -> list[Any]:
        return self._sampler(times, new_seed() if seed is None else seed) if times > 0 else []

    def sample(self, times: int, seed: int | None = None) -> list[dict[str, Any]]:
        """The results of many runs, untraced. A run that the dice refuse has its results at their defaults."""
        names, found = list(self._task.action.results), self._runs(times, seed)
        return [dict(zip(names, map(as_data, (row,) if len(names) == 1 else row), strict=True)) for row in found]


class Roll:
    """One roll of a formula. Its trace is made when asked for, from the recorded dice."""

    __slots__ = ("_action", "dice", "seed", "value")

    def __init__(self, value: Any, dice: list[int], seed: int | None, action: Action) -> None:
        self.value = value
        self.dice = dice
        self.seed = seed
        self._action = action

    def __repr__(self) -> str:
        return f"Roll(value={self.value!r}, dice={self.dice})"

    @property
    def trace(self) -> Trace:
        return self._action.resolve(dice=self.dice).trace


class Formula:
    """A formula with the values of its names. As an `action`, its one result is `value`."""

    def __init__(self, task: Task) -> None:
        self.action = Action(task)
        self._task = task
        self._is_whole = str(task.action.results["value"].type) in ("int", "bool")

    def __reduce__(self) -> tuple[type[Formula], tuple[Task]]:
        return Formula, (self._task,)

    @cached_property
    def _quick(self) -> tuple[Callable[..., Any], Pick]:
        from rulecast.engine.runtime.compile import compile_roll

        return compile_roll(self._task.lower(Watch.NOTHING, (), results=True)), at_random(Random().random)

    def roll(self, seed: int | None = None, dice: Iterable[int] | None = None) -> Roll:
        if dice is not None:
            result = self.action.resolve(seed, dice)
            return Roll(result.results["value"], result.dice, None, self.action)
        run, pick = self._quick
        rolled: list[int] = []
        value = run(pick if seed is None else at_random(Random(seed).random), rolled)
        return Roll(value if self._is_whole else as_data(value), rolled, seed, self.action)

    def odds(self, *, effort: float = 1) -> Distribution:
        return self.action.odds(effort=effort)["value"]

    def sample(self, times: int, seed: int | None = None) -> list[Any]:
        found = self.action._runs(times, seed)
        return found if self._is_whole else list(map(as_data, found))


def formula(text: str, values: Values | None = None, *, rounding: str = "down") -> Formula:
    """A formula on its own. `rounding` is down, up, nearest or none."""
    from rulecast.engine.rolls import formula_task

    return Formula(formula_task(text, given_values(values), rounding))
