"""Checked rules, and the short ways to ask about them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulecast.api.actions import Action
from rulecast.base.problems import argument_place, named
from rulecast.engine.method import Executor, Method
from rulecast.engine.requests import ActionRequest, StoredCharacters, Values, given_values, task_for
from rulecast.language.model.program import Program

if TYPE_CHECKING:  # one roll should not pay for importing these
    from rulecast.analysis.compare import Target, Varied
    from rulecast.api.fights import Fight
    from rulecast.fight.requests import Side, StoredFight


@dataclass(frozen=True, eq=False, repr=False)
class Ruleset:
    """Checked rules. They never change, and can be shared between threads."""

    program: Program

    def __repr__(self) -> str:
        return f"<Ruleset {self.name}>"

    @property
    def name(self) -> str:
        return self.program.name

    def has_action(self, name: str) -> bool:
        return self.program.actions.find(name) is not None

    def describe(self, name: str | None = None) -> dict[str, Any]:
        """What `rulecast show --json` gives."""
        from rulecast.words.describe import describe

        return describe(self.program, name)

    def action(
        self,
        name: str,
        values: Values | None = None,
        *,
        state: StoredCharacters | None = None,
        folder: Path | None = Path(),
    ) -> Action:
        """`values` sets inputs, characters' fields and constants, as on the command line."""
        return Action(task_for(self.program, ActionRequest(name, values or (), state=state, folder=folder)))

    def table(self, name: str, roll: int | str | None = None, *, across: int | str | None = None) -> Action:
        """One look at a table, with its usual roll or the given number or formula. The results are its columns."""
        from rulecast.engine.rolls import table_task

        table = named(self.program.tables, name, "table")
        texts = [None if one is None else str(one) for one in (roll, across)]
        return Action(table_task(self.program, table, texts[0], texts[1], argument_place(name)))

    def fight(
        self,
        *sides: Side | Mapping[str, object],
        values: Values | None = None,
        then: Sequence[Side] = (),
        state: StoredFight | None = None,
        folder: Path | None = Path(),
    ) -> Fight:
        """Each side is a list of characters. `values` may also come after the sides, without its name."""
        from rulecast.api.fights import Fight, FightRequest

        trailing = [one for side in sides if isinstance(side, Mapping) for one in given_values(side)]
        given = [*trailing, *given_values(values)]
        only_sides = [side for side in sides if not isinstance(side, Mapping)]
        return Fight(self.program, FightRequest(only_sides, given, then=then, state=state, folder=folder))

    def compare(
        self,
        what: str | Sequence[Side],
        values: Values | None = None,
        *,
        vary: Varied = (),
        of: str | Sequence[str] = (),
        given: str | None = None,
        best_of: Varied = (),
        match: Target = None,
        then: Sequence[Side] = (),
        favoured: str | None = None,
        price: str | None = None,
        nudge: bool = False,
        exact: bool = False,
        trials: int | None = None,
        seed: int | None = None,
        effort: float = 1,
        executor: Executor | None = None,
    ) -> dict[str, Any]:
        """What `rulecast compare --json` gives, with Fractions. `what` is an action, or a list of sides."""
        from rulecast.api.questions import CompareRequest, FightRequest, NudgeRequest, ask
        from rulecast.render import answers

        about: ActionRequest | FightRequest
        if isinstance(what, str) and not (then or favoured):
            about = ActionRequest(what, values or (), of or (), given)
        elif not isinstance(what, str) and not given:
            about = FightRequest(what, values or (), of or (), then=then)
        else:
            raise TypeError("`given` is only for an action, and `then` and `favoured` are only for a fight")
        method = Method(exact, trials, seed, effort, executor=executor)
        if not nudge:
            request = CompareRequest(about, vary, best_of, match, favoured, price)
            return answers.comparison(ask(self, request, method))
        if vary or best_of or match is not None or price:
            raise TypeError("`nudge` chooses by itself what to vary")
        return answers.nudges(ask(self, NudgeRequest(about, favoured), method))

    def rate(
        self,
        members: Side,
        against: Side,
        values: Values | None = None,
        *,
        price: str | None = None,
        exact: bool = False,
        trials: int | None = None,
        seed: int | None = None,
        effort: float = 1,
        executor: Executor | None = None,
    ) -> dict[str, Any]:
        """What `rulecast rate --json` gives."""
        from rulecast.api.questions import RateRequest, ask
        from rulecast.render import answers

        method = Method(exact, trials, seed, effort, executor=executor)
        return answers.rating(ask(self, RateRequest(members, against, values or (), price), method))

    def diff(self, new: Ruleset, *, effort: float = 1) -> dict[str, Any]:
        """What `rulecast diff --json` gives for these rules and a `new` version, with exact figures as Fractions."""
        from rulecast.api.questions import DiffRequest, ask
        from rulecast.render import answers

        return answers.differences(ask(self, DiffRequest(new), Method(effort=effort)))
