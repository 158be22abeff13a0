"""Sides lined up for a fight."""

from collections.abc import Sequence
from dataclasses import replace

from rulecast.base.problems import Problem
from rulecast.engine.method import Executor, Method
from rulecast.engine.runtime.sources import new_seed
from rulecast.fight.odds import answer
from rulecast.fight.requests import FightRequest, line_up_for
from rulecast.fight.tactics import Tactic
from rulecast.fight.tally import FightOdds
from rulecast.fight.unused_values import unused_values
from rulecast.language.model.program import Program
from rulecast.words.story import Story, play_fight

__all__ = ["Fight", "FightOdds", "FightRequest", "Story"]


class Fight:
    """Each call starts from the same characters. In all of them, `rounds` takes the place of the rules' limit."""

    def __init__(self, program: Program, request: FightRequest) -> None:
        self._program, self._request = program, request
        self._line_up = line_up_for(program, request)

    @property
    def notes(self) -> list[Problem]:
        """On the given values, such as that nobody reads one."""
        return unused_values(self._line_up)

    def play(
        self,
        seed: int | None = None,
        *,
        rounds: int | None = None,
        tactics: Sequence[Tactic] = (),
        verbose: bool = False,
    ) -> Story:
        """`tactics`, from the advice of best play, take the place of the usual choices."""
        line_up = self._line_up if rounds is None else line_up_for(self._program, replace(self._request, rounds=rounds))
        return play_fight(line_up.played_by(tactics), new_seed() if seed is None else seed, verbose=verbose)

    def simulate(
        self,
        trials: int,
        seed: int | None = None,
        executor: Executor | None = None,
        *,
        of: str | Sequence[str] = (),
        rounds: int | None = None,
        best: str | Sequence[str] = (),
    ) -> FightOdds:
        """In this process, or on any `concurrent.futures` executor. A seed gives one answer either way.

        `best` names a fighter whose side tries simple rules for its choices, and plays by the best of those.
        """
        request = replace(self._request, of=of, rounds=rounds, best=best)
        return answer(self._program, request, Method(trials=trials, seed=seed, executor=executor))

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
        request = replace(self._request, of=of, rounds=rounds, best=best)
        return answer(self._program, request, Method(exact=True, effort=effort))
