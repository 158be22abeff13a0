"""Which fields follow which: a `min` or a `max` that moves takes its field with it."""

from collections.abc import Iterable

from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import Field, FormulaRule, Program
from rulecast.language.model.uses import Rule, Use, reachable, used_by, uses_any


def _moved_by(rule: Rule) -> Iterable[Use]:
    """What a field starts from cannot move it later."""
    start = rule.start if isinstance(rule, Field) else None
    return (use for use in used_by(rule) if start is None or use[0] is not start)


def find_followers(program: Program) -> None:
    for follower in program.start_order:
        bounds = [one for one in (follower.low, follower.high) if isinstance(one, FormulaRule)]
        used = reachable(*bounds, by=_moved_by)
        read = [one for one in used if isinstance(one, Field)]
        looks_around = uses_any(used, Op.FIGHTERS) or any(
            one.holds_characters or one in program.shared.fields.values() for one in read
        )
        for field in read:
            complete(field, followers=(*field.followers, follower), moves_others=field.moves_others or looks_around)
