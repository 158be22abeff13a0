"""What an action does to the sheets, as its steps tell: which fields it sets, and whether it uses up a whole turn."""

from collections.abc import Iterable

from rulecast.language.model import typed
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Field, FightRules
from rulecast.language.model.uses import actions_run, fields_used, rules_used_in


def _settings(*actions: ActionRule) -> list[typed.Set]:
    return [step for action in actions_run(*actions) for step in action.all_steps() if isinstance(step, typed.Set)]


def fields_set_by(*actions: ActionRule) -> set[Field]:
    return {step.field for step in _settings(*actions)}


def _spends(step: typed.Set) -> bool:
    """Whether it takes something off what the field holds."""
    parts = (part for part in typed.walk(step.value.root) if typed.operator_of(part) is Op.SUBTRACT)
    firsts = (typed.unconverted(part.children[0]) for part in parts)
    return any(isinstance(one, typed.FieldRead) and one.field is step.field for one in firsts)


def _given_back_by(*actions: ActionRule) -> set[Field]:
    return {step.field for step in _settings(*actions) if not _spends(step)}


def is_paid_in_points(rules: FightRules, turn: ActionRule, taken: Iterable[ActionRule]) -> bool:
    """Whether the sheet tells what these actions have left of a turn, so that the rules can play the rest.

    Points are a field that the turn tests, and that upkeep gives back. Each action must spend some.
    """
    guards = typed.Repeat | typed.Branch | typed.StopIf | typed.Require
    tests = [step.test for step in turn.all_steps() if isinstance(step, guards) and step.test]
    upkeep = [one for one in rules.actions if one is not turn and one not in rules.start]
    points = (fields_used(*rules_used_in(tests)) & _given_back_by(*upkeep)) - fields_used(rules.out, rules.down)
    points -= _given_back_by(*rules.by_hand_before)  # such a turn gives them back itself
    return all(
        one is not turn and any(step.field in points and _spends(step) for step in _settings(one)) for one in taken
    )
