"""Characters that nobody names: an input that is left out of a `do` brings in a fresh one each time."""

from collections.abc import Collection, Iterator

from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.model.uses import actions_run


def left_out(action: ActionRule, filled: Collection[str], given: list[ActionRule]) -> Iterator[tuple[Field, bool]]:
    """The inputs that may bring in a character, and whether it can outlast the call.

    `filled` names those of the action's own inputs that are given. `given` holds actions given as values.
    """
    found = [(action, one) for one in action.inputs.values() if one.key not in filled]
    for caller in actions_run(action, *given):
        for step in caller.calls:
            if isinstance(held := step.action.root.type, t.RuleType):
                offered = {*step.given, *(one.key for one in caller.inputs.values())}
                callees = held.candidates() + ([] if isinstance(step.action.root, typed.Literal) else given)
                found += [
                    (callee, one) for callee in callees for one in callee.inputs.values() if one.key not in offered
                ]
    for callee, field in dict.fromkeys(found):
        if field.default_characters:
            steps = (step for one in actions_run(callee, *given) for step in one.all_steps())
            yield field, any(isinstance(one, typed.Set) and one.field.holds_characters for one in steps)
