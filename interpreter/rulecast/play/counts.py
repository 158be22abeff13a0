"""Initiative at the table: the counts that are typed, how long they stand, and where they put a fighter."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rulecast.engine.scene.given import Given
from rulecast.language.check.literals import read_number
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import ActionRule, Field, FightRules
from rulecast.language.model.uses import actions_run_by, fields_used, reachable, rolls_dice
from rulecast.language.model.values import CharacterId, Value
from rulecast.play.fight_state import FightState
from rulecast.source.commas import split_at_commas
from rulecast.source.nodes import Scalar

Count = tuple[Any, ...]  # numbers, compared in order
Counts = dict[CharacterId, Count]


def as_count(value: Value) -> Count:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def fields_set_by(*actions: ActionRule) -> set[Field]:
    runs = (one for one in reachable(*actions, by=actions_run_by) if isinstance(one, ActionRule))
    return {step.field for action in runs for step in action.all_steps() if isinstance(step, typed.Set)}


class InitiativeRule:
    """How a game gets its initiative. Some roll it in an action, and keep the roll on the sheet."""

    def __init__(self, rules: FightRules) -> None:
        self.rules, formula = rules, rules.initiative
        root = typed.unconverted(formula.body.root) if formula else None
        self.is_list = bool(formula and isinstance(formula.body.root.type, t.ListType))
        read = fields_used(formula)
        self.rolls = read & fields_set_by(*rules.start, *rules.before_round, *rules.round)
        self.field = root.field if isinstance(root, typed.FieldRead) and root.field in self.rolls else None
        drawn = read & fields_set_by(*rules.start) - fields_set_by(*rules.before_round, *rules.round)
        self.is_drawn_once = bool(formula and drawn and not rules.rolled_once and not rolls_dice(formula))

    def only_rolls_it(self, action: ActionRule) -> bool:
        """Whether a typed count leaves the action nothing to do."""
        fields, rules = fields_set_by(action), self.rules
        others = [one for one in (*rules.actions, rules.out, rules.down, rules.target) if one is not action]
        needed = fields_used(*others) - {self.field}
        return bool(fields) and fields <= self.rolls - needed

    def read(self, given: Given, who: CharacterId) -> Count:
        node = given.value
        parts = split_at_commas(node.reworded(node.text.strip("[]"))) if isinstance(node, Scalar) else []
        count = tuple(read_number(one.text) for one in parts)
        if not count or None in count or (count[1:] and not self.is_list):
            hint = f"give the total, as in `{who}=14`" + f", or all that is compared: `{who}=14,3`" * self.is_list
            raise node.place.error("bad-value", "this is not a number", hint)
        return count

    def completed(self, count: Count, worked_out: Callable[[], Value]) -> Value:
        """What breaks a tie need not be typed."""
        return (*count, *as_count(worked_out())[len(count) :]) if self.is_list else count[0]


def stored_counts(fight: FightState) -> Counts:
    """Without initiative, the fighters count down as they were given."""
    if not fight.initiative:
        return {who: (len(fight.fighters) - at,) for at, who in enumerate(fight.in_order)}
    counts = {who: as_count(fight.initiative.get(who, ())) for who in fight.fighters}
    return {who: tuple(read_number(str(one)) or 0 for one in count) for who, count in counts.items() if count}


def store(fight: FightState, values: Mapping[CharacterId, Value]) -> None:
    fight.initiative = {who: source_parts(values[who]) for who in fight.in_order if who in values}


def slot_in(fight: FightState, values: Mapping[CharacterId, Value]) -> None:
    """Only these move. Each goes after all who have as much."""
    counts = stored_counts(fight) | {who: as_count(value) for who, value in values.items()}
    order = [who for who in fight.in_order if who not in values]
    for who in values:
        lower = (at for at, other in enumerate(order) if counts.get(other, ()) < counts[who])
        order.insert(next(lower, len(order)), who)
    fight.order = order
    store(fight, {who: count if count[1:] else count[0] for who, count in counts.items()})


def with_their_sides(fight: FightState, counts: Counts, *, by_side: bool) -> Iterable[tuple[CharacterId, Count]]:
    return ((one, count) for who, count in counts.items() for one in (fight.side_of(who) if by_side else [who]))
