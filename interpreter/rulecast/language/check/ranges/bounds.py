"""Advice on bounds that play can move."""

from collections.abc import Iterable

from rulecast.base.problems import Problems
from rulecast.language.model import typed
from rulecast.language.model.program import Field, Formula, Program
from rulecast.language.model.uses import Rule, Use, reachable, used_by


def _worked_out_from(rule: Rule) -> Iterable[Use]:
    return used_by(rule) if not isinstance(rule, Field) or rule.derived else ()


def note_falling_bounds(program: Program, problems: Problems) -> None:
    """A bound is applied only when its own field is set, so moving the bound leaves the field where it was."""
    for field in program.sheet.fields.values():
        for key, bound in (("max", field.high), ("min", field.low)):
            moving = set(reachable(bound, by=_worked_out_from)) - {field} if isinstance(bound, Formula) else set()
            for action in program.actions.values() if moving else ():
                sets = [one for one in action.all_steps() if isinstance(one, typed.Set)]
                last = next((one for one in reversed(sets) if one.field in moving or one.field is field), None)
                if last is None or last.field is field:
                    continue
                target = f"{last.target.text.rpartition('.')[0]}.{field.name}"
                side = "above" if key == "max" else "below"
                message = f"this moves the `{key}` of `{field.name}`, which may be left {side} it until it is next set"
                hint = f"to bring it within bounds at once, add `{target}: {target}` after this"
                problems.note(last.target.scalar.place, "falling-bound", message, hint)
