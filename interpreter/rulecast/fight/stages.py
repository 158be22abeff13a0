"""The order of play as plain data. `order.py` interprets it, the native sampler compiles it, and the book tells it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from rulecast.language.model.program import ActionRule, FightRules, FormulaRule


class StatusCheck(NamedTuple):
    """Everyone is tested for being down or out."""

    name: str = "testing"


class NewRound(NamedTuple):
    """A round begins, unless the limit is reached. After the last stage, play comes back here."""

    name: str = "new round"


class Ordering(NamedTuple):
    """Those who are not out are put in order, which stands until they are put in order again."""

    initiative: FormulaRule
    by_side: bool = False


class Turns(NamedTuple):
    """One fighter after another runs all the `parts`, for as long as they are not out.

    Everyone is tested after each part, unless it all happens `together`.
    """

    action: ActionRule
    together: bool = False
    before: tuple[ActionRule, ...] = ()
    after: tuple[ActionRule, ...] = ()
    in_order: bool = False  # of initiative, and not as the fighters were given
    is_turn: bool = False  # a person may take the action
    once: bool = False  # it is nobody's, so only the first fighter runs it

    @property
    def parts(self) -> tuple[ActionRule, ...]:
        return (*self.before, self.action, *self.after)


Stage = StatusCheck | NewRound | Ordering | Turns
TESTING, NEW_ROUND = StatusCheck(), NewRound()


def takes(action: ActionRule, role: str) -> bool:
    """Whether a fight gives it a `defender`, `allies` or `enemies`."""
    field = action.inputs.find(role)
    return field is not None and (role == "defender" or field.is_party)


def actions_in(stages: Iterable[Stage]) -> list[ActionRule]:
    return list(dict.fromkeys(action for stage in stages if isinstance(stage, Turns) for action in stage.parts))


def each_once(actions: Iterable[ActionRule]) -> list[Turns]:
    return [Turns(action, once=True) for action in actions]


def stages_of(rules: FightRules) -> tuple[Stage, ...]:
    ordering = [Ordering(rules.initiative, rules.by_side)] if rules.initiative else []
    stages: list[Stage] = [TESTING, *map(Turns, rules.start), *(ordering if rules.rolled_once else ())]
    stages += [NEW_ROUND, *each_once(rules.round_begins), *map(Turns, rules.before_round)]
    stages += () if rules.rolled_once else ordering
    for action in rules.round:
        turns = Turns(action, action in rules.together, in_order=True)
        if takes(action, "defender") or takes(action, "enemies"):
            turns = turns._replace(before=rules.before_turn, after=rules.after_turn, is_turn=True)
        stages += [turns, TESTING] if turns.together else [turns]
    return (*stages, *each_once(rules.round_ends))
